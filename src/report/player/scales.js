// The quantities that can be plotted, and the axes that all trials on show share.

const TIME_UNITS = [
  [86400, "days"],
  [3600, "h"],
  [60, "min"],
  [1, "s"],
];

const timeUnit = (seconds) => TIME_UNITS.find(([size]) => seconds >= 2 * size) ?? TIME_UNITS.at(-1);

/** A number to so many significant digits, with k, M or G where it is large. */
function brief(value, digits = 4) {
  const size = Math.abs(value);
  if (size !== 0 && (size < 1e-4 || size >= 1e12)) {
    return Number(value.toPrecision(digits)).toExponential();
  }
  const units = [
    [1e9, 1e9, "G"],
    [1e6, 1e6, "M"],
    [1e4, 1e3, "k"],
    [0, 1, ""],
  ];
  const [, unit, suffix] = units.find(([from]) => size >= from);
  return Number((value / unit).toPrecision(digits)) + suffix;
}

/** Something that each evaluation has. `of` gives a trial's values, or nothing if it lacks them. */
class Quantity {
  constructor(name, of, { title = name, factor = 1, unit = "", falling = false } = {}) {
    Object.assign(this, { name, of, title, factor, unit, falling });
  }

  show(value) {
    if (this.unit === "%") return `${(value * 100).toFixed(2)}%`;
    if (this.name === "time") {
      const [seconds, unit] = timeUnit(value);
      return `${brief(value / seconds, 3)} ${unit}`;
    }
    return Number.isInteger(value) && Math.abs(value) < 1e12 ? whole(value) : brief(value, 6);
  }

  get heading() {
    const remarks = [this.unit, this.falling && "lower is up"].filter(Boolean).join(", ");
    return remarks ? `${this.title} (${remarks})` : this.title;
  }

  /** The known values in these trials, ascending: of their first `limit` evaluations each. */
  sorted(trials, limit) {
    const known = (trial) => (this.of(trial) ?? []).slice(0, limit).filter((it) => it !== null);
    return Float64Array.from(trials.flatMap(known)).sort();
  }
}

const ORDER = new Quantity(
  "evaluation",
  (trial) => (trial.order ??= trial.cell.map((_, at) => at + 1)),
);

/** What can go up the plane and what across it, each with its default first. */
function quantities(trials, { predicted, accuracies }) {
  const columns = new Map(
    trials.flatMap((trial) => trial.measures.map((it) => [it.name, it.free])),
  );
  const [objective, ...others] = [...columns].map(([name, free], at) => {
    const of = (trial) => trial.measures.find((it) => it.name === name)?.values;
    const quantity = new Quantity(name, of, { falling: at === 0 && !trials[0].maximize });
    const values = quantity.sorted(trials);
    if (accuracies.includes(name) && values[0] >= 0 && values.at(-1) <= 1) {
      Object.assign(quantity, { title: `${name} accuracy`, factor: 100, unit: "%" });
    } else if (name === "time") {
      const [seconds, unit] = timeUnit(values[values.length >> 1]);
      Object.assign(quantity, { title: "training time", factor: 1 / seconds, unit });
    }
    if (!free) quantity.title = predicted + quantity.title;
    return Object.assign(quantity, { varies: values[0] < values.at(-1) });
  });
  const rank = ({ name }) => ["params", "time"].indexOf(name);
  const costs = others.filter((it) => it.varies).sort((a, b) => rank(b) - rank(a));
  const usual = (trial) =>
    objective.of(trial).map((value) => (value && !trial.maximize ? -value : value));
  const own = new Quantity("fitness", (trial) => (trial.scores ??= trial.fitness ?? usual(trial)), {
    title: `${predicted}fitness`,
  });
  const up = trials.some((trial) => trial.fitness) ? [objective, own] : [objective];
  return { up, across: [...costs, ORDER], all: [...up, ...others] };
}

/** A range of a quantity, as shares from 0 to 1. */
class Scale {
  constructor(quantity, from, to, { logarithmic = false, margin = 0.04 } = {}) {
    const bend = logarithmic ? Math.log : (value) => value;
    const pad = (bend(to) - bend(from)) * margin || (from === to ? Math.abs(from) / 10 || 1 : 0);
    Object.assign(this, { quantity, logarithmic, bend });
    [this.from, this.to] = [bend(from) - pad, bend(to) + pad];
  }

  /** All of a cost, logarithmically if it spans more than a factor of twenty. */
  static across(quantity, trials) {
    const values = quantity.sorted(trials);
    const [low, high] = [values[0] ?? 0, values.at(-1) ?? 1];
    const logarithmic = quantity !== ORDER && low > 0 && high > 20 * low;
    return new Scale(quantity, low, high, { logarithmic });
  }

  /** A quality up to its best. A few very poor cells would squeeze the rest, so they are left below. */
  static up(quantity, trials, zoomed) {
    const [all, early] = [quantity.sorted(trials), quantity.sorted(trials, 100)];
    if (quantity.falling) [all, early].forEach((values) => values.reverse());
    const after = (values, share) => values[Math.floor(values.length * share)] ?? all[0] ?? 0;
    const worse = quantity.falling ? Math.max : Math.min;
    const usual = all.length < 20 ? after(all, 0) : worse(after(all, 0.05), after(early, 0.2));
    const [best, wanted] = [all.at(-1) ?? 1, zoomed ? after(all, 0.3) : usual];
    return new Scale(quantity, wanted === best ? after(all, 0) : wanted, best, { margin: 0.06 });
  }

  /** A quality, over the winners' ancestors. */
  static lineage(quantity, trials) {
    const values = trials.flatMap((trial) =>
      trial.ancestors.map((index) => quantity.of(trial)?.[index] ?? null),
    );
    const known = Float64Array.from(values.filter((value) => value !== null)).sort();
    if (quantity.falling) known.reverse();
    return new Scale(quantity, known[0] ?? 0, known.at(-1) ?? 1, { margin: 0.12 });
  }

  share(value) {
    return (this.bend(value) - this.from) / (this.to - this.from);
  }

  /** No more than about `most` round values in the range, each with its label. */
  ticks(most) {
    const { factor } = this.quantity;
    const ends = [this.from, this.to].map(
      (end) => (this.logarithmic ? Math.exp(end) : end) * factor,
    );
    const [low, high] = [Math.min(...ends), Math.max(...ends)];
    const within = (count) => (this.logarithmic ? decades : steps)(low, high, count);
    const ticks = within(within(most).length < 2 ? 2 * Math.max(most, 2) : most);
    const isPossible = (tick) => this.quantity !== ORDER || Number.isInteger(tick);
    return ticks.filter(isPossible).map((tick) => [tick / factor, brief(tick, 10)]);
  }
}

function steps(low, high, most) {
  const least = (high - low) / Math.max(most, 2);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * [1, 2, 5, 10].find((times) => times * power >= least);
  const first = Math.ceil(low / step);
  return Array.from(
    { length: Math.floor(high / step) - first + 1 },
    (_, at) => (first + at) * step,
  );
}

function decades(low, high, most) {
  const [first, last] = [low, high].map((end) => Math.floor(Math.log10(end)));
  const powers = Array.from({ length: last - first + 1 }, (_, at) => 10 ** (first + at));
  const choices = [[1, 2, 5], [1, 3], [1]].map((digits) =>
    powers
      .flatMap((power) => digits.map((digit) => digit * power))
      .filter((it) => it >= low && it <= high),
  );
  const ticks = choices.find((each) => each.length <= most) ?? choices.at(-1);
  return ticks.filter((_, at) => at % Math.ceil(ticks.length / most) === 0);
}
