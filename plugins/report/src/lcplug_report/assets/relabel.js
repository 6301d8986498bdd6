// The box in which a class is typed.

class RelabelBox {
  #box = byId("new-label");
  #unconfirmed;

  // `choices` gives the known classes, and the likeliest for this star in their order.
  constructor(choices, onLabel) {
    byId("relabel").onsubmit = (event) => {
      event.preventDefault();
      const typed = this.#box.value.trim();
      const label = typed && this.#meant(typed, choices());
      if (label === undefined) return;
      this.#box.blur();
      if (label) onLabel(label);
    };
    this.#box.onblur = () => {
      if (this.#unconfirmed) tell("");
      [this.#box.value, this.#unconfirmed] = ["", undefined];
    };
  }

  #meant(typed, { known, likeliest }) {
    if (/^\d+$/.test(typed) && !known.includes(typed)) {
      return likeliest[typed - 1] ?? tell(`None of this star's likeliest classes has the number ${typed}.`);
    }
    const spelt = (label) => plain(label).replaceAll("-", "");
    const begun = known.filter((label) => spelt(label).startsWith(spelt(typed)));
    const same = known.find((label) => label === typed) ?? begun.find((label) => spelt(label) === spelt(typed));
    if (same ?? begun.length === 1) return same ?? begun[0];
    if (typed === this.#unconfirmed) return typed;
    this.#unconfirmed = typed;
    const doubt = begun.length ? `could be ${begun.join(" or ")}` : "is not a class";
    tell(`"${typed}" ${doubt}. Press Enter again to make it a new class.`);
  }
}
