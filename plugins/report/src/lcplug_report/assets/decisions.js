// What the user decided: a label for each star's number, which is empty for a rejected star.

class Decisions {
  #labels = {};
  #history = [];
  #stored = true;

  constructor(identity, onChange) {
    this.key = `lcplug-report-${identity}`;
    this.onChange = onChange;
    this.#load();
    // The same report may be open in another tab.
    addEventListener("storage", (event) => {
      if (event.key !== this.key) return;
      this.#load();
      onChange();
    });
  }

  labelOf(star) {
    return this.#labels[star.number];
  }

  stateOf(star) {
    const label = this.labelOf(star);
    if (label === undefined) return "undecided";
    return label === "" ? "rejected" : label === star.label ? "accepted" : "relabelled";
  }

  wordsFor(star) {
    const state = this.stateOf(star);
    return { undecided: "", relabelled: `→ ${this.labelOf(star)}` }[state] ?? state;
  }

  get labels() {
    return Object.values(this.#labels);
  }

  decide(star, label) {
    this.#history.push([star, this.labelOf(star)]);
    this.#set(star, label);
  }

  // Takes back the last decision; with none since the page opened, that of the given star.
  undo(current) {
    const [star, label] = this.#history.pop() ?? [current, undefined];
    if (star) this.#set(star, label);
    return star;
  }

  // A row for each file, so that one sector's label is not given to another.
  csv(stars) {
    // An id never comes first: a line that starts with # would be read as a comment.
    const rows = [["decision", "id", "file", "label", "model_label"]];
    for (const star of stars.filter((star) => this.labelOf(star) !== undefined)) {
      const id = star.id.replace(/[\s\x1c-\x1e\x85]+/g, " ");
      for (const file of star.files) {
        rows.push([this.stateOf(star), id, file, this.labelOf(star), star.label]);
      }
    }
    return rows.map((row) => row.map(csvCell).join(",") + "\n").join("");
  }

  #set(star, label) {
    if (label === undefined) delete this.#labels[star.number];
    else this.#labels[star.number] = label;
    this.#storing(() => localStorage.setItem(this.key, JSON.stringify(this.#labels)));
    this.onChange();
  }

  #load() {
    this.#storing(() => (this.#labels = JSON.parse(localStorage.getItem(this.key)) ?? {}));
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

// A spreadsheet would run a cell that starts like a formula. lcplug drops the apostrophe again.
function csvCell(text) {
  const inert = /^[=+\-@\t\r]/.test(text) ? `'${text}` : text;
  return /[",;\t\r\n]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}
