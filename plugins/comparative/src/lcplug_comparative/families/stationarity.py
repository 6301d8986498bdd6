"""How the series differs from window to window. Gaps are closed up."""

import numpy as np
from numpy.typing import ArrayLike

from lcplug_comparative.families import Family, each
from lcplug_comparative.series import Series
from lcplug_core import Array
from lcplug_core.numerics.jit import kernel

family = Family("stationarity")

WIDTHS = (6, 16, 48, 150, 400)
CYCLES = (1, 2, 5)
EXTREMA = {
    "maximum": "median of the maxima of windows of {} {unit}",
    "minimum": "median of the minima of windows of {} {unit}",
    "maximum_spread": "log deviation of the maxima of windows of {} {unit}",
    "extrema_unevenness": "log ratio of the deviations of maxima and minima over {} {unit}",
    "extrema_coupling": "correlation of the maxima and minima of windows of {} {unit}",
}
DRIFTS = {
    "mean_drift": "log deviation of the means of windows of {} {unit}",
    "scatter_drift": "log variation of the scatter in windows of {} {unit}",
    "scatter_memory": "correlation of the scatter in successive windows of {} {unit}",
    "scatter_by_level": "correlation of the scatter and the mean in windows of {} {unit}",
}


@kernel
def _windows(values: Array, width: int) -> Array:
    """The maximum, minimum, mean and standard deviation of each whole window."""
    found = np.empty((4, len(values) // width))
    for number in range(found.shape[1]):
        high, low, total, squares = -np.inf, np.inf, 0.0, 0.0
        first = values[number * width]
        for value in values[number * width : (number + 1) * width]:
            high, low = max(high, value), min(low, value)
            total += value - first
            squares += (value - first) ** 2
        found[0, number], found[1, number], found[2, number] = high, low, first + total / width
        found[3, number] = np.sqrt(max(squares / width - (total / width) ** 2, 0.0))
    return found


@kernel
def _spreads(first: Array, second: Array) -> tuple[float, float, float]:
    """The two standard deviations, never quite zero, and the correlation."""
    first_mean, second_mean = first.sum() / len(first), second.sum() / len(first)
    first_squares = second_squares = 1e-12 * len(first)
    products = 0.0
    for index in range(len(first)):
        a, b = first[index] - first_mean, second[index] - second_mean
        first_squares += a * a
        second_squares += b * b
        products += a * b
    correlation = products / np.sqrt(first_squares * second_squares)
    return np.sqrt(first_squares / len(first)), np.sqrt(second_squares / len(first)), correlation


def _summary(series: Series, width: int) -> list[float]:
    """A window is narrowed until three fit, so that a short curve still gives a number."""
    high, low, mean, scatter = _windows(series.values, max(2, min(width, len(series) // 3)))
    high_spread, low_spread, coupling = _spreads(high, low)
    mean_spread, scatter_spread, by_level = _spreads(mean, scatter)
    return [
        np.sort(high)[len(high) // 2],
        np.sort(low)[(len(low) - 1) // 2],
        np.log10(high_spread),
        np.log10(high_spread / low_spread),
        coupling,
        np.log10(mean_spread),
        np.log10(scatter_spread * len(scatter) / scatter.sum()),
        _spreads(scatter[:-1], scatter[1:])[2],
        by_level,
    ]


def _meanings(suffix: str, unit: str) -> dict[str, str]:
    return {
        name + suffix: text.replace("{unit}", unit) for name, text in (EXTREMA | DRIFTS).items()
    }


@family.operation(each(WIDTHS, **_meanings("", "steps")))
def windows(series: Series) -> ArrayLike:
    return [_summary(series, width) for width in WIDTHS]


@family.operation(each(CYCLES, **_meanings("_cycles", "main periods")))
def cycle_windows(series: Series) -> ArrayLike:
    return [_summary(series, series.grid.cells(count * series.period_days)) for count in CYCLES]


@family.operation(
    {
        "wander": "log range of the running sum, over the root of the length",
        "variance_wander": "log range of the running sum of squares less one, over the length",
    }
)
def cumulative_sums(series: Series) -> ArrayLike:
    level, variance = np.ptp(series.values.cumsum()), np.ptp((series.values**2 - 1).cumsum())
    return np.log10([level / np.sqrt(len(series)), variance / len(series)])
