"""Models of a star's noise. Each can multiply by the inverse of its covariance, which is all that
a fit, a matched filter or an uncertainty needs.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
from scipy.linalg import cho_solve_banded, cholesky_banded

from lcplug_core import Array
from lcplug_core.numerics.jit import kernel
from lcplug_core.numerics.robust import median, robust_sigma

# A multiple of four, for `_convolved`.
ORDER = 24
POINTS_PER_ORDER = 12
# A longer gap is shortened to this many cells, over which the noise forgets enough.
LONGEST_GAP = 5 * ORDER
# Keeps noiseless input from dividing by zero.
LEAST_VARIANCE = 1e-18
RIDGE = 1e-12
NIGHT_GAP_DAYS = 0.3
WILD_SIGMAS = 3.5
LEAST_PAIRS = 15


class Noise(Protocol):
    def weigh(self, values: Array) -> Array:
        """The inverse covariance times a value for each point, or times each row of them."""


def places_of(cell: Array) -> Array:
    """The cells with their long gaps shortened, and a gap before the first."""
    return np.cumsum(np.minimum(np.diff(cell, prepend=cell[0] - LONGEST_GAP), LONGEST_GAP)) + ORDER


@dataclass(frozen=True, eq=False)
class RedNoise:
    """An autoregressive process on an even grid, which stands for spots and granulation too.

    `place` is each point's cell, and `products` a row of the inverse covariance where no cell is
    missing. Gaps are filled with their likeliest values, which is the same as leaving them out.
    """

    place: Array
    products: Array

    @classmethod
    def of(cls, cell: Array, residuals: Array) -> RedNoise:
        place, residuals = places_of(cell), residuals - residuals.mean()
        taps = burg(place, residuals, ORDER)
        unit = cls(place, np.correlate(taps, taps, "full"))
        variance = max(residuals @ unit.weigh(residuals) / len(place), LEAST_VARIANCE)
        scaled = replace(unit, products=unit.products / variance)
        missing, factor = unit._gaps
        vars(scaled)["_gaps"] = missing, factor / math.sqrt(variance)
        return scaled

    def without(self, hidden: Array) -> RedNoise:
        return replace(self, place=self.place[~hidden])

    @cached_property
    def _gaps(self) -> tuple[Array, Array]:
        """The missing cells, and the Cholesky factor of their part of the inverse covariance."""
        is_missing = np.ones(self.place[-1] + 2 * ORDER + 1, bool)
        is_missing[self.place] = is_missing[:ORDER] = is_missing[-ORDER:] = False
        missing = np.flatnonzero(is_missing)
        later = np.minimum(
            np.arange(len(missing)) + np.arange(ORDER + 1)[:, None], len(missing) - 1
        )
        bands = np.append(self.products[ORDER:], 0)[np.minimum(missing[later] - missing, ORDER + 1)]
        bands[0] *= 1 + RIDGE
        return missing, cholesky_banded(bands, lower=True, check_finite=False)

    def filled(self, rows: Array) -> Array:
        """Each row on the whole grid, with the likeliest values in its gaps."""
        missing, factor = self._gaps
        series = np.zeros((len(rows), missing[-1] + ORDER + 1))
        series[:, self.place] = rows
        pulls = _filtered(series, self.products, missing)
        series[:, missing] = -cho_solve_banded((factor, True), pulls.T, check_finite=False).T
        return series

    def weigh(self, values: Array) -> Array:
        series = self.filled(np.atleast_2d(values))
        return _convolved(series, self.products, self.place).reshape(values.shape)

    def surprises(self, residuals: Array) -> Array:
        """How many sigmas each point lies from what its neighbours foretell."""
        return self.weigh(residuals) / math.sqrt(self.products[ORDER])


class WhiteNoise(NamedTuple):
    inverse_variance: Array | float

    def weigh(self, values: Array) -> Array:
        return values * self.inverse_variance


@dataclass(frozen=True, eq=False)
class NightlyNoise:
    """Scatter that follows the error bars, of which the points of a night have a `shared` part."""

    inverse_sigma: Array
    night: Array
    shared: float

    @classmethod
    def of(
        cls, time: Array, band: Array, error: Array | None, residuals: Array, fitted: int
    ) -> NightlyNoise:
        stated, variance = np.ones(len(time)) if error is None else error**2, np.empty(len(time))
        for own in (band == number for number in np.unique(band)):
            own_or_all = own if own.sum() > LEAST_PAIRS else slice(None)
            excess = robust_sigma((residuals / np.sqrt(stated))[own_or_all]) ** 2
            jitter = max(excess - 1, 0) * median(stated[own])
            variance[own] = stated[own] * min(excess, 1) + jitter + LEAST_VARIANCE
        sigmas = residuals / np.sqrt(variance)
        trust = (WILD_SIGMAS / np.maximum(np.abs(sigmas), WILD_SIGMAS)) ** 2
        sigmas *= trust
        scatter = math.sqrt(sigmas @ sigmas / max(len(time) - fitted, 1) + LEAST_VARIANCE)
        together = np.diff(time) < NIGHT_GAP_DAYS
        shared = 0.0
        if together.sum() >= LEAST_PAIRS:
            shared = float((sigmas[1:] * sigmas[:-1])[together].mean() / scatter**2)
        night = np.append(0, np.cumsum(~together))
        return cls(trust / np.sqrt(variance) / scatter, night, min(max(shared, 0), 0.9))

    def weigh(self, values: Array) -> Array:
        scaled, counts = values * self.inverse_sigma, np.bincount(self.night)
        if self.shared:
            sums = np.add.reduceat(scaled, np.cumsum(counts) - counts, axis=-1)
            common = sums * (self.shared / (1 + (counts - 1) * self.shared))
            scaled = (scaled - common[..., self.night]) / (1 - self.shared)
        return scaled * self.inverse_sigma


@dataclass(frozen=True, eq=False)
class WithFreeTerms:
    """Noise, and any amount of each of some `terms`, such as the level of each band."""

    noise: Noise
    terms: Array

    @cached_property
    def _weighed(self) -> tuple[Array, Array]:
        weighed = self.noise.weigh(self.terms)
        return weighed, np.linalg.pinv(self.terms @ weighed.T, 1e-12, hermitian=True)

    def amounts(self, values: Array) -> Array:
        weighed, inverse = self._weighed
        return values @ weighed.T @ inverse

    def weigh(self, values: Array) -> Array:
        return self.noise.weigh(values) - self.amounts(values) @ self._weighed[0]


@kernel
def burg(place: Array, values: Array, order: int) -> Array:
    """The filter that whitens a series, by Burg's method, from the stretches that have no gap.

    Its later taps are zero if the stretches are too short to tell them.
    """
    size = place[-1] + 1
    forward, backward, known = np.zeros(size), np.zeros(size), np.zeros(size)
    for point in range(len(place)):
        forward[place[point]] = backward[place[point]] = values[point]
        known[place[point]] = 1.0
    taps = np.zeros(order + 1)
    taps[0] = 1.0
    for stage in range(1, order + 1):
        product = power = count = 0.0
        later = forward[stage:]
        for cell in range(size - stage):
            known[cell] = both = known[cell] * known[cell + 1]
            product += both * later[cell] * backward[cell]
            power += both * (later[cell] ** 2 + backward[cell] ** 2)
            count += both
        if count < POINTS_PER_ORDER * stage or count < len(place) / 8:
            break
        reflection = -2 * product / (power * (1 + 1e-9) + LEAST_VARIANCE)
        for cell in range(size - stage):
            ahead, behind = later[cell], backward[cell]
            later[cell], backward[cell] = ahead + reflection * behind, behind + reflection * ahead
        for tap in range(stage // 2 + 1):
            first, last = taps[tap], taps[stage - tap]
            taps[tap], taps[stage - tap] = first + reflection * last, last + reflection * first
    return taps


@kernel
def _filtered(series: Array, products: Array, places: Array) -> Array:
    found = np.empty((len(series), len(places)))
    for row in range(len(series)):
        for point in range(len(places)):
            total, start = 0.0, places[point] - ORDER
            for tap in range(2 * ORDER + 1):
                total += products[tap] * series[row, np.uint64(start + tap)]
            found[row, point] = total
    return found


@kernel
def _convolved(series: Array, products: Array, places: Array) -> Array:
    """The same as `_filtered`, but quicker where nearly every cell is wanted."""
    found, whole = np.empty((len(series), len(places))), np.empty(series.shape[1])
    for row in range(len(series)):
        own = series[row]
        for cell in range(ORDER, len(own) - ORDER):
            whole[np.uint64(cell)] = products[ORDER] * own[np.uint64(cell)]
        for lag in range(1, ORDER + 1, 4):
            a, b, c, d = products[ORDER + lag : ORDER + lag + 4]
            for index in range(len(own) - 2 * ORDER):
                early, late = index + ORDER - lag, index + ORDER + lag
                whole[np.uint64(index + ORDER)] += (
                    a * (own[np.uint64(early)] + own[np.uint64(late)])
                    + b * (own[np.uint64(early - 1)] + own[np.uint64(late + 1)])
                    + c * (own[np.uint64(early - 2)] + own[np.uint64(late + 2)])
                    + d * (own[np.uint64(early - 3)] + own[np.uint64(late + 3)])
                )
        for point in range(len(places)):
            found[row, point] = whole[np.uint64(places[point])]
    return found
