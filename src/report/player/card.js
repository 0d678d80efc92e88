// The card that shows one evaluation: its cell as a drawing, its numbers and its parents.

/** A box's height and the distance between layers, in the units of the layouts. */
const [BOX, PITCH] = [19, 33];
const FILLS = ["#cfe6f5", "#fbe3c4", "#cdeee0", "#f3dbe9", "#f8f4c0"];
/** The most genes that a card lists. */
const MAX_GENES = 16;

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  Object.entries(attributes).forEach(([name, value]) => made.setAttribute(name, value));
  made.append(...children);
  return made;
}

/** Boxes and arrows. The first stops are the nodes, and the rest lead long edges between them. */
function graph(labels, stops, kinds) {
  const top = (stop) => 1 + PITCH * stop.layer;
  const edges = stops.flatMap((stop, at) =>
    stop.sources.map((source) => {
      const [from, start, end] = [stops[source].x, top(stops[source]) + BOX, top(stop)];
      const x = stop.x + Math.max(-stop.width / 3, Math.min((from - stop.x) / 6, stop.width / 3));
      const rest = at < labels.length ? "v4m-3-4l3 4l3-4" : `v${BOX + 4}`;
      return `M${from} ${start}C${from} ${start + 6} ${x} ${end - 10} ${x} ${end - 4}${rest}`;
    }),
  );
  const boxes = labels.flatMap((label, at) => {
    const [{ x, width }, y] = [stops[at], top(stops[at])];
    const fill =
      at === 0 || at === labels.length - 1 ? "#eeeeee" : FILLS[kinds.indexOf(label) % FILLS.length];
    return [
      shape("rect", { x: x - width / 2, y, width, height: BOX, rx: 4, fill, stroke: INK }),
      shape("text", { x, y: y + 14, "text-anchor": "middle", "font-size": 13 }, label),
    ];
  });
  const left = Math.min(...stops.map((stop) => stop.x - stop.width / 2)) - 2;
  const width = Math.max(...stops.map((stop) => stop.x + stop.width / 2)) + 2 - left;
  const height = Math.max(...stops.map(top)) + BOX + 1;
  const path = shape("path", { d: edges.join(""), fill: "none", stroke: INK, "stroke-width": 1.2 });
  const size = { viewBox: `${left} 0 ${width} ${height}`, style: `width: ${width / 13}em` };
  return shape("svg", size, path, ...boxes);
}

function drawing({ cells, layouts }, cell) {
  const [labels, stops] = [
    cells.nodes[cell].map((label) => cells.labels[label]),
    layouts[cells.shape[cell]],
  ];
  if (stops.length >= labels.length) return graph(labels, stops, cells.labels.toSorted());
  const more = labels.length > MAX_GENES ? [`and ${whole(labels.length - MAX_GENES)} more`] : [];
  return element(
    "ul",
    ...[...labels.slice(0, MAX_GENES), ...more].map((label) => element("li", label)),
  );
}

/** The contents of an evaluation's card. Evaluations are numbered as scripts and tables do, from 0. */
function card(trial, index, all) {
  const numbers = all.flatMap((quantity) => {
    const value = quantity.of(trial)?.[index] ?? null;
    return value === null ? [] : [element("span", `${quantity.title} ${quantity.show(value)}`)];
  });
  const parents = trial.parents[index].map((parent) => `#${parent}`).join(" and ");
  const about = [
    `#${index}`,
    parents && `child of ${parents}`,
    trial.fidelities.length > 1 && trial.fidelities[trial.fidelity[index]],
    trial.failed.has(index) && "its training failed",
  ];
  return [
    element("b", about.filter(Boolean).join(", ")),
    element("p", ...numbers),
    drawing(trial, trial.cell[index]),
    element("code", trial.cells.text[trial.cell[index]]),
  ];
}
