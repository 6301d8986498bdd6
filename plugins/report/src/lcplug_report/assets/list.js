// The class counts and the table of stars, with their sorting and filters.

class StarList {
  listed = [];
  #groups = new Set();
  #sort = { name: "probability", sign: 1 };
  #rows;
  #marked;

  constructor(index, decisions, onPick, onChange) {
    Object.assign(this, { stars: index.stars, decisions, onChange });
    this.#rows = index.stars.map((star) => {
      const numbers = [decimals(star.probability), decimals(star.novelty), digits(star.period_days, 5)];
      const cells = [star.id, star.group, ...numbers, ""].map((text) => element("td", {}, text));
      const title = [star.id, ...star.files].join("\n");
      return element("tr", { title, onclick: () => onPick(star) }, ...cells);
    });
    const most = Math.max(...index.counts.map(([, count]) => count));
    byId("counts").append(...index.counts.map(([name, count]) => this.#count(name, count, most)));
    for (const heading of document.querySelectorAll("#stars th")) {
      heading.onclick = () => {
        const { name } = heading.dataset;
        this.#sort = { name, sign: name === this.#sort.name ? -this.#sort.sign : 1 };
        this.refresh();
      };
    }
    document.querySelector(".filters").oninput = () => this.refresh();
  }

  refresh() {
    const { name, sign } = this.#sort;
    const key = (star) => (name === "decision" ? this.decisions.wordsFor(star) || null : star[name]);
    const compareTexts = new Intl.Collator("en", { numeric: true }).compare;
    this.listed = this.stars.filter(this.#filter()).sort((one, other) => {
      const [first, second] = [key(one), key(other)];
      // Blanks go last, whichever way the column is sorted.
      if (first === null || second === null) return (first === null) - (second === null);
      return sign * (typeof first === "string" ? compareTexts(first, second) : first - second);
    });
    for (const heading of document.querySelectorAll("#stars th")) {
      const way = sign > 0 ? "ascending" : "descending";
      heading.setAttribute("aria-sort", heading.dataset.name === name ? way : "none");
    }
    const rows = document.createDocumentFragment();
    for (const star of this.listed) rows.append(this.#rows[star.number]);
    document.querySelector("#stars tbody").replaceChildren(rows);
    byId("matching").textContent = `${counted(this.listed.length)} listed`;
    this.onChange();
  }

  // The rows stay where they are, so that a decision does not move the user's place.
  showDecisions() {
    for (const star of this.stars) {
      const [cell, words] = [this.#rows[star.number].lastChild, this.decisions.wordsFor(star)];
      if (cell.textContent === words) continue;
      Object.assign(cell, { textContent: words, className: this.decisions.stateOf(star) });
    }
  }

  mark(star) {
    this.#marked?.classList.remove("current");
    this.#marked = this.#rows[star?.number];
    this.#marked?.classList.add("current");
    this.#marked?.scrollIntoView({ block: "nearest" });
  }

  #count(name, count, most) {
    const button = element("button", { title: name }, element("span", {}, name), bar(count / most));
    button.append(element("span", {}, counted(count)));
    button.setAttribute("aria-pressed", false);
    button.onclick = () => {
      if (!this.#groups.delete(name)) this.#groups.add(name);
      button.setAttribute("aria-pressed", this.#groups.has(name));
      this.refresh();
    };
    return button;
  }

  #filter() {
    const [words, state] = [byId("search").value.trim().toLowerCase(), byId("state").value];
    const tests = [
      (star) => !this.#groups.size || this.#groups.has(star.group),
      (star) => !state || this.decisions.stateOf(star) === state,
      (star) => [star.id, star.note, ...star.files].some((t) => t.toLowerCase().includes(words)),
    ];
    for (const range of document.querySelectorAll(".range")) {
      const [least, most] = [...range.querySelectorAll("input")].map((box) => box.valueAsNumber);
      const value = (star) => star[range.dataset.name] ?? NaN;
      if (!isNaN(least)) tests.push((star) => value(star) >= least);
      if (!isNaN(most)) tests.push((star) => value(star) <= most);
    }
    return (star) => tests.every((test) => test(star));
  }
}
