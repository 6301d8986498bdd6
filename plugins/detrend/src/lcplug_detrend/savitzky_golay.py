"""The Savitzky-Golay trend, fitted at the true times so that gaps do not bend it."""

from dataclasses import dataclass

import numpy as np

from lcplug_core import Array, LightCurve, SkipCurve, require_positive
from lcplug_core.numerics.grid import slowest_cadence
from lcplug_core.numerics.jit import kernel
from lcplug_core.numerics.sampling import CONTINUOUS_STEP_DAYS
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
        widest = self.window_days / (LEAST_POINTS_PER_TERM * (self.order + 1))
        if cadence > min(widest, CONTINUOUS_STEP_DAYS):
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
    """Fit a window one unit of time wide about each point, or the nearest that the ends allow."""
    starts, stops = np.empty(len(time), np.int64), np.empty(len(time), np.int64)
    start = stop = 0
    for point in range(len(time)):
        centre = max(min(time[point], time[-1] - 0.5), min(0.5, time[-1] / 2))
        while stop < len(time) and time[stop] <= centre + 0.5 * WIDENING:
            stop += 1
        while time[start] < centre - 0.5 * WIDENING:
            start += 1
        starts[point], stops[point] = start, stop
    trend, first = np.empty(len(time)), 0
    # Powers of a distant origin would swamp the fit with rounding, so each block has its own.
    while first < len(time):
        last = first
        while last < len(time) and time[last] <= time[first] + 1:
            last += 1
        start, stop = int(starts[first]), int(stops[last - 1])
        origin = (time[first] + time[last - 1]) / 2
        windows = starts[first:last] - start, stops[first:last] - start
        systems = _normal_equations(time[start:stop] - origin, flux[start:stop], terms, *windows)
        _solve_at(systems, time[first:last] - origin, trend[first:last])
        first = last
    return trend


@kernel
def _normal_equations(time: Array, flux: Array, terms: int, starts: Array, stops: Array) -> Array:
    """Rows, columns (the last is the right-hand side) and windows. Only the upper part is set."""
    systems, powers = np.empty((terms, terms + 1, len(starts))), np.ones(len(time))
    plain, weighted = np.zeros(len(time) + 1), np.zeros(len(time) + 1)
    for power in range(2 * terms - 1):
        total = moment = 0.0
        for point in range(len(time)):
            total, moment = total + powers[point], moment + powers[point] * flux[point]
            plain[point + 1], weighted[point + 1] = total, moment
            powers[point] *= time[point]
        for row in range(max(0, power - terms + 1), power // 2 + 1):
            _window_sums(plain, starts, stops, systems[row, power - row])
        if power < terms:
            _window_sums(weighted, starts, stops, systems[power, terms])
    return systems


@kernel
def _window_sums(running: Array, starts: Array, stops: Array, sums: Array) -> None:
    for window in range(len(sums)):
        sums[window] = running[np.uint64(stops[window])] - running[np.uint64(starts[window])]


@kernel
def _solve_at(systems: Array, time: Array, values: Array) -> None:
    """Each fitted polynomial's value, less any terms that too few points leave undetermined.

    Elimination turns the powers into orthogonal polynomials, whose shares simply add up.
    """
    terms = len(systems)
    basis, inverse = np.ones((terms, len(time))), np.empty(len(time))
    for power in range(1, terms):
        for point in range(len(time)):
            basis[power, point] = basis[power - 1, point] * time[point]
    values[:] = 0.0
    for pivot in range(terms):
        for point in range(len(time)):
            size = systems[pivot, pivot, point]
            inverse[point] = 1 / size if size > 1e-10 * systems[0, 0, point] else 0.0
            values[point] += basis[pivot, point] * systems[pivot, terms, point] * inverse[point]
        for row in range(pivot + 1, terms):
            ratios = systems[pivot, row] * inverse
            _take_away(basis[row], ratios, basis[pivot])
            for column in range(row, terms + 1):
                _take_away(systems[row, column], ratios, systems[pivot, column])


@kernel
def _take_away(values: Array, ratios: Array, others: Array) -> None:
    for point in range(len(values)):
        values[point] -= ratios[point] * others[point]
