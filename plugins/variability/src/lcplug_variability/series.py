"""The two grids that every feature is measured on, and the scales that they are given in."""

import math

import numpy as np

from lcplug_core import Array, LightCurve, SkipCurve, once_per_curve
from lcplug_core.numerics.grid import EvenGrid, even_grid
from lcplug_core.numerics.jit import kernel
from lcplug_variability.sinusoids import phasors

# Six minutes keeps every delta Scuti mode; half an hour makes all missions look alike.
FINE_DAYS = 6 / 1440
COARSE_DAYS = 30 / 1440
LEAST_OBSERVED_DAYS = 2.0
LEAST_CELLS = 50
LEAST_CHANGED = 10
# The height of the one-day alias from which a curve counts as observed by night.
NIGHTLY = 0.3
# Keeps ratios finite on noiseless input; far below any real photometry.
TINY = 1e-9


def fine_grid(curve: LightCurve) -> EvenGrid:
    coarse_grid(curve)
    return even_grid(curve, FINE_DAYS)


@once_per_curve
def coarse_grid(curve: LightCurve) -> EvenGrid:
    grid = even_grid(curve, COARSE_DAYS)
    observed = len(grid.cell) * grid.step_days
    if observed < LEAST_OBSERVED_DAYS or len(grid.cell) < LEAST_CELLS:
        raise SkipCurve(f"too short: {len(curve)} points that cover {observed:.2g} d")
    if np.count_nonzero(curve.relative_flux) < LEAST_CHANGED:
        raise SkipCurve("constant: nearly every value is the same")
    if len(grid.cell) < 0.8 * grid.size and _one_day_alias(grid) > NIGHTLY:
        raise SkipCurve("gaps recur daily, as from one site, so one-day aliases would mislead")
    return grid


def _one_day_alias(grid: EvenGrid) -> float:
    cosine, sine = phasors(grid.time, 1.0)
    return math.hypot(cosine.mean(), sine.mean())


def log_ratio(top: float, bottom: float) -> float:
    return math.log10((top + TINY) / (bottom + TINY))


def log_size(curve: LightCurve, size: float) -> float:
    """The logarithm of a relative flux, which a curve with no known level cannot give."""
    return math.nan if curve.kind == "difference" else math.log10(size + TINY)


def running_mean(grid: EvenGrid, values: Array, half_width: int) -> Array:
    """The mean of the values within `half_width` cells of each."""
    return _running_mean(grid.cell, grid.filled_before, values, half_width)


@kernel
def _running_mean(cell: Array, filled_before: Array, values: Array, half_width: int) -> Array:
    totals, means, total = np.empty(len(values) + 1), np.empty(len(values)), 0.0
    for point in range(len(values)):
        totals[point] = total
        total += values[point]
    totals[-1], size = total, len(filled_before) - 1
    for point in range(len(values)):
        # Unsigned indices spare numba its test for negative ones.
        low = filled_before[np.uint64(max(cell[point] - half_width, 0))]
        high = filled_before[np.uint64(min(cell[point] + half_width + 1, size))]
        means[point] = (totals[high] - totals[low]) / (high - low)
    return means


@kernel
def moments(values: Array) -> tuple[float, float, float]:
    """Standard deviation, skewness and kurtosis; zeros for a constant or empty series."""
    mean = second = third = fourth = 0.0
    for point in range(len(values)):
        mean += values[point]
    mean /= max(len(values), 1)
    for point in range(len(values)):
        offset = values[point] - mean
        second += offset * offset
        third += offset * offset * offset
        fourth += offset * offset * offset * offset
    if second <= TINY * TINY * len(values):
        return 0.0, 0.0, 0.0
    variance = second / len(values)
    return math.sqrt(variance), third / second / math.sqrt(variance), fourth / second / variance
