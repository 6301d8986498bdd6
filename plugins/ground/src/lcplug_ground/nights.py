"""A sparse curve as one magnitude for each night, which is what slow changes are measured on."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lcplug_core import Array, LightCurve, once_per_curve
from lcplug_core.numerics.jit import kernel
from lcplug_core.numerics.robust import SIGMA_PER_MAD, median
from lcplug_ground.points import TINY, points_of

# The share of a point's variance that the others of its night have too.
SHARED_VARIANCE = 0.2


@dataclass(frozen=True, eq=False)
class Nights:
    """`variance` is each night's over the typical one, whose error bar is `error`, if known.

    `second` is a night's second brightest point, or NaN.
    """

    time: Array
    mag: Array
    second: Array
    variance: Array
    error: float

    @cached_property
    def noise(self) -> float:
        """The scatter from night to night, or the error bar if a smooth change makes that less."""
        steps = SIGMA_PER_MAD * median(np.abs(np.diff(self.mag))) / math.sqrt(2)
        return float(np.fmin(steps, 2 * self.error)) + TINY if len(self.mag) > 1 else 1.0

    def odds_of(self, residuals: Array) -> float:
        """The log likelihood of a model that leaves these, over that of a constant."""
        weight = 1 / self.variance
        plain = weight @ (self.mag - weight @ self.mag / weight.sum()) ** 2
        return len(weight) / 2 * math.log((plain + TINY) / (weight @ residuals**2 + TINY))


@once_per_curve
def nights_of(curve: LightCurve) -> Nights:
    points = points_of(curve)
    squares = np.ones(len(points.mag)) if points.error is None else points.error**2
    time, mag, second, variance = _by_night(points.time, points.mag, squares, points.night)
    typical = median(variance)
    # No error bar is believed to be far smaller than the rest.
    relative = (variance / typical + 0.3) / 1.3
    return Nights(time, mag, second, relative, math.nan if points.error is None else typical**0.5)


@kernel
def _by_night(time: Array, mag: Array, squares: Array, night: Array) -> Array:
    """Rows: the time, the weighted mean without the two extremes, the second, and the variance."""
    found, start = np.empty((4, night[-1] + 1)), 0
    for end in range(1, len(time) + 1):
        if end < len(time) and night[end] == night[start]:
            continue
        count, brightest, faintest = end - start, start, end - 1
        for point in range(start, end):
            brightest = point if mag[point] < mag[brightest] else brightest
            faintest = point if mag[point] > mag[faintest] else faintest
        total = mass = 0.0
        second = np.inf
        for point in range(start, end):
            if point != brightest:
                second = min(second, mag[point])
            if count < 3 or (point != brightest and point != faintest):
                total, mass = total + mag[point] / squares[point], mass + 1 / squares[point]
        each = (count if count < 3 else count - 2) / mass
        found[0, night[start]] = (time[start] + time[end - 1]) / 2
        found[1, night[start]] = total / mass
        found[2, night[start]] = second if count > 1 else np.nan
        found[3, night[start]] = each * (SHARED_VARIANCE + (1 - SHARED_VARIANCE) / count)
        start = end
    return found
