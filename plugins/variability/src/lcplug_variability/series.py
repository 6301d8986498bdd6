"""The two grids that every feature is measured on, and the scales that they are given in."""

import math

import numpy as np

from lcplug_core import Array, LightCurve, SkipCurve, once_per_curve
from lcplug_core.numerics.grid import EvenGrid, even_grid
from lcplug_core.numerics.jit import kernel, subroutine
from lcplug_variability.sinusoids import phasors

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


def highpass(grid: EvenGrid, series: Array, half_width: int) -> Array:
    """A series like the grid's own, less its mean within `half_width` cells."""
    return minus_means(series, running_totals(series), grid.filled_before, half_width)


@kernel
def running_totals(series: Array) -> Array:
    """The sum before each cell and before the end, passing over NaN, less that at the middle.

    Each addition waits for the last, so two chains from the middle take half as long as one.
    """
    totals, middle, earlier, later = np.empty(len(series) + 1), len(series) // 2, 0.0, 0.0
    for step in range(middle):
        # Unsigned indices spare numba its test for negative ones.
        back, ahead = np.uint64(middle - 1 - step), np.uint64(middle + step)
        earlier -= _or_zero(series[back])
        totals[back], totals[ahead] = earlier, later
        later += _or_zero(series[ahead])
    totals[2 * middle] = later
    totals[-1] = later + len(series) % 2 * _or_zero(series[-1])
    return totals


@subroutine
def _or_zero(value: float) -> float:
    return 0.0 if math.isnan(value) else value


@kernel
def minus_means(series: Array, totals: Array, filled_before: Array, half_width: int) -> Array:
    """`highpass`, given the series' running totals."""
    size, first, last, filled = len(series), totals[0], totals[-1], filled_before[-1]
    rest, head, tail = np.empty(size, np.float32), min(half_width, size), max(size - half_width, 0)
    # Each stretch's windows are cut off at the same ends, so it reads consecutively and vectorises.
    edges = 0, min(head, tail), max(head, tail), size
    for stretch in range(3):
        start = edges[stretch]
        early, late = start < head, start >= tail
        for step in range(edges[stretch + 1] - start):
            index = np.uint64(start + step)
            low, high = (
                np.uint64(start + step - half_width),
                np.uint64(start + step + half_width + 1),
            )
            total = (last if late else totals[high]) - (first if early else totals[low])
            before = np.uint32(0) if early else filled_before[low]
            count = np.int32((filled if late else filled_before[high]) - before)
            rest[index] = np.float32(series[index] * np.float64(count) - total) / np.float32(count)
    return rest


@kernel
def gather(series: Array, cell: Array) -> Array:
    """`series[cell]`, in half of NumPy's time."""
    values = np.empty(len(cell), np.float32)
    for point in range(len(cell)):
        values[point] = series[np.uint64(cell[point])]
    return values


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
        offset = _or_zero(values[point] - origin)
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
