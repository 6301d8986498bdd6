"""The Savitzky-Golay trend, fitted at the true times so that gaps do not bend it."""

from dataclasses import dataclass

import numpy as np

from lcplug_core import Array, LightCurve, SkipCurve, require_positive
from lcplug_core.numerics.grid import slowest_cadence
from lcplug_core.numerics.jit import kernel
from lcplug_detrend.filters import without_trend
from lcplug_detrend.segments import pieces_between_gaps

HIGHEST_ORDER = 5
LEAST_POINTS_PER_TERM = 4
# With a round cadence a point lies on the window's edge, where a time offset would decide.
WIDENING = 1 + 1e-6


@dataclass(frozen=True)
class SavitzkyGolay:
    """Divides by the polynomial that fits the window about each point.

    The window never crosses a gap over `gap_days`, where the level may have changed.
    """

    window_days: float = 20.0
    order: int = 2
    gap_days: float = 2.0

    def __post_init__(self) -> None:
        require_positive(self, "window_days", "gap_days")
        if not 0 <= self.order <= HIGHEST_ORDER:
            raise ValueError(f"order must be from 0 to {HIGHEST_ORDER}, not {self.order}")

    def detrend(self, curve: LightCurve) -> LightCurve:
        cadence = slowest_cadence(curve)
        if cadence * LEAST_POINTS_PER_TERM * (self.order + 1) > min(
            self.window_days, 10 * self.gap_days
        ):
            raise SkipCurve(
                f"too sparse for a Savitzky-Golay filter: points are {cadence:.2g} d apart"
            )
        trend = np.empty(len(curve))
        for piece in pieces_between_gaps(curve.time, self.gap_days):
            time = (curve.time[piece] - curve.time[piece.start]) / self.window_days
            # The full polynomial on a short piece would follow faster changes than elsewhere.
            terms = 1 + min(self.order, int(time[-1] * WIDENING * (self.order + 1)))
            trend[piece] = _local_fits(time, curve.relative_flux[piece], terms)
        return without_trend(curve, trend)


@kernel
def _local_fits(time: Array, flux: Array, terms: int) -> Array:
    """Slide a window one unit of time wide, keeping the sums of its normal equations."""
    trend, system = np.empty(len(time)), np.empty((terms, terms + 1))
    powers, moments = np.zeros(2 * terms - 1), np.zeros(terms)
    start = stop = 0
    origin = -1.0
    for point in range(len(time)):
        centre = max(min(time[point], time[-1] - 0.5), min(0.5, time[-1] / 2))
        # Powers of a distant origin would swamp the fit with rounding.
        if centre - origin > 0.5:
            origin, stop = centre, start
            powers[:], moments[:] = 0.0, 0.0
        while stop < len(time) and time[stop] <= centre + 0.5 * WIDENING:
            _tally(powers, moments, time[stop] - origin, flux[stop], 1.0)
            stop += 1
        while time[start] < centre - 0.5 * WIDENING:
            _tally(powers, moments, time[start] - origin, flux[start], -1.0)
            start += 1
        for row in range(terms):
            for column in range(terms):
                system[row, column] = powers[row + column]
            system[row, terms] = moments[row]
        trend[point] = _solved_at(system, time[point] - origin)
    return trend


@kernel
def _tally(powers: Array, moments: Array, time: float, flux: float, term: float) -> None:
    for power in range(len(powers)):
        powers[power] += term
        if power < len(moments):
            moments[power] += term * flux
        term *= time


@kernel
def _solved_at(system: Array, time: float) -> float:
    """The fitted polynomial's value, less any terms that too few points leave undetermined."""
    terms = usable = len(system)
    for pivot in range(terms):
        if system[pivot, pivot] <= 1e-11 * system[0, 0]:
            usable = pivot
            break
        for row in range(pivot + 1, terms):
            ratio = system[pivot, row] / system[pivot, pivot]
            for column in range(row, terms + 1):
                system[row, column] -= ratio * system[pivot, column]
    value = 0.0
    for row in range(usable - 1, -1, -1):
        for column in range(row + 1, usable):
            system[row, terms] -= system[row, column] * system[column, terms]
        system[row, terms] /= system[row, row]
        value = value * time + system[row, terms]
    return value
