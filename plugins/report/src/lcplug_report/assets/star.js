// One star's page.

class StarView {
  page = {};
  // Resolves once the star that was last asked for is on the screen.
  drawn;
  #star;
  #period;
  #logarithmic = false;
  // The words of spans, as they were first met, so that each keeps its colour from star to star.
  #shaded = [];
  #unshaded = new Set();
  #curve = new Chart("curve", "time (days)");
  #fold = new Chart("fold", "phase (cycles from the faintest)");
  #spectrum = new Chart("spectrum", "frequency (cycles a day)", { x_axis_type: "log" });

  constructor(decisions, onLabel) {
    Object.assign(this, { decisions, onLabel });
    byId("period").onchange = (event) => {
      this.choosePeriod(event.target.valueAsNumber > 0 ? event.target.valueAsNumber : this.#period);
      event.target.blur();
    };
  }

  show(star) {
    this.drawn = this.#draw(star);
  }

  async #draw(star) {
    this.#star = star;
    const page = star ? await embedded(`star-${star.number}`) : {};
    await Promise.all([this.#curve.ready, this.#fold.ready, this.#spectrum.ready]);
    if (star !== this.#star) return;
    this.page = page;
    this.#heading(star);
    this.showDecision();
    byId("charts").classList.toggle("absent", !page.curve);
    byId("explanation").hidden = !page.probabilities;
    byId("panels").replaceChildren(...(page.panels ?? []).flatMap(panelSection));
    if (page.curve) this.#lightCurve(page);
    if (page.probabilities) this.#explanation(star, page);
  }

  showDecision() {
    const star = this.#star;
    byId("decision").textContent = star ? this.decisions.wordsFor(star) : "";
    byId("decision").className = star ? this.decisions.stateOf(star) : "";
  }

  scalePeriod(factor) {
    if (this.#period) this.choosePeriod(factor * this.#period);
  }

  // With no period, or the model's own, the star goes back to what it had at first.
  choosePeriod(period) {
    if (!this.page.curve) return;
    this.decisions.setPeriod(this.#star, period === this.#star.period_days ? undefined : period ?? undefined);
    this.#drawFold();
  }

  toggleLogarithm() {
    this.#logarithmic = !this.#logarithmic;
    if (this.page.curve) this.#drawFold();
  }

  #drawFold() {
    const { curve, spectrum, panels = [] } = this.page;
    const own = this.decisions.periodOf(this.#star);
    const period = (this.#period = own ?? curve.period);
    const modes = panels.flatMap((panel) => panel.frequencies ?? []);
    drawFold(this.#fold, curve, period);
    drawSpectrum(this.#spectrum, spectrum, period, modes, this.#logarithmic);
    byId("period").value = digits(period, 7);
    const whose = this.#star.period_days === null ? "the highest peak's" : "the model's";
    const times = curve.period ? `, ${digits(period / curve.period, 4)} times ${whose}` : "";
    const trend = curve.trend ? ", less a slow trend" : "";
    byId("fold-note").textContent = period ? `At ${own ? `your period${times}` : `${whose} period`}${trend}.` : "";
  }

  #heading(star) {
    byId("name").textContent = star ? star.id : "No star matches";
    byId("verdict").textContent = star ? `${star.group} ${decimals(star.probability)}` : "";
    byId("also").textContent = star?.also ? `also ${star.also.replaceAll(" ", ", ")}` : "";
    byId("note").textContent = star?.note ?? "";
    const facts = star ? [
      star.period_days !== null && `period ${digits(star.period_days, 7)} d`,
      star.amplitude_mag !== null && `amplitude ${digits(star.amplitude_mag, 3)} mag`,
      star.novelty !== null && `novelty ${decimals(star.novelty)}`,
      star.oddness !== null && `oddness ${decimals(star.oddness)}`,
      star.model && `model ${star.model}`,
      star.files.join(", "),
    ] : [];
    byId("facts").textContent = byId("facts").title = facts.filter(Boolean).join(" · ");
  }

  #lightCurve({ curve, panels = [] }) {
    const spans = panels.flatMap((panel) => panel.spans ?? []);
    const words = [...new Set(spans.map(([, , word]) => word))].sort();
    for (const word of words) if (!this.#shaded.includes(word)) this.#shaded.push(word);
    const shadeOf = (word) => SHADES[this.#shaded.indexOf(word) % SHADES.length];
    const key = (text, colour, sign, tag = "span", more = {}) =>
      element(tag, { className: "key", ...more }, element("i", { style: `color: ${colour}` }, sign), text);
    const spanKey = (word) => key(word, shadeOf(word), "▬", "button", {
      ariaPressed: !this.#unshaded.has(word),
      title: "Show or hide these",
      onclick: () => {
        if (!this.#unshaded.delete(word)) this.#unshaded.add(word);
        this.#lightCurve(this.page);
      },
    });
    const thinned = curve.time.length < curve.points;
    byId("legend").replaceChildren(
      thinned ? `${counted(curve.time.length)} of ` : "",
      `${counted(curve.points)} points${thinned ? ", with the extremes kept" : ""}`,
      ...(curve.bands ?? []).map((name, band) => key(name, lookOf(band)[0], lookOf(band)[2])),
      ...(curve.aside ? [key(`${counted(curve.aside.points)} set aside`, SET_ASIDE, "✕")] : []),
      ...words.map(spanKey),
    );
    drawCurve(this.#curve, curve, spans.filter(([, , word]) => !this.#unshaded.has(word)), shadeOf);
    this.#drawFold();
  }

  #explanation(star, { probabilities, reasons }) {
    const choices = probabilities.map(([label, share], place) => element(
      "button",
      { className: label === star.label ? "share chosen" : "share", onclick: () => this.onLabel(label) },
      element("span", {}, element("kbd", {}, place + 1), " ", label),
      bar(share),
      decimals(share),
    ));
    byId("probabilities").replaceChildren(...choices);
    byId("why").textContent = `Why ${star.label}`;
    const none = element("p", { className: "faint" }, "No single feature decided it.");
    byId("reasons").replaceChildren(...(reasons.length ? reasons.map(reasonLine) : [none]));
  }
}

function reasonLine({ feature, meaning, value, usual_low: low, usual_high: high }) {
  const [from, to] = padded(extent([value, low, high]), 0.15);
  const along = (number) => (number - from) / (to - from);
  // People read a quantity more easily than its logarithm.
  const words = meaning.replace(/^log10 of /, "");
  // What is tiny beside the range is rounding error.
  const tidy = (number) => (Math.abs(number) < 1e-5 * (to - from) ? 0 : number);
  const [shown, least, most] = [value, low, high].map((number) =>
    +digits(words === meaning ? tidy(number) : 10 ** number, 3));
  const place = shown < least ? "below" : shown > most ? "above" : "within";
  const comparison = `${shown}: ${place} the class's usual ${least} to ${most}`;
  const marks = [stretch("usual", along(low), along(high)), stretch("value", along(value), along(value))];
  return element(
    "div",
    { className: "reason", title: feature },
    element("span", {}, words, element("small", { className: "faint" }, comparison)),
    element("span", { className: "track" }, ...marks),
  );
}

// Spans are drawn on the light curve, so a panel with nothing else needs no section.
function panelSection({ title, failure, images = [], bars = [], facts = [] }) {
  const parts = [
    ...(failure ? [element("p", { className: "rejected" }, `This panel failed: ${failure}`)] : []),
    ...facts.map(([name, text]) =>
      element("div", { className: "fact" }, element("span", { className: "faint" }, name), text)),
    ...bars.map(([name, share]) =>
      element("div", { className: "share" }, element("span", {}, name), bar(share), decimals(share))),
    ...images.map(([caption, src]) =>
      element("figure", {}, element("img", { src, alt: caption }), element("figcaption", {}, caption))),
  ];
  return parts.length ? [element("section", {}, element("h3", {}, title), ...parts)] : [];
}
