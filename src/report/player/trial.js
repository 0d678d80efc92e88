// One trial's reel, and what follows from it: who is there at a step, and who descends from whom.

/** How many items at the start of `list` pass `test`. Those that do all come first. */
function countWhile(list, test) {
  let [low, high] = [0, list.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(list[middle])) low = middle + 1;
    else high = middle;
  }
  return low;
}

class Trial {
  constructor({ label, seed, note, layouts, reel }) {
    Object.assign(this, reel, { label, seed, note, layouts });
    this.size = reel.cell.length;
    this.failed = new Set(reel.failed);
    this.stays = Uint32Array.from(reel.stays.flat());
    this.levels = [...new Set(reel.fidelity)].sort((a, b) => a - b);
    this.winner = this.answerAt(this.size);
    this.ancestors = this.ancestorsOf(this.winner);
    this.line = this.lineOf(this.winner);
  }

  /** The evaluation that was the answer after so many evaluations, or null. */
  answerAt(evals) {
    return this.answers[countWhile(this.answers, ([spent]) => spent <= evals) - 1]?.[1] ?? null;
  }

  /** The last step that had ended after so many evaluations, or -1. */
  stepAt(evals) {
    return countWhile(this.evals, (spent) => spent <= evals) - 1;
  }

  /** An evaluation and all that it descends from, oldest first. */
  ancestorsOf(index) {
    const found = new Set(index === null ? [] : [index]);
    for (const each of found) this.parents[each].forEach((parent) => found.add(parent));
    return [...found].sort((a, b) => a - b);
  }

  /** The same, through first parents alone. */
  lineOf(index) {
    const line = [];
    for (let each = index; each !== null; each = this.parents[each][0] ?? null) line.push(each);
    return line.reverse();
  }

  /** Who is there at a step, and what has happened since the one before. */
  scene(step) {
    const { stays } = this;
    const [since, evals] = [this.evals[step - 1] ?? 0, this.evals[step] ?? 0];
    const [members, leaving] = [[], []];
    for (let at = 0; at < stays.length && stays[at + 1] <= step; at += 3) {
      const end = stays[at + 1] + stays[at + 2];
      if (end > step) members.push(stays[at]);
      else if (end === step) leaving.push(stays[at]);
    }
    const born = Array.from({ length: evals - since }, (_, at) => since + at);
    const present = new Set(members);
    const gone = this.pace === "evaluation" ? [] : [...new Set([...leaving, ...born])];
    return {
      step,
      evals,
      members,
      born,
      bred: [...new Set(born.flatMap((child) => this.parents[child]))],
      dropped: gone.filter((index) => !present.has(index)),
      answer: this.answerAt(evals),
    };
  }

  /** A step in words. */
  nameOf(step) {
    if (step < 0) return "before its first step";
    if (this.closing && step === this.evals.length - 1) return "the end";
    return this.pace === "generation" ? `generation ${whole(step)}` : `step ${whole(step + 1)}`;
  }
}

const whole = (number) => number.toLocaleString("en");
