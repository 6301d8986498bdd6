// The three plots, drawn by Bokeh. They are made once, and given each star's numbers.
// Bokeh reads dollar signs as mathematics, so users' text goes in the page's own legend.

const COLOURS = ["#1f4e79", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555"];
const SHADES = ["#e69f00", "#56b4e9", "#009e73", "#cc79a7"];
const FOLD_FROM = -0.25;
const FOLD_TO = 1.25;
const PHASE_BINS = 100;

const field = (name) => ({ field: name });
const extent = (values) => values.reduce(
  ([low, high], value) => [Math.min(low, value), Math.max(high, value)], [Infinity, -Infinity]);

function padded([low, high], share) {
  const margin = share * (high - low) || 1;
  return [low - margin, high + margin];
}

class Chart {
  #layers = new Map();

  constructor(id, xLabel, options = {}) {
    this.plot = Bokeh.Plotting.figure({
      sizing_mode: "stretch_both", tools: "box_zoom", toolbar_location: null, min_border_left: 72,
      x_range: new Bokeh.Range1d({ start: 1, end: 2 }), x_axis_label: xLabel, y_axis_label: " ",
      y_range: new Bokeh.Range1d({ start: 1, end: 2 }), lod_threshold: null, ...options,
    });
    [this.xAxis, this.yAxis] = [this.plot.below[0], this.plot.left[0]];
    for (const axis of [this.xAxis, this.yAxis]) {
      axis.setv({ axis_label_text_font_style: "normal", axis_label_text_font_size: "12px" });
    }
    for (const grid of this.plot.center) grid.visible = false;
    this.xAxis.formatter = new Bokeh.BasicTickFormatter({ use_scientific: false });
    this.ready = Bokeh.Plotting.show(this.plot, byId(id));
    byId(id).ondblclick = () => this.frame(...this.whole);
  }

  frame(x, y) {
    this.whole = [x, y];
    this.plot.x_range.setv({ start: x[0], end: x[1] });
    this.plot.y_range.setv({ start: y[0], end: y[1] });
  }

  // Fills each named layer, making it on first use, and empties the others.
  draw(layers) {
    for (const [name, source] of this.#layers) {
      if (!(name in layers) && source.get_length()) source.clear();
    }
    for (const [name, { glyph, data, style }] of Object.entries(layers)) {
      if (this.#layers.has(name)) {
        this.#layers.get(name).data = data;
        continue;
      }
      const source = new Bokeh.ColumnDataSource({ data });
      const fields = Object.fromEntries(Object.keys(data).map((key) => [key, field(key)]));
      this.plot[glyph]({ ...fields, ...style, source });
      this.#layers.set(name, source);
    }
  }

  // `points` are the numbers of the curve's points that lie at `x` and `y`.
  drawPoints(curve, points, x, y, layers = {}) {
    const size = curve.time.length > 1500 ? 2 : 3;
    COLOURS.slice(0, curve.bands?.length ?? 1).forEach((color, band) => {
      const own = (_, at) => !curve.band || Math.round(curve.band[points[at]]) % COLOURS.length === band;
      const data = { x: x.filter(own), y: y.filter(own) };
      if (curve.error) {
        const errors = points.filter(own).map((point) => curve.error[point]);
        const [y0, y1] = [-1, 1].map((sign) => data.y.map((value, at) => value + sign * errors[at]));
        const style = { color, alpha: 0.2 };
        layers[`errors ${band}`] = { glyph: "segment", data: { x0: data.x, x1: data.x, y0, y1 }, style };
      }
      const style = { marker: "square", size, fill_color: color, fill_alpha: 0.75, line_color: null };
      layers[`points ${band} ${size}`] = { glyph: "scatter", data, style };
    });
    this.draw(layers);
    this.yAxis.axis_label = curve.label;
  }
}

function upright(curve, values) {
  const range = padded(extent(values), 0.05);
  return curve.flipped ? range.reverse() : range;
}

function drawCurve(chart, curve, spans, shadeOf) {
  const [points, y] = [[...curve.time.keys()], upright(curve, curve.value)];
  const data = {
    left: spans.map(([start]) => start), right: spans.map(([, end]) => end),
    bottom: spans.map(() => y[0]), top: spans.map(() => y[1]),
    color: spans.map(([, , word]) => shadeOf(word)),
  };
  const shaded = { glyph: "quad", data, style: { alpha: 0.3, level: "underlay" } };
  chart.drawPoints(curve, points, curve.time, curve.value, { shaded });
  chart.frame(padded(extent(curve.time), 0.01), y);
}

function lessTrend({ time, value, trend }) {
  if (!trend) return value;
  let knot = 0;
  return value.map((level, point) => {
    while (knot < trend.time.length - 2 && time[point] > trend.time[knot + 1]) knot++;
    const along = (time[point] - trend.time[knot]) / (trend.time[knot + 1] - trend.time[knot]);
    const share = Math.max(0, Math.min(along, 1));
    return level - (1 - share) * trend.level[knot] - share * trend.level[knot + 1];
  });
}

// The phase at which the star is faintest on average, each band about its own mean.
function faintestPhase(curve, phases, values) {
  const means = (keys, of) => {
    const sums = new Map();
    keys.forEach((key, point) => {
      const [sum, count] = sums.get(key) ?? [0, 0];
      sums.set(key, [sum + of(point), count + 1]);
    });
    return new Map([...sums].map(([key, [sum, count]]) => [key, sum / count]));
  };
  const bands = curve.band ?? new Uint8Array(values.length);
  const levels = means(bands, (point) => values[point]);
  const count = Math.min(PHASE_BINS, Math.ceil(values.length / 8));
  const bins = phases.map((phase) => Math.floor(phase * count));
  const sign = curve.flipped ? 1 : -1;
  const faintness = means(bins, (point) => sign * (values[point] - levels.get(bands[point])));
  return ([...faintness].reduce((best, bin) => (bin[1] > best[1] ? bin : best))[0] + 0.5) / count;
}

function drawFold(chart, curve, period) {
  if (!period) return chart.draw({});
  const values = lessTrend(curve);
  const phases = curve.time.map((time) => ((time - curve.time[0]) / period) % 1);
  const zero = faintestPhase(curve, phases, values);
  const [points, x, y] = [[], [], []];
  phases.forEach((phase, point) => {
    for (let at = FOLD_FROM + ((phase - zero - FOLD_FROM + 1) % 1); at < FOLD_TO; at++) {
      points.push(point);
      x.push(at);
      y.push(values[point]);
    }
  });
  chart.drawPoints(curve, points, x, y);
  chart.frame([FOLD_FROM, FOLD_TO], upright(curve, values));
}

function drawSpectrum(chart, spectrum, period, logarithmic) {
  if (!spectrum) return chart.draw({});
  const [slowest, fastest] = spectrum.per_day;
  const amplitudes = spectrum.roots.map((root) => root ** 2);
  const x = amplitudes.map((_, at) => slowest * (fastest / slowest) ** (at / (amplitudes.length - 1)));
  // Bokeh cannot change an axis's kind, so the logarithm is taken here.
  const y = logarithmic ? amplitudes.map((value) => Math.log10(value || 1e-9)) : amplitudes;
  const range = logarithmic ? padded(extent(y), 0.05) : [0, 1.05 * extent(y)[1] || 1];
  const dashed = { color: COLOURS[1], line_dash: "dashed" };
  const tinted = { fill_color: COLOURS[0], fill_alpha: 0.45 };
  chart.draw({
    fold: { glyph: "line", data: { x: [1 / period, 1 / period], y: range }, style: dashed },
    // Each bin holds only its highest peak. A line alone would look like a rising floor.
    below: { glyph: "varea", data: { x, y2: y, y1: y.map(() => range[0]) }, style: tinted },
    amplitudes: { glyph: "line", data: { x, y }, style: { color: COLOURS[0] } },
  });
  chart.yAxis.axis_label = `${logarithmic ? "log10 of " : ""}amplitude (${spectrum.unit})`;
  chart.frame([slowest, 1.1 * fastest], range);
}
