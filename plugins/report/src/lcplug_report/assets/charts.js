// The three plots, drawn by Bokeh. They are made once, and given each star's numbers.
// Bokeh reads dollar signs as mathematics, so users' text goes in the page's own legend.

// Nine colours and four shapes give 36 bands a look of their own.
const COLOURS = [
  "#1f4e79", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#111111", "#7b3fc4", "#8c6d1f",
];
const SHAPES = [["square", "■"], ["circle", "●"], ["triangle", "▲"], ["diamond", "◆"]];
const SHADES = ["#e69f00", "#56b4e9", "#009e73", "#cc79a7", "#7b3fc4", "#d55e00"];
const SET_ASIDE = "#9aa3ad";
// Each kind of span has a solid strip of its own along the top, of this share of the height.
const STRIP = 0.015;

const field = (name) => ({ field: name });
const lookOf = (band) => [COLOURS[band % COLOURS.length], ...SHAPES[band % SHAPES.length]];

function errorBars(errors, { x, y }, color) {
  const [y0, y1] = [-1, 1].map((sign) => y.map((value, at) => value + sign * errors[at]));
  return { glyph: "segment", data: { x0: x, x1: x, y0, y1 }, style: { color, alpha: 0.2 } };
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
    for (let band = 0; band < (curve.bands?.length ?? 1); band++) {
      const [own, [color, marker]] = [(_, at) => bandOf(curve, points[at]) === band, lookOf(band)];
      const data = { x: x.filter(own), y: y.filter(own) };
      if (curve.log_error) {
        const errors = points.filter(own).map((point) => Math.exp(curve.log_error[point]));
        layers[`errors ${band}`] = errorBars(errors, data, color);
      }
      const grown = marker === "square" ? size : size + 2;
      const style = { marker, size: grown, fill_color: color, fill_alpha: 0.75, line_color: null };
      layers[`points ${band} ${size}`] = { glyph: "scatter", data, style };
    }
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
  const words = [...new Set(spans.map(([, , word]) => word))].sort();
  const level = (word, down) => y[1] - STRIP * (y[1] - y[0]) * (words.indexOf(word) + down);
  const quads = (bottom, top, alpha) => ({
    glyph: "quad",
    style: { alpha, level: "underlay" },
    data: {
      left: spans.map(([start]) => start), right: spans.map(([, end]) => end),
      bottom: spans.map(([, , word]) => bottom(word)), top: spans.map(([, , word]) => top(word)),
      color: spans.map(([, , word]) => shadeOf(word)),
    },
  });
  const layers = {
    shaded: quads(() => y[0], () => y[1], 0.15),
    strips: quads((word) => level(word, 1), (word) => level(word, 0), 1),
  };
  const { time = [], value, log_error } = curve.aside ?? {};
  if (value) {
    const data = { x: time, y: value };
    if (log_error) layers["aside errors"] = errorBars(log_error.map(Math.exp), data, SET_ASIDE);
    layers.aside = { glyph: "scatter", data, style: { marker: "x", size: 4, line_color: SET_ASIDE } };
  }
  chart.drawPoints(curve, points, curve.time, curve.value, layers);
  chart.xAxis.axis_label = curve.time_label;
  chart.frame(padded(extent([...extent(curve.time), ...time]), 0.01), y);
}

function drawFold(chart, curve, period) {
  if (!period) return chart.draw({});
  const { points, x, y } = folded(curve, period);
  chart.drawPoints(curve, points, x, y);
  chart.frame([FOLD_FROM, FOLD_TO], upright(curve, y));
}

function drawSpectrum(chart, spectrum, period, modes, logarithmic) {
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
    modes: {
      glyph: "scatter",
      data: { x: modes, y: modes.map(() => range[1] - STRIP * (range[1] - range[0])) },
      style: { marker: "inverted_triangle", size: 7, color: COLOURS[2] },
    },
  });
  chart.yAxis.axis_label = `${logarithmic ? "log10 of " : ""}amplitude (${spectrum.unit})`;
  chart.frame([slowest, 1.1 * fastest], range);
}
