"""The period of a signal that repeats only roughly, as spots and discs do."""

import math
from dataclasses import dataclass

import numpy as np

from lcplug_core import Array, LightCurve, once_per_curve
from lcplug_core.numerics.jit import kernel
from lcplug_variability.harmonics import dominant_cycle
from lcplug_variability.prewhitening import LEAST_CYCLES, SIGNIFICANT_CONTRAST, decompose
from lcplug_variability.series import running_mean

# Spots and warps drift, so the likeness is sought this far either side of a whole cycle.
LEEWAYS = (-0.2, -0.1, 0.0, 0.1, 0.2)
_LAGS = np.array([0.5] + [cycles + leeway for cycles in (1, 2, 3) for leeway in LEEWAYS])


@dataclass(frozen=True)
class Recurrence:
    """The autocorrelation near one, two and three dominant periods, and at half of one."""

    heights: tuple[float, ...]
    trough: float


@once_per_curve
def recurrence(curve: LightCurve) -> Recurrence:
    grid, cycle = decompose(curve).grid, dominant_cycle(curve)
    cells = 1 / (cycle.frequency * grid.step_days)
    # Smoothing keeps white noise, and so the instrument, out of the heights.
    smooth = grid.spread(running_mean(grid, cycle.flux, int(cells / 12)))
    found = correlations(smooth, grid.filled, np.rint(_LAGS * cells).astype(np.int64))
    heights = np.fmax.reduce(found[1:].reshape(3, -1), axis=1)
    return Recurrence(tuple(heights.tolist()), float(found[0]))


def rotation_period(curve: LightCurve) -> float:
    parts, cycle = decompose(curve), dominant_cycle(curve)
    cycles = cycle.frequency * parts.grid.span_days
    if cycles < LEAST_CYCLES or parts.is_overtone_of_drift(parts.dominant):
        # A drift may hide a rotator, but a slow rotator's own harmonics must not pass for one.
        fast = (parts.frequency > 8 * cycle.frequency) & (parts.contrast > 2 * SIGNIFICANT_CONTRAST)
        best = int(np.argmax(parts.amplitude * fast))
        strong = fast[best] and parts.amplitude[best] > 0.2 * parts.amplitude[parts.dominant]
        return 1 / float(parts.frequency[best]) if strong else math.nan
    once, twice, thrice = recurrence(curve).heights
    alternation = abs(cycle.amplitudes[0]) / (abs(cycle.amplitudes[1]) or 1)
    # Spots on opposite sides give two unlike dips a turn.
    if alternation > 0.15 and twice > max(once + 0.1, 0.3) and not thrice > twice:
        return 2 / cycle.frequency
    clear = once > 0.15 or parts.contrast[parts.dominant] > SIGNIFICANT_CONTRAST
    return 1 / cycle.frequency if clear else math.nan


@kernel
def correlations(series: Array, filled: Array, lags: Array) -> Array:
    """The correlation at each lag, of a series that is zero in its gaps; NaN with few pairs."""
    found, points = np.empty(len(lags)), 0.0
    for index in range(len(filled)):
        points += filled[index]
    for number in range(len(lags)):
        later, later_filled = series[lags[number] :], filled[lags[number] :]
        product = first = second = pairs = 0.0
        for index in range(len(later)):
            product += series[index] * later[index]
            first += series[index] * series[index] * later_filled[index]
            second += later[index] * later[index] * filled[index]
            pairs += filled[index] * later_filled[index]
        enough = pairs > 0.15 * points and first * second > 0
        found[number] = product / math.sqrt(first * second) if enough else math.nan
    return found
