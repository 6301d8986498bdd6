"""The two grids that every feature is measured on, and the scales that they are given in."""

import math

import numpy as np

from lcplug_core import Array, LightCurve, SkipCurve, once_per_curve
from lcplug_core.numerics.grid import EvenGrid, even_grid
from lcplug_core.numerics.jit import kernel
from lcplug_core.numerics.sinusoids import phasors

# Six minutes keeps every delta Scuti mode; half an hour makes all missions look alike.
FINE_DAYS = 6 / 1440
COARSE_DAYS = 30 / 1440
LEAST_OBSERVED_DAYS = 2.0
LEAST_CELLS = 50
LEAST_CHANGED = 10
# The height of the one-day alias from which a curve counts as observed by night.
NIGHTLY = 0.3
# Spectra are in single precision, whose squares overflow not far above this.
MOST_RELATIVE_FLUX = 1e15
# Keeps ratios finite on noiseless input; far below any real photometry.
TINY = 1e-9


@once_per_curve
def fine_grid(curve: LightCurve) -> EvenGrid:
    coarse_grid(curve)
    return even_grid(curve, FINE_DAYS)


@once_per_curve
def coarse_grid(curve: LightCurve) -> EvenGrid:
    grid = even_grid(curve, COARSE_DAYS)
    observed = len(grid.cell) * grid.step_days
    if observed < LEAST_OBSERVED_DAYS or len(grid.cell) < LEAST_CELLS:
        raise SkipCurve(f"too short: {len(curve)} points that cover {observed:.2g} d")
    changed, absurd = _count_values(curve.relative_flux)
    if changed < LEAST_CHANGED:
        raise SkipCurve("constant: nearly every value is the same")
    if absurd:
        raise SkipCurve(f"{absurd} values are over {MOST_RELATIVE_FLUX:g} times the usual flux")
    if len(grid.cell) < 0.8 * grid.size and _one_day_alias(grid) > NIGHTLY:
        raise SkipCurve("gaps recur daily, as from one site, so one-day aliases would mislead")
    return grid


@kernel
def _count_values(flux: Array) -> tuple[int, int]:
    changed = absurd = 0
    for point in range(len(flux)):
        changed += flux[point] != 0
        absurd += abs(flux[point]) > MOST_RELATIVE_FLUX
    return changed, absurd


def _one_day_alias(grid: EvenGrid) -> float:
    cosine, sine = phasors(grid.time, 1.0)
    return math.hypot(cosine.mean(), sine.mean())


def log_ratio(top: float, bottom: float) -> float:
    return math.log10((top + TINY) / (bottom + TINY))


def log_size(curve: LightCurve, size: float) -> float:
    """The logarithm of a relative flux, which a curve with no known level cannot give."""
    return math.nan if curve.kind == "difference" else math.log10(size + TINY)


@kernel
def centred(values: Array) -> tuple[Array, float]:
    """The values less their mean, in single precision, and their standard deviation."""
    offsets, mean, square = np.empty(len(values), np.float32), 0.0, 0.0
    for point in range(len(values)):
        mean += values[point] / len(values)
    for point in range(len(values)):
        offsets[point] = offset = values[point] - mean
        square += offset * offset
    return offsets, math.sqrt(square / len(values))


@kernel
def moments(values: Array) -> tuple[float, float, float]:
    """Standard deviation, skewness and kurtosis, passing over NaN; zeros if nothing varies."""
    # Powers are taken about a value, which is near enough to the mean for one pass to do.
    origin = count = mean = second = third = fourth = 0.0
    for origin in values:
        if not math.isnan(origin):
            break
    for point in range(len(values)):
        offset = 0.0 if math.isnan(values[point]) else values[point] - origin
        square = offset * offset
        count += 0.0 if math.isnan(values[point]) else 1.0
        mean += offset
        second += square
        third += square * offset
        fourth += square * square
    mean /= max(count, 1)
    fourth += mean * (-4 * third + mean * (6 * second - 3 * count * mean * mean))
    third += mean * (-3 * second + 2 * count * mean * mean)
    second -= count * mean * mean
    if second <= TINY * TINY * count:
        return 0.0, 0.0, 0.0
    variance = second / count
    return math.sqrt(variance), third / second / math.sqrt(variance), fourth / second / variance
