// Folds a curve, for its own page and for the gallery.

const FOLD_FROM = -0.25;
const FOLD_TO = 1.25;
const PHASE_BINS = 100;

const bandOf = (curve, point) => (curve.band ? Math.round(curve.band[point]) : 0);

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
    const [sums, counts] = [[], []];
    keys.forEach((key, point) => {
      sums[key] = (sums[key] ?? 0) + of(point);
      counts[key] = (counts[key] ?? 0) + 1;
    });
    return sums.map((sum, key) => sum / counts[key]);
  };
  const bands = new Uint16Array(values.length).map((_, point) => bandOf(curve, point));
  const levels = means(bands, (point) => values[point]);
  const count = Math.min(PHASE_BINS, Math.ceil(values.length / 8));
  const bins = new Uint16Array(phases.map((phase) => phase * count));
  const sign = curve.flipped ? 1 : -1;
  const faintness = means(bins, (point) => sign * (values[point] - levels[bands[point]]));
  return (faintness.indexOf(extent(faintness)[1]) + 0.5) / count;
}

// A point may come twice. `points` are their numbers in the curve.
function folded(curve, period) {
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
  return { points, x, y };
}
