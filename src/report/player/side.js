// One side of the player: a variant's name, its charts, and the card of what is pointed at.

/** The CSS pixels between a mark and its card. */
const GAP = 22;

class Side {
  /** `all` are the quantities that a card lists. */
  constructor(root, all) {
    const part = (selector) => root.querySelector(selector);
    Object.assign(this, { root, all, chooser: part("select"), status: part(".status") });
    Object.assign(this, { answer: part(".answer"), note: part(".note"), card: part(".card") });
    Object.assign(this, { charts: [], pointer: null });
    this.canvases = [...root.querySelectorAll("canvas")];
    this.canvases.slice(0, 2).forEach((canvas, chart) => {
      canvas.onpointermove = canvas.onpointerdown = ({ offsetX, offsetY }) =>
        this.point({ chart, x: offsetX * devicePixelRatio, y: offsetY * devicePixelRatio });
      canvas.onpointerleave = ({ pointerType }) => pointerType === "touch" || this.point(null);
    });
  }

  /** Takes up a trial, or hides without one. */
  show(trial) {
    Object.assign(this, { trial, carded: null });
    this.card.hidden = true;
    this.root.classList.toggle("empty", !trial);
    this.note.textContent = trial?.note ?? "";
  }

  /** Makes the charts, at the size that the side has now. */
  build(scales) {
    this.charts = [Plane, Ancestry, Diversity].map(
      (Kind, at) => new Kind(this.canvases[at], this.trial, scales),
    );
  }

  /** Shows a step, at a moment when so many evaluations were spent. */
  draw(step, spent) {
    const { trial } = this;
    const scene = (this.scene = trial.scene(step));
    this.spent = step < 0 ? Math.min(spent, trial.size) : scene.evals;
    this.charts.forEach((chart) => chart.draw(scene, this.spent));
    const { quantity } = this.charts[0].y;
    const best = quantity.of(trial)?.[scene.answer] ?? null;
    const counts =
      trial.pace === "evaluation"
        ? [`the latest ${scene.members.length}`]
        : [
            `${whole(scene.members.length)} members`,
            `${whole(scene.born.length)} new`,
            `${whole(scene.dropped.length)} dropped`,
          ];
    this.answer.textContent = best === null ? "" : `★ ${quantity.show(best)}`;
    this.status.textContent = [trial.nameOf(step), ...(step < 0 ? [] : counts)].join(" · ");
    this.point(this.pointer);
  }

  /** Shows the card of what is at a place on a chart or, for "answer", of the answer so far. */
  point(pointer) {
    this.pointer = pointer;
    const chart = this.charts[pointer?.chart ?? 0];
    const index =
      pointer === null
        ? null
        : pointer === "answer"
          ? this.scene.answer
          : chart.find(pointer.x, pointer.y, pointer.chart === 0 ? this.spent : 0);
    this.card.hidden = index === null;
    if (index === null) return;
    if (index !== this.carded) this.card.replaceChildren(...card(this.trial, index, this.all));
    this.carded = index;
    this.placeCard(chart, index);
  }

  /** Puts the card under its mark, which hides only poorer cells, or else above or beside it. */
  placeCard(chart, index) {
    const parts = [chart.canvas, this.root, this.card.offsetParent];
    const [canvas, side, frame] = parts.map((part) => part.getBoundingClientRect());
    const [across, down] = chart.point(index).map((length) => length / devicePixelRatio);
    const [x, y] = [canvas.left + across, canvas.top + down];
    const { offsetWidth: width, offsetHeight: height } = this.card;
    const within = (place, first, last) => Math.max(Math.min(place, last), first);
    const fits = (top) => top >= frame.top && top + height <= frame.bottom - GAP / 2;
    const clear = [y + GAP, y - GAP - height].find(fits);
    const beside = 2 * x > frame.left + frame.right ? x - GAP - width : x + GAP;
    const centred = within(x - width / 2, side.left, side.right - width);
    const left = clear === undefined ? beside : centred;
    const top = clear ?? y - height / 2;
    this.card.style.left = `${within(left - frame.left, 0, frame.width - width - GAP / 4)}px`;
    this.card.style.top = `${within(top - frame.top, 0, frame.height - height - GAP / 4)}px`;
  }
}
