// The three charts of a trial. Each paints what never moves once, and copies that for every step.
// All lengths are in device pixels.

/** The most lines from parent to child in one picture. */
const MAX_LINKS = 2000;
/** The most of the winner's ancestors on the plane: the latest so far. */
const MAX_TRAIL = 12;

/** Axes on a canvas, and the places of a trial's evaluations between them. */
class Chart {
  /** With `gutter`, there is a strip under the axis for what is below its range or has no value. */
  constructor(canvas, trial, { x, y, title, across, gutter }) {
    const [box, style] = [canvas.parentNode.getBoundingClientRect(), getComputedStyle(canvas)];
    const em = parseFloat(style.fontSize) * devicePixelRatio;
    for (const length of ["width", "height"]) {
      canvas[length] = Math.max(Math.floor(box[length] * devicePixelRatio), 1);
      canvas.style[length] = `${canvas[length] / devicePixelRatio}px`;
    }
    Object.assign(this, { canvas, trial, x, y, em, family: style.fontFamily, marked: [] });
    [this.left, this.right, this.top] = [3.6 * em, canvas.width - 0.9 * em, 1.7 * em];
    this.base = canvas.height - (across ? 2.6 : 1.4) * em;
    this.bottom = this.base - (gutter ? 1.2 * em : 0);
    this.context = canvas.getContext("2d", { alpha: false });
    this.axes(title, across);
  }

  xOf(value) {
    return this.left + (value === null ? 0 : this.x.share(value)) * (this.right - this.left);
  }

  yOf(value) {
    const share = value === null ? -1 : this.y.share(value);
    return share < 0
      ? (this.bottom + this.base) / 2
      : this.bottom - share * (this.bottom - this.top);
  }

  /** Works out where each evaluation goes. */
  place() {
    const { trial } = this;
    const [across, up] = [this.x, this.y].map((scale) => scale.quantity.of(trial) ?? []);
    this.xs = Float32Array.from(trial.cell, (_, index) => this.xOf(across[index] ?? null));
    this.ys = Float32Array.from(trial.cell, (_, index) => this.yOf(up[index] ?? null));
  }

  text(
    text,
    x,
    y,
    { align = "left", colour = INK, weight = "normal", room = this.canvas.width } = {},
  ) {
    const font = `${weight} ${this.em}px ${this.family}`;
    Object.assign(this.context, {
      font,
      textAlign: align,
      textBaseline: "middle",
      fillStyle: colour,
    });
    this.context.fillText(text, x, y, room);
  }

  /** Strokes lines, each a list of points. */
  lines(lines, colour, width, dashes = []) {
    const { context, em } = this;
    Object.assign(context, {
      strokeStyle: colour,
      lineWidth: Math.max(width * em, 1),
      lineJoin: "round",
    });
    context.setLineDash(dashes.map((dash) => dash * em));
    context.beginPath();
    for (const line of lines) {
      line.forEach(([x, y], at) => (at === 0 ? context.moveTo(x, y) : context.lineTo(x, y)));
    }
    context.stroke();
  }

  axes(title, across) {
    const { context, canvas, em, left, right, top, bottom, base } = this;
    context.fillStyle = PAPER;
    context.fillRect(0, 0, canvas.width, canvas.height);
    if (base > bottom) {
      context.fillStyle = "#eeeeee";
      context.fillRect(left, bottom, right - left, base - bottom);
      this.text("worse", left - 0.3 * em, this.yOf(null), { align: "right" });
    }
    for (const [value, label] of this.y.ticks((bottom - top) / (1.7 * em))) {
      const y = this.yOf(value);
      if (y > bottom + 1 || (base > bottom && y > bottom - 0.4 * em)) continue;
      this.lines(
        [
          [
            [left, y],
            [right, y],
          ],
        ],
        RULE,
        0,
      );
      this.text(label, left - 0.3 * em, y, { align: "right", room: left - 0.4 * em });
    }
    for (const [value, label] of this.x.ticks((right - left) / (4 * em))) {
      const x = this.xOf(value);
      this.lines(
        [
          [
            [x, top],
            [x, base],
          ],
        ],
        RULE,
        0,
      );
      const half = context.measureText(label).width / 2;
      this.text(label, Math.min(x, canvas.width - half), base + 0.8 * em, { align: "center" });
    }
    this.lines(
      [
        [
          [left, top],
          [left, base],
          [right, base],
        ],
      ],
      INK,
      0.07,
    );
    this.text(title, 0, 0.7 * em, { weight: "bold" });
    if (across)
      this.text(across, (left + right) / 2, base + 2 * em, { align: "center", room: right - left });
  }

  /** A copy of what has been painted so far. */
  snapshot() {
    const copy = Object.assign(element("canvas"), {
      width: this.canvas.width,
      height: this.canvas.height,
    });
    copy.getContext("2d", { alpha: false }).drawImage(this.canvas, 0, 0);
    return copy;
  }

  point(index) {
    return [this.xs[index], this.ys[index]];
  }

  /** Those of these evaluations that no earlier one of them hides. */
  unhidden(indices) {
    const [taken, grain] = [new Set(), Math.max(this.em / 6, 1)];
    return indices.filter((index) => {
      const spot = Math.round(this.xs[index] / grain) * 65536 + Math.round(this.ys[index] / grain);
      return !taken.has(spot) && taken.add(spot);
    });
  }

  mark(role, indices, size = 1) {
    const { levels, fidelity } = this.trial;
    const pictures = levels.map((_, rank) => {
      const shrink =
        levels.length > 1 && role !== "answer" ? 0.55 + (0.45 * rank) / (levels.length - 1) : 1;
      return sprite(role, Math.round(this.em * size * shrink));
    });
    const shown = indices.length > 500 ? this.unhidden(indices) : indices;
    for (const index of shown) {
      const picture = pictures[levels.indexOf(fidelity[index])];
      const [x, y] = this.point(index).map((centre) => Math.round(centre) - picture.width / 2);
      this.context.drawImage(picture, x, y);
    }
    this.marked.push(shown);
  }

  /** Lines to these evaluations from their parents. */
  link(children, colour, width) {
    const stride = Math.ceil(children.length / MAX_LINKS);
    for (const child of children.filter((_, at) => at % stride === 0)) {
      this.lines(
        this.trial.parents[child].map((parent) => [this.point(parent), this.point(child)]),
        colour,
        width,
      );
    }
  }

  /** The evaluation under a point: one that is marked, or else any among the first `evals`. */
  find(x, y, evals) {
    const nearest = (indices, reach) => {
      let found = null;
      for (const index of indices) {
        const distance = Math.hypot(this.xs[index] - x, this.ys[index] - y);
        if (distance <= reach) [found, reach] = [index, distance];
      }
      return found;
    };
    return (
      nearest(this.marked.flat(), 0.8 * this.em) ?? nearest(Array(evals).keys(), 0.5 * this.em)
    );
  }

  /** Marks how far the search has come, on a chart over the evaluations. */
  cursor(evals) {
    const x = this.xOf(evals);
    this.lines(
      [
        [
          [x, this.top],
          [x, this.base],
        ],
      ],
      INK,
      0.12,
    );
  }
}

/** The population by quality and cost, over all that was evaluated before. */
class Plane extends Chart {
  constructor(canvas, trial, { x, y }) {
    const across = x.quantity.heading + (x.logarithmic ? ", logarithmic" : "");
    super(canvas, trial, { x, y, title: y.quantity.heading, across, gutter: true });
    this.place();
    this.past = this.unhidden([...trial.cell.keys()]);
    [this.blank, this.backdrop, this.painted] = [this.snapshot(), this.snapshot(), 0];
  }

  /** Brings the backdrop's dots up to so many evaluations. */
  remember(evals) {
    const context = this.backdrop.getContext("2d");
    const wanted = countWhile(this.past, (index) => index < evals);
    if (wanted < this.painted) {
      context.drawImage(this.blank, 0, 0);
      this.painted = 0;
    }
    const side = Math.max(Math.round(this.em / (this.past.length > 2000 ? 7 : 4)), 2);
    context.fillStyle = PAST;
    for (const index of this.past.slice(this.painted, wanted)) {
      context.fillRect(
        Math.round(this.xs[index] - side / 2),
        Math.round(this.ys[index] - side / 2),
        side,
        side,
      );
    }
    this.painted = wanted;
  }

  draw({ step, evals, members, born, bred, dropped, answer }, spent) {
    const { trial } = this;
    this.remember(spent);
    this.context.drawImage(this.backdrop, 0, 0);
    this.marked = [];
    const crowded = bred.length + dropped.length > 40;
    const line = trial.line
      .slice(
        0,
        countWhile(trial.line, (index) => index < evals),
      )
      .slice(-MAX_TRAIL);
    this.link(born, crowded ? "#009e7355" : GREEN, crowded ? 0 : 0.11);
    this.lines([line.map((index) => this.point(index))], PURPLE, 0.13);
    // Those without parents in the first step are its whole population, and not news.
    const isNews = (index) => index >= born[0] && (step > 0 || trial.parents[index].length > 0);
    this.mark(
      "member",
      members.filter((index) => !isNews(index)),
    );
    this.mark("dropped", dropped, crowded ? 0.7 : 1);
    this.mark("ancestor", line);
    this.mark("bred", bred, crowded ? 0.7 : 1);
    this.mark("born", born.filter(isNews), crowded ? 0.8 : 1);
    this.mark(
      "failed",
      [...members, ...dropped].filter((index) => trial.failed.has(index)),
    );
    this.mark("answer", answer === null ? [] : [answer]);
  }
}

/** The winner's family tree, by when each ancestor was evaluated. */
class Ancestry extends Chart {
  constructor(canvas, trial, { time, lineage }) {
    const count = Math.max(trial.ancestors.length - 1, 0);
    const title =
      trial.winner === null
        ? "No evaluation is the answer"
        : `The winner’s ancestry: ${count === 0 ? "it has no parent" : `${whole(count)} ancestor${count > 1 ? "s" : ""}`}`;
    super(canvas, trial, { x: time, y: lineage, title });
    this.place();
    this.link(trial.ancestors, "#a8477d66", 0);
    this.link(
      trial.line.filter((index) => trial.parents[index].length === 1),
      PURPLE,
      0.12,
    );
    this.mark("ancestor", trial.ancestors, count > 100 ? 0.5 : 1);
    this.mark(
      "failed",
      trial.ancestors.filter((index) => trial.failed.has(index)),
    );
    this.mark("answer", trial.line.slice(-1), 0.8);
    this.backdrop = this.snapshot();
  }

  draw(_, spent) {
    this.context.drawImage(this.backdrop, 0, 0);
    this.cursor(spent);
  }
}

/** How varied the population is, by its cells and by their genes. */
class Diversity extends Chart {
  constructor(canvas, trial, { time }) {
    const y = new Scale(new Quantity("share", null, { factor: 100 }), 0, 1, { margin: 0.03 });
    super(canvas, trial, { x: time, y, title: "Diversity (%)", across: "evaluations" });
    this.series = [
      { name: "distinct cells", shares: trial.distinct, colour: BLUE, dashes: [] },
      { name: "genes that differ", shares: trial.distance, colour: INK, dashes: [0.35, 0.2] },
    ];
    for (const { shares, colour, dashes } of this.series) {
      const stride = Math.ceil(shares.length / (this.right - this.left));
      const steps = [...shares.keys()].filter(
        (step) => step % stride === 0 || step === shares.length - 1,
      );
      this.lines(
        [steps.map((step) => [this.xOf(trial.evals[step]), this.yOf(shares[step])])],
        colour,
        0.14,
        dashes,
      );
    }
    this.backdrop = this.snapshot();
  }

  draw({ step }, spent) {
    const { context, em } = this;
    context.drawImage(this.backdrop, 0, 0);
    this.cursor(spent);
    const room = (this.canvas.width - 6.6 * em) / 2;
    this.series.forEach(({ name, shares, colour, dashes }, at) => {
      const [x, y] = [6.6 * em + at * Math.min(room, 11.5 * em), 0.7 * em];
      const share = step < 0 ? "" : ` ${Math.round(100 * shares[step])}`;
      this.lines(
        [
          [
            [x, y],
            [x + 0.9 * em, y],
          ],
        ],
        colour,
        0.14,
        dashes,
      );
      this.text(name + share, x + 1.1 * em, y, { room: Math.max(room - 1.4 * em, 1) });
    });
  }
}
