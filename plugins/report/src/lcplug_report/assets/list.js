// The class counts and the table of stars, with their sorting and filters.

class StarList {
  listed = [];
  // All that the user chose apart from the boxes: a sort by `distance` is from the star `like`.
  #choice = { groups: [], sort: "probability", sign: 1, like: null, area: null };
  #boxes = [...document.querySelectorAll(".filters :is(input, select)")];
  #rows;
  #marked;

  constructor(index, decisions, likeness, onPick, onChange) {
    Object.assign(this, { stars: index.stars, decisions, likeness, onChange });
    this.#rows = index.stars.map((star) => starRow(star, () => onPick(star)));
    const most = Math.max(...index.counts.map(([, count]) => count));
    byId("counts").append(...index.counts.map(([name, count]) => this.#count(name, count, most)));
    for (const heading of document.querySelectorAll("#stars th")) {
      const sort = heading.dataset.name;
      const first = ["novelty", "oddness"].includes(sort) ? -1 : 1;
      heading.onclick = () =>
        this.choose({ sort, like: null, sign: sort === this.#choice.sort ? -this.#choice.sign : first });
    }
    document.querySelector(".filters").oninput = () => this.refresh();
    byId("like").onclick = () => this.choose({ sort: "probability", sign: 1, like: null });
    byId("area").onclick = () => this.choose({ area: null });
  }

  get state() {
    return { ...this.#choice, boxes: this.#boxes.map((box) => box.value) };
  }

  // The page may have been rebuilt since, with other stars.
  restore({ boxes, ...choice }) {
    this.#boxes.forEach((box, at) => (box.value = boxes[at]));
    document.querySelector(".filters details").open = boxes.slice(2).some(Boolean);
    const groups = choice.groups.filter((name) => this.stars.some((star) => star.group === name));
    this.#choice = { ...choice, groups };
  }

  choose(choice) {
    Object.assign(this.#choice, choice);
    this.refresh();
  }

  showLike(star) {
    for (const box of this.#boxes) if (box.id !== "state") box.value = "";
    this.choose({ sort: "distance", sign: 1, like: star.key, groups: [], area: null });
  }

  // The stars that are `kept` are listed whatever the filters say.
  refresh(kept = []) {
    const { sort, sign, like, area, groups } = this.#choice;
    const model = this.stars.find((star) => star.key === like);
    const distances = this.likeness.distancesFrom(model);
    const key = {
      decision: (star) => this.decisions.wordsFor(star) || null,
      period_days: (star) => this.decisions.periodOf(star) ?? star.period_days,
      distance: (star) => distances.get(star) ?? null,
    }[sort] ?? ((star) => star[sort]);
    const [passes, compareTexts] = [this.#filter(), new Intl.Collator("en", { numeric: true }).compare];
    const isListed = (star) => passes(star) || star === model || kept.includes(star);
    this.listed = this.stars.filter(isListed).sort((one, other) => {
      const [first, second] = [key(one), key(other)];
      // Blanks go last, whichever way the column is sorted.
      if (first === null || second === null) return (first === null) - (second === null);
      return sign * (typeof first === "string" ? compareTexts(first, second) : first - second);
    });
    for (const heading of document.querySelectorAll("#stars th")) {
      const way = sign > 0 ? "ascending" : "descending";
      heading.setAttribute("aria-sort", heading.dataset.name === sort ? way : "none");
    }
    for (const button of byId("counts").children) button.ariaPressed = groups.includes(button.title);
    Object.assign(byId("like"), { hidden: !model, textContent: `most like ${model?.id} ✕` });
    byId("area").hidden = !area;
    const rows = document.createDocumentFragment();
    for (const star of this.listed) rows.append(this.#rows[star.number]);
    document.querySelector("#stars tbody").replaceChildren(rows);
    byId("matching").textContent = `${counted(this.listed.length)} listed`;
    this.onChange();
  }

  // The rows stay where they are, so that a decision does not move the user's place.
  showDecisions() {
    const fill = (cell, textContent, className) => {
      if (cell && cell.textContent !== textContent) Object.assign(cell, { textContent, className });
    };
    for (const star of this.stars) {
      const [{ cells }, own] = [this.#rows[star.number], this.decisions.periodOf(star)];
      fill(cells[cells.length - 1], this.decisions.wordsFor(star), this.decisions.stateOf(star));
      const period = own ? `→ ${digits(own, 5)}` : digits(star.period_days, 5);
      fill(star.label && cells[5], period, own ? "relabelled" : "");
    }
  }

  mark(star) {
    this.#marked?.classList.remove("current");
    this.#marked = this.#rows[star?.number];
    this.#marked?.classList.add("current");
    this.#marked?.scrollIntoView({ block: "nearest" });
  }

  #count(name, count, most) {
    const onclick = () => {
      const { groups } = this.#choice;
      this.choose({ groups: groups.includes(name) ? groups.filter((own) => own !== name) : [...groups, name] });
    };
    const parts = [element("span", {}, name), bar(count / most), element("span", {}, counted(count))];
    return element("button", { title: name, onclick }, ...parts);
  }

  #filter() {
    const [words, state] = [plain(byId("search").value), byId("state").value];
    const [{ groups }, area] = [this.#choice, this.#choice.area && new Set(this.#choice.area)];
    const typed = byId("search").value.trim().toLowerCase();
    const holds = (text) => plain(text).includes(words) || text.toLowerCase().includes(typed);
    const tests = [
      (star) => !groups.length || groups.includes(star.group),
      (star) => !area || area.has(star.key),
      (star) => !state || this.decisions.stateOf(star) === state,
      (star) => !words || [star.id, star.also, star.note, ...star.files].some(holds),
    ];
    for (const range of document.querySelectorAll(".range")) {
      const [least, most] = [...range.querySelectorAll("input")].map((box) => box.valueAsNumber);
      const { name } = range.dataset;
      const value = (star) => (name === "period_days" && this.decisions.periodOf(star)) || (star[name] ?? NaN);
      if (!isNaN(least)) tests.push((star) => value(star) >= least);
      if (!isNaN(most)) tests.push((star) => value(star) <= most);
    }
    return (star) => tests.every((test) => test(star));
  }
}

// A star with no class has its reason in place of the numbers.
function starRow(star, onclick) {
  const cell = (text) => element("td", {}, text);
  const middle = star.label
    ? [star.probability, star.novelty, star.oddness, null].map(decimals).map(cell)
    : [element("td", { colSpan: 4, className: "failure" }, star.note)];
  const title = [star.id, ...star.files].join("\n");
  return element("tr", { title, onclick }, cell(star.id), cell(star.group), ...middle, cell(""));
}
