"""The autocorrelation function."""

from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from lcplug_comparative.families import Family, each
from lcplug_comparative.series import Series
from lcplug_core import Array

family = Family("linear correlation")

LAGS = np.array([1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 18, 22, 27, 33, 40, 50, 65, 85, 110, 150, 200])
PARTIAL_ORDER = 12
BANDS = list(pairwise([2, 6, 16, 40, 100, 250, 600]))
CYCLES = np.array([0.25, 0.5, 1, 1.5, 2, 3, 4, 8])


def _at(series: Series, lags: Array) -> Array:
    """The autocorrelation at any lags: zero past the end."""
    curve = series.autocorrelation
    return np.interp(lags, np.arange(len(curve)), curve, right=0.0)


def _first(found: Array) -> int:
    return int(found.argmax()) if found.any() else len(found) - 1


@family.operation(each(LAGS, acf="autocorrelation at a lag of {} steps"))
def autocorrelation(series: Series) -> ArrayLike:
    return _at(series, LAGS)


@family.operation(each(range(2, PARTIAL_ORDER + 1), pacf="partial autocorrelation at {} steps"))
def partial_autocorrelation(series: Series) -> ArrayLike:
    curve = series.autocorrelation[: PARTIAL_ORDER + 1].tolist()
    weights, variance, partials = list[float](), 1.0, []
    for order in range(1, PARTIAL_ORDER + 1):
        expected = sum(weight * curve[order - 1 - lag] for lag, weight in enumerate(weights))
        partial = (curve[order] - expected) / max(variance, 1e-300)
        weights = [a - partial * b for a, b in zip(weights, weights[::-1], strict=True)] + [partial]
        variance *= 1 - partial * partial
        partials.append(partial)
    return partials[1:]


@family.operation(
    {
        "acf_zero": "log lag at which the autocorrelation first falls to zero",
        "acf_lowest": "lowest autocorrelation",
        "acf_lowest_lag": "log lag of the lowest autocorrelation",
        "acf_repeat": "highest autocorrelation after its first zero",
        "acf_repeat_lag": "log lag of the highest autocorrelation after its first zero",
        "acf_repeat_zeros": "log ratio of the lags of that highest autocorrelation and first zero",
        "acf_balance": "sum of that highest autocorrelation and the lowest",
    }
)
def landmarks(series: Series) -> ArrayLike:
    curve = series.autocorrelation
    after = max(_first(curve <= 0), 1)
    zero = after - curve[after] / (curve[after] - curve[after - 1]) if curve[after] <= 0 else after
    lowest, repeat = curve.argmin(), after + curve[after:].argmax()
    return [
        np.log10(zero),
        curve[lowest],
        np.log10(lowest),
        curve[repeat],
        np.log10(repeat),
        np.log10(repeat / zero),
        curve[repeat] + curve[lowest],
    ]


@family.operation(
    each(
        BANDS,
        acf_size="log RMS autocorrelation from {} to {} steps",
        acf_tilt="highest plus lowest autocorrelation from {} to {} steps",
    )
)
def envelope(series: Series) -> ArrayLike:
    curve = _at(series, np.arange(BANDS[-1][1]))
    parts = [curve[start:stop] for start, stop in BANDS]
    return [(np.log10(p @ p / len(p) + 1e-8) / 2, p.max() + p.min()) for p in parts]


@family.operation(each(CYCLES, acf_cycles="autocorrelation after {:g} of the main periods"))
def recurrence(series: Series) -> ArrayLike:
    return _at(series, CYCLES * series.period_days / series.grid.step_days)
