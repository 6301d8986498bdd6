"""The period of a signal that repeats only roughly, as spots and discs do."""

import math
from typing import NamedTuple

import numpy as np

from lcplug_core import Array, LightCurve, once_per_curve
from lcplug_core.numerics.jit import kernel
from lcplug_variability.cycles import dominant_cycle
from lcplug_variability.highpass import highpass
from lcplug_variability.prewhitening import LEAST_CYCLES, SIGNIFICANT_CONTRAST, decompose

# Spots and warps drift, so the likeness is sought this far either side of a whole cycle.
LEEWAYS = (-0.2, -0.1, 0.0, 0.1, 0.2)
TOO_FEW_CYCLES = "too few cycles for a period"
_LAGS = np.array([[0.5] * len(LEEWAYS), *np.add.outer((1, 2, 3), LEEWAYS)])


class Recurrence(NamedTuple):
    """The autocorrelation near one, two and three dominant periods, and at half of one."""

    heights: list[float]
    trough: float


@once_per_curve
def recurrence(curve: LightCurve) -> Recurrence:
    grid, cycle = decompose(curve).grid, dominant_cycle(curve)
    cells = 1 / (cycle.frequency * grid.step_days)
    # Smoothing keeps white noise, and so the instrument, out of the heights.
    half = int(cells / 12)
    smooth = cycle.series - highpass(grid, cycle.series, half) if half else cycle.series
    trough, *heights = highest_correlations(smooth, _LAGS * cells).tolist()
    return Recurrence(heights, trough)


def rotation_period(curve: LightCurve) -> tuple[float, str]:
    """The period, or why there is none."""
    parts, cycle = decompose(curve), dominant_cycle(curve)
    cycles = cycle.frequency * parts.grid.span_days
    if cycles < LEAST_CYCLES or parts.is_overtone_of_drift(parts.dominant):
        # A drift may hide a rotator, but a slow rotator's own harmonics must not pass for one.
        fast = (parts.frequency > 8 * cycle.frequency) & (parts.contrast > 2 * SIGNIFICANT_CONTRAST)
        best = int(np.argmax(parts.amplitude * fast))
        strong = fast[best] and parts.amplitude[best] > 0.2 * parts.amplitude[parts.dominant]
        return (1 / float(parts.frequency[best]), "") if strong else (math.nan, TOO_FEW_CYCLES)
    once, twice, thrice = recurrence(curve).heights
    alternation = abs(cycle.amplitudes[0]) / (abs(cycle.amplitudes[1]) or 1)
    # Spots on opposite sides give two unlike dips a turn.
    if alternation > 0.15 and twice > max(once + 0.1, 0.3) and not thrice > twice:
        return 2 / cycle.frequency, ""
    clear = once > 0.15 or parts.contrast[parts.dominant] > SIGNIFICANT_CONTRAST
    return (1 / cycle.frequency, "") if clear else (math.nan, "no period stands out")


@kernel
def highest_correlations(gapped: Array, lags: Array) -> Array:
    """For each row of lags in cells, the highest correlation; NaN if all have few pairs."""
    series, filled = np.empty(len(gapped), np.float32), np.empty(len(gapped), np.float32)
    points = 0
    for index in range(len(gapped)):
        known = not math.isnan(gapped[index])
        series[index], filled[index] = gapped[index] if known else np.float32(0), known
        points += known
    found = np.empty(len(lags))
    for row in range(len(lags)):
        found[row], last = math.nan, -1
        for column in range(lags.shape[1]):
            lag = int(np.rint(lags[row, column]))
            if lag == last:
                continue
            later, later_filled, last = series[lag:], filled[lag:], lag
            product = first = second = pairs = np.float32(0)
            for index in range(len(later)):
                product += series[index] * later[index]
                first += series[index] * series[index] * later_filled[index]
                second += later[index] * later[index] * filled[index]
                pairs += filled[index] * later_filled[index]
            if pairs > 0.15 * points and min(first, second) > 0:
                correlation = product / math.sqrt(np.float64(first) * second)
                found[row] = found[row] if found[row] > correlation else correlation
    return found
