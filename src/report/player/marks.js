// The marks. Each role has its own shape, and a colour from Okabe and Ito's colour-blind-safe set.

const [INK, RULE, PAST, PAPER] = ["#1a1a1a", "#dcdcdc", "#b5b5b5", "#ffffff"];
const [BLUE, GREEN, RED, PURPLE, YELLOW] = ["#0072b2", "#009e73", "#d55e00", "#a8477d", "#f0e442"];

/** A path through `corners` points around the origin, at each of these distances in turn. */
function polygon(corners, radii) {
  const path = new Path2D();
  for (let corner = 0; corner < corners; corner++) {
    const [angle, radius] = [(2 * Math.PI * corner) / corners, radii[corner % radii.length]];
    path.lineTo(radius * Math.sin(angle), -radius * Math.cos(angle));
  }
  path.closePath();
  return path;
}

/** Paths and widths are in units of the font size. */
const MARKS = {
  member: { name: "population", path: polygon(24, [0.33]), fill: BLUE, stroke: PAPER, width: 0.06 },
  born: { name: "new", path: polygon(3, [0.52]), fill: GREEN, stroke: INK, width: 0.06 },
  bred: { name: "bred", path: polygon(24, [0.56]), stroke: INK, width: 0.13 },
  dropped: {
    name: "dropped",
    path: new Path2D("M-.33-.33l.66 .66m0-.66l-.66 .66"),
    stroke: RED,
    width: 0.18,
  },
  answer: {
    name: "answer so far",
    path: polygon(10, [0.75, 0.33]),
    fill: YELLOW,
    stroke: INK,
    width: 0.09,
  },
  ancestor: {
    name: "winner’s ancestor",
    path: polygon(4, [0.4]),
    fill: PURPLE,
    stroke: PAPER,
    width: 0.05,
  },
  past: { name: "earlier", path: polygon(12, [0.16]), fill: PAST },
  failed: {
    name: "failed",
    path: new Path2D("M-.45-.45h.9v.9h-.9zm0 .9l.9-.9"),
    stroke: INK,
    width: 0.1,
  },
};

/** Paints a mark around the origin. */
function paint(context, { path, fill, stroke, width }, em) {
  context.save();
  context.scale(em, em);
  Object.assign(context, {
    fillStyle: fill,
    strokeStyle: stroke,
    lineWidth: width,
    lineJoin: "round",
  });
  if (fill) context.fill(path);
  if (stroke) context.stroke(path);
  context.restore();
}

const sprites = new Map();

/** A mark as a picture, `em` device pixels to the unit. Copying one is far quicker than painting. */
function sprite(role, em) {
  const key = `${role} ${em}`;
  if (!sprites.has(key)) {
    const canvas = document.createElement("canvas");
    canvas.width = canvas.height = 2 * Math.ceil(0.85 * em);
    const context = canvas.getContext("2d");
    context.translate(canvas.width / 2, canvas.height / 2);
    paint(context, MARKS[role], em);
    sprites.set(key, canvas);
  }
  return sprites.get(key);
}

/** A new element with these children. A string among them becomes text, never markup. */
function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/** The legend's entries for these trials. */
function legend(trials) {
  const shown = (role) => role !== "failed" || trials.some((trial) => trial.failed.size > 0);
  const entries = Object.keys(MARKS)
    .filter(shown)
    .map((role) => {
      const [picture, icon] = [sprite(role, 48), element("canvas")];
      icon.width = icon.height = picture.width;
      icon.getContext("2d").drawImage(picture, 0, 0);
      return element("li", icon, MARKS[role].name);
    });
  const mixed = trials.some((trial) => trial.levels.length > 1);
  return mixed ? [...entries, element("li", "smaller: trained less")] : entries;
}
