// What the user decided. Each star has a record of its own in the browser, under a key that does
// not depend on the report: its `label`, which is empty if it was rejected, and its `period`.
// A record also names its star, so that it can be exported from a page that does not show it.

const STAR_PREFIX = "lcplug-star-";
const UNDO_STEPS = 500;

class Decisions {
  #records;
  #history;
  #keys;
  #historyKey = `lcplug-history-${location.pathname}`;
  #stored = true;

  constructor(index, onChange) {
    Object.assign(this, { given: index.decided, onChange });
    this.#keys = new Set([...index.stars.map((star) => star.key), ...index.unshown.split(" ")]);
    this.#load();
    // The same stars may be open in another tab.
    addEventListener("storage", () => {
      this.#load();
      onChange();
    });
  }

  labelOf(star) {
    return this.#records.get(star.key)?.label;
  }

  periodOf(star) {
    return this.#records.get(star.key)?.period;
  }

  stateOf(star) {
    return stateOf(this.labelOf(star), star.label);
  }

  wordsFor(star) {
    const state = this.stateOf(star);
    return { undecided: "", relabelled: `→ ${this.labelOf(star)}` }[state] ?? state;
  }

  // Those of every star of the run, shown or not, that has a label or a period.
  get records() {
    return [...this.#records].filter(([, { label, period }]) => label !== undefined || period);
  }

  get labels() {
    return this.records.map(([, { label }]) => label).filter((label) => label !== undefined);
  }

  // How many of the labels that the report was built with gave way to the browser's.
  get overruled() {
    return Object.entries(this.given).filter(([key, { label }]) => label !== this.#records.get(key).label).length;
  }

  // `changes` pair stars with a new label, period or both. They are undone together.
  decide(changes) {
    const real = changes.filter(([star, change]) =>
      Object.entries(change).some(([name, value]) => this.#records.get(star.key)?.[name] !== value));
    if (!real.length) return;
    const step = real.map(([{ key }, change]) =>
      [key, Object.keys(change).map((name) => [name, this.#records.get(key)?.[name] ?? null])]);
    this.#history = [...this.#history, step].slice(-UNDO_STEPS);
    for (const [star, change] of real) this.#change(star.key, { ...named(star), ...change });
    this.#finish();
  }

  setPeriod(star, period) {
    this.#change(star.key, { ...named(star), period });
    this.#finish();
  }

  // Takes back the last step, and gives the keys of its stars.
  undo() {
    const step = this.#history.pop() ?? [];
    for (const [key, before] of step) {
      this.#change(key, Object.fromEntries(before.map(([name, value]) => [name, value ?? undefined])));
    }
    this.#finish();
    return step.map(([key]) => key);
  }

  #change(key, change) {
    const record = { ...this.#records.get(key), ...change };
    this.#records.set(key, record);
    this.#storing(() => localStorage.setItem(STAR_PREFIX + key, JSON.stringify(record)));
  }

  #finish() {
    this.#storing(() => localStorage.setItem(this.#historyKey, JSON.stringify(this.#history)));
    this.onChange();
  }

  #load() {
    if (!this.#stored) return;
    [this.#records, this.#history] = [new Map(Object.entries(this.given)), []];
    this.#storing(() => {
      for (const name of Object.keys(localStorage)) {
        const key = name.slice(STAR_PREFIX.length);
        if (!name.startsWith(STAR_PREFIX) || !this.#keys.has(key)) continue;
        this.#records.set(key, JSON.parse(localStorage.getItem(name)));
      }
      const steps = JSON.parse(localStorage.getItem(this.#historyKey)) ?? [];
      this.#history = steps.filter((step) => step.every(([key]) => this.#keys.has(key)));
    });
  }

  #storing(action) {
    try {
      if (this.#stored) action();
    } catch {
      this.#stored = false;
      const textContent = "This browser cannot keep your decisions: export them before you leave.";
      Object.assign(byId("warning"), { hidden: false, textContent });
    }
  }
}

const named = ({ id, files, label }) => ({ id, files, was: label });

function stateOf(label, modelLabel) {
  if (label === undefined) return "undecided";
  return label === "" ? "rejected" : label === modelLabel ? "accepted" : "relabelled";
}
