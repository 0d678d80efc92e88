// The controls and the clock, and the start of it all.

/** The seconds that a whole search takes to play at most, until the viewer chooses a speed. */
const PLAYING_TIME = 45;

class Player {
  constructor(root, data) {
    this.root = root;
    this.trials = data.trials.map((trial) => new Trial(trial));
    this.quantities = quantities(this.trials, data);
    this.sides = [...root.querySelectorAll(".side")].map(
      (side) => new Side(side, this.quantities.all),
    );
    this.controls = Object.fromEntries(
      [...root.querySelectorAll("[name]")].map((it) => [it.name, it]),
    );
    this.output = root.querySelector("output");
    Object.assign(this, { position: 0, playing: null, timeline: [] });
    this.fillChoices();
    this.choose();
    const { speed } = this.controls;
    const fits = (option) => option.value * PLAYING_TIME >= this.timeline.length;
    speed.value = ([...speed.options].find(fits) ?? speed.lastChild).value;
    this.listen();
  }

  fillChoices() {
    const { x, y } = this.controls;
    for (const [select, choices] of [
      [x, this.quantities.across],
      [y, this.quantities.up],
    ]) {
      select.append(...choices.map(({ name }) => new Option(name)));
      select.parentNode.hidden = choices.length < 2;
    }
    this.sides.forEach(({ chooser }, side) => {
      chooser.append(
        ...this.trials.map(({ label, seed }, at) => new Option(`${label}, seed ${seed}`, at)),
      );
      if (side > 0) chooser.append(new Option("no second variant", "none"));
      chooser.value = side;
      chooser.disabled = this.trials.length < 2;
    });
  }

  listen() {
    const { play, step, screen, x, y, zoom } = this.controls;
    play.onclick = () => this.toggle();
    screen.onclick = () => this.fillScreen();
    step.oninput = () => this.seek(step.valueAsNumber);
    x.onchange = y.onchange = zoom.onchange = () => this.rescale();
    this.sides.forEach(({ chooser }) => (chooser.onchange = () => this.choose()));
    this.root.onkeydown = (event) => this.press(event);
    this.root.onfullscreenchange = () => {
      screen.textContent = document.fullscreenElement ? "Leave" : "Full screen";
      this.root.focus();
    };
    // A printed page has no player, and so no room for charts.
    new ResizeObserver(() => this.root.offsetWidth > 0 && this.build()).observe(
      this.root.querySelector(".sides"),
    );
  }

  get spent() {
    return this.timeline[this.position] ?? 0;
  }

  /** Takes up the chosen variants. Two are aligned by the evaluations that they have spent. */
  choose() {
    const { spent } = this;
    this.sides.forEach((side) => side.show(this.trials[side.chooser.value]));
    this.shown = this.sides.filter((side) => side.trial);
    const trials = this.shown.map((side) => side.trial);
    const moments = trials.flatMap((trial) => trial.evals);
    this.timeline = trials.length > 1 ? Uint32Array.from(new Set(moments)).sort() : moments;
    this.controls.step.max = this.timeline.length - 1;
    // At the start, each side should have something to show.
    const wanted = spent || Math.max(...trials.map((trial) => trial.evals[0]));
    this.position = Math.min(
      countWhile(this.timeline, (evals) => evals < wanted),
      this.timeline.length - 1,
    );
    this.root.classList.toggle("pair", trials.length > 1);
    this.root.querySelector(".legend").replaceChildren(...legend(trials));
    this.rescale();
  }

  rescale() {
    const { x, y, zoom } = this.controls;
    const trials = this.shown.map((side) => side.trial);
    this.scales = {
      x: Scale.across(this.quantities.across[x.selectedIndex], trials),
      y: Scale.up(this.quantities.up[y.selectedIndex], trials, zoom.checked),
      lineage: Scale.lineage(this.quantities.up[y.selectedIndex], trials),
      time: new Scale(ORDER, 0, this.timeline.at(-1), { margin: 0.02 }),
    };
    this.build();
  }

  build() {
    this.shown.forEach((side) => side.build(this.scales));
    this.seek(this.position);
  }

  seek(position) {
    const { timeline, shown, controls } = this;
    controls.step.value = this.position = Math.max(Math.min(position, timeline.length - 1), 0);
    const { spent } = this;
    shown.forEach((side) =>
      side.draw(shown.length > 1 ? side.trial.stepAt(spent) : this.position, spent),
    );
    this.output.value = `${whole(spent)} of ${whole(timeline.at(-1))} evaluations`;
    this.output.style.minWidth = `${2 * whole(timeline.at(-1)).length + 12}ch`;
    controls.step.setAttribute("aria-valuetext", this.output.value);
  }

  toggle(playing = this.playing === null) {
    cancelAnimationFrame(this.playing);
    this.playing = null;
    this.controls.play.textContent = playing ? "Pause" : "Play";
    if (!playing) return;
    if (this.position === this.timeline.length - 1) this.seek(0);
    let [due, before] = [0, null];
    const tick = (now) => {
      // No frames come while a tab is hidden, and that time should not count.
      due += (Math.min(now - (before ?? now), 250) / 1000) * this.controls.speed.value;
      before = now;
      if (due >= 1) this.seek(this.position + Math.floor(due));
      due %= 1;
      if (this.position === this.timeline.length - 1) this.toggle(false);
      else this.playing = requestAnimationFrame(tick);
    };
    this.playing = requestAnimationFrame(tick);
  }

  fillScreen() {
    if (document.fullscreenElement) document.exitFullscreen();
    else this.root.requestFullscreen();
  }

  press(event) {
    const { speed } = this.controls;
    const go = (position) => () => {
      this.toggle(false);
      this.seek(position);
    };
    const stride = event.shiftKey ? 10 : 1;
    const [back, on] = [go(this.position - stride), go(this.position + stride)];
    const hasten = (by) => () =>
      (speed.selectedIndex = Math.max(Math.min(speed.selectedIndex + by, speed.length - 1), 0));
    const action = {
      " ": () => this.toggle(),
      arrowleft: back,
      arrowright: on,
      // A presenter's remote control sends these two.
      pageup: back,
      pagedown: on,
      home: go(0),
      end: go(Infinity),
      "+": hasten(1),
      "=": hasten(1),
      "-": hasten(-1),
      a: () =>
        this.shown.forEach((side) => side.point(side.pointer === "answer" ? null : "answer")),
      f: () => this.fillScreen(),
    }[event.key.toLowerCase()];
    const isTheControls =
      event.key === " " && event.target.matches("button, select, [type=checkbox]");
    if (!action || isTheControls || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }
}

const zipped = atob(document.getElementById("reels").textContent);
const bytes = new Uint8Array(zipped.length).map((_, at) => zipped.charCodeAt(at));
const data = await new Response(
  new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")),
).json();
const root = document.getElementById("player");
root.hidden = false;
root.player = new Player(root, data);
document.getElementById("needs").remove();
