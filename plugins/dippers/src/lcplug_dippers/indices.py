"""Cody's indices of asymmetry and of quasi-periodicity, and the classes that they make."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.ndimage import uniform_filter1d

from lcplug_core import Array, LightCurve, once_per_curve
from lcplug_core.numerics.fold import fold
from lcplug_dippers.periodogram import LEAST_CYCLES, periodogram
from lcplug_dippers.series import half_hourly

# Fine enough to follow an eclipse, so that binaries come out periodic.
PHASE_BINS = 192
BOXCAR_BINS = 3
PEAKS_TRIED = 3
# Narrow dips peak at harmonics, but a multiple of any period folds a little better.
MULTIPLES = (2, 3, 4)
MULTIPLE_GAIN = 0.1
# A star with more of its variance in white noise is not called variable.
MOST_NOISE = 0.75


@dataclass(frozen=True)
class Cody:
    meanings: ClassVar = {"Q": "share of the star's variance that a fold leaves: 0 is periodic"}

    def extract(self, curve: LightCurve) -> dict[str, float]:
        return {"Q": quasi_periodicity(curve)[0]}


def asymmetry(ordered: Array) -> float:
    """M, from sorted magnitudes: positive for a star that dips."""
    tenth = max(len(ordered) // 10, 1)
    middle = (ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2
    return float(((ordered[:tenth].mean() + ordered[-tenth:].mean()) / 2 - middle) / ordered.std())


@once_per_curve
def quasi_periodicity(curve: LightCurve) -> tuple[float, float]:
    """Q, and the period that gives it: the best of the highest peaks, or a multiple of that."""
    series, spectrum = half_hourly(curve), periodogram(curve)
    periods, noise = spectrum.recurring_periods(PEAKS_TRIED), spectrum.noise_share
    if not periods or noise > MOST_NOISE:
        return math.nan, math.nan
    centred = (series.mag - series.mag.mean()) / series.mag.std()

    def q_at(period: float) -> tuple[float, float]:
        return max(1 - _explained_by_fold(series.time, centred, period) / (1 - noise), 0), period

    best = first = min(map(q_at, periods))
    for multiple in MULTIPLES:
        if multiple * first[1] * LEAST_CYCLES <= series.grid.span_days:
            longer = q_at(multiple * first[1])
            best = longer if longer[0] < best[0] - MULTIPLE_GAIN else best
    return best


def _explained_by_fold(time: Array, centred: Array, period: float) -> float:
    sums, counts = fold(time, centred, period, PHASE_BINS)
    totals, numbers = (uniform_filter1d(row, BOXCAR_BINS, mode="wrap") for row in (sums, counts))
    profile = totals / np.maximum(numbers, 1 / BOXCAR_BINS)
    return float((2 * profile @ sums - profile**2 @ counts) / len(centred))
