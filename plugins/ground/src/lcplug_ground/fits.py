"""Fourier series fitted to a curve's points: one fit, and the ranking of many."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lcplug_core import Array
from lcplug_core.numerics.jit import kernel
from lcplug_ground.fourier import evaluate, evidence, series
from lcplug_ground.points import Points

# The prior variance of a first harmonic, over that of the noise.
FREEDOM = 3.0
HIGHEST_ORDER = 16
PROFILE_POINTS = 256
# A series with this share of its power in every k-th harmonic is a shorter cycle, k times over.
REPEATING_SHARE = 0.7
LONE_SHARE = 0.45


@dataclass(frozen=True, eq=False)
class Fit:
    """`terms[h]` is the complex amplitude of harmonic `h`, in magnitudes."""

    time: Array
    frequency: float
    terms: Array

    @classmethod
    def of(
        cls, points: Points, mag: Array, frequency: float, order: int, freedom: float = FREEDOM
    ) -> Fit:
        terms = series(points.time, mag, points.weight, float(frequency), int(order), freedom)
        return cls(points.time, float(frequency), terms)

    @cached_property
    def model(self) -> Array:
        return evaluate(self.terms, self.time * self.frequency)

    @cached_property
    def profile(self) -> Array:
        """One cycle, evenly sampled from phase zero."""
        return evaluate(self.terms, np.arange(PROFILE_POINTS) / PROFILE_POINTS)

    @cached_property
    def repeats(self) -> int:
        """How often a shorter cycle nearly repeats within this one: twice, for most binaries."""
        power = (np.abs(self.terms[1:]) ** 2).tolist()
        enough = REPEATING_SHARE * sum(power)
        strongest = 1 + power.index(max(power))
        # No one cycle has a high harmonic this strong: the rest is a second mode, or noise.
        if strongest > 2 and max(power) > LONE_SHARE * sum(power):
            return strongest
        return next(k for k in range(len(power), 0, -1) if sum(power[k - 1 :: k]) >= enough)


def log_odds(points: Points, mag: Array, frequency: Array, order: Array) -> tuple[Array, Array]:
    """Each frequency's log odds against a constant star, and its best order up to that given."""
    return evidence(points.time, mag, points.weight, frequency, order, FREEDOM)


def climb(points: Points, mag: Array, frequency: Array, order: Array) -> Array:
    """One step towards the top of each peak, by a parabola through three exact fits."""
    trials, orders = _either_side(frequency, order, 0.2 / points.span_days)
    return _vertices(trials, log_odds(points, mag, trials, orders)[0], points.independent)


@kernel
def _either_side(frequency: Array, order: Array, width: float) -> tuple[Array, Array]:
    trials, orders = np.empty(3 * len(frequency)), np.empty(3 * len(frequency), np.int64)
    for trial in range(len(trials)):
        peak = trial // 3
        trials[trial] = frequency[peak] + (trial % 3 - 1) * width / (1 + order[peak] / 2)
        orders[trial] = order[peak]
    return trials, orders


@kernel
def _vertices(trials: Array, odds: Array, points: float) -> Array:
    found = np.empty(len(trials) // 3)
    for peak in range(len(found)):
        # Near a peak it is the misfit, not its logarithm, that is a parabola.
        left, here = (
            math.exp(-2 * odds[3 * peak] / points),
            math.exp(-2 * odds[3 * peak + 1] / points),
        )
        right, middle = math.exp(-2 * odds[3 * peak + 2] / points), trials[3 * peak + 1]
        steps = (left - right) / (2 * max(left + right - 2 * here, 1e-12))
        found[peak] = middle + (trials[3 * peak + 2] - middle) * min(max(steps, -2.0), 2.0)
    return found
