// One star's page.

class StarView {
  page = {};
  #star;
  #period;
  #logarithmic = false;
  // The words of spans, as they were first met, so that each keeps its colour from star to star.
  #shaded = [];
  #curve = new Chart("curve", "time (days)");
  #fold = new Chart("fold", "phase (cycles from the faintest)");
  #spectrum = new Chart("spectrum", "frequency (cycles a day)", { x_axis_type: "log" });

  constructor(decisions, onLabel) {
    Object.assign(this, { decisions, onLabel });
    byId("period").onchange = (event) => {
      this.foldAt(event.target.valueAsNumber > 0 ? event.target.valueAsNumber : this.#period);
      event.target.blur();
    };
  }

  async show(star) {
    this.#star = star;
    delete document.body.dataset.shown;
    const page = star ? await starPage(star.number) : {};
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
    document.body.dataset.shown = star?.number ?? "";
  }

  showDecision() {
    const star = this.#star;
    byId("decision").textContent = star ? this.decisions.wordsFor(star) : "";
    byId("decision").className = star ? this.decisions.stateOf(star) : "";
  }

  scalePeriod(factor) {
    if (this.#period) this.foldAt(factor * this.#period);
  }

  toggleLogarithm() {
    this.#logarithmic = !this.#logarithmic;
    drawSpectrum(this.#spectrum, this.page.spectrum, this.#period, this.#logarithmic);
  }

  foldAt(period) {
    const { curve, spectrum } = this.page;
    if (!curve) return;
    this.#period = period;
    drawFold(this.#fold, curve, period);
    drawSpectrum(this.#spectrum, spectrum, period, this.#logarithmic);
    byId("period").value = digits(period, 7);
    const whose = this.#star.period_days === null ? "the highest peak's period" : "the model's period";
    const times = period === curve.period ? "" : `${digits(period / curve.period, 4)} times `;
    const trend = curve.trend ? ", less a slow trend" : "";
    byId("fold-note").textContent = curve.period ? `At ${times}${whose}${trend}.` : "";
  }

  #heading(star) {
    byId("name").textContent = star ? star.id : "No star matches";
    byId("verdict").textContent = star ? `${star.group} ${decimals(star.probability)}` : "";
    byId("note").textContent = star?.note ?? "";
    const facts = star ? [
      star.period_days !== null && `period ${digits(star.period_days, 7)} d`,
      star.amplitude_mag !== null && `amplitude ${digits(star.amplitude_mag, 3)} mag`,
      star.novelty !== null && `novelty ${decimals(star.novelty)}`,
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
    const key = (text, colour) =>
      element("span", { className: "key" }, element("i", { style: `background: ${colour}` }), text);
    const thinned = curve.time.length < curve.points;
    byId("legend").replaceChildren(
      thinned ? `${counted(curve.time.length)} of ` : "",
      `${counted(curve.points)} points${thinned ? ", with the extremes kept" : ""}`,
      ...(curve.bands ?? []).map((name, band) => key(name, COLOURS[band % COLOURS.length])),
      ...words.map((word) => key(word, `${shadeOf(word)}80`)),
    );
    drawCurve(this.#curve, curve, spans, shadeOf);
    this.foldAt(curve.period);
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
function panelSection({ title, failure, images = [], bars = [] }) {
  const parts = [
    ...(failure ? [element("p", { className: "rejected" }, `This panel failed: ${failure}`)] : []),
    ...bars.map(([name, share]) =>
      element("div", { className: "share" }, element("span", {}, name), bar(share), decimals(share))),
    ...images.map(([caption, src]) =>
      element("figure", {}, element("img", { src, alt: caption }), element("figcaption", {}, caption))),
  ];
  return parts.length ? [element("section", {}, element("h3", {}, title), ...parts)] : [];
}
