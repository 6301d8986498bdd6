"""A curve's dominant cycle, found once and shared by the extractors."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lcplug_core import Array, LightCurve, once_per_curve
from lcplug_ground.fits import HIGHEST_ORDER, Fit, climb, log_odds
from lcplug_ground.points import Points, points_of, tamed
from lcplug_ground.search import FASTEST_PER_DAY, Candidates, Spectrum, sampling_peaks, search

# A cycle slower than this may be a drift that hides a faster one.
DRIFT_PER_DAY = 1 / 60
HIDDEN_PER_DAY = 1 / 12
# Log odds from which a period is believed. Noise reaches them in under one search in a hundred.
BELIEVED_ODDS = 3.0
SAME_PERIOD = 0.01
# Once the frequency is known, a fit may follow the points more closely than in the search.
SHAPE_FREEDOM = 6.0


@dataclass(frozen=True, eq=False)
class Cycle:
    """The shortest cycle that nearly repeats: half the orbit of a binary with two like eclipses.

    `rivals` holds the frequency and log odds of other solutions, best first. `contrast` is the
    spectrum's height at the cycle over its mean nearby.
    """

    points: Points
    frequency: float
    order: int
    odds: float
    rivals: tuple[tuple[float, float], ...]
    contrast: float

    @cached_property
    def mag(self) -> Array:
        return tamed(self.points.mag)

    @cached_property
    def single(self) -> Fit:
        return self.fit(self.frequency, max(self.order, 2))

    @cached_property
    def double(self) -> Fit:
        """The fit at twice the period, where alternate cycles may differ."""
        return self.fit(self.frequency / 2, 2 * max(self.order, 2))

    @cached_property
    def alternation(self) -> float:
        """The log odds that alternate cycles differ."""
        orders = np.array([self.order, 2 * self.order]) + 1
        odds = log_odds(self.points, self.mag, self.frequency / np.array([1, 2]), orders)[0]
        return float(odds[1] - odds[0])

    @cached_property
    def residuals(self) -> Array:
        fit = self.double if self.alternation > 0 else self.single
        return self.points.centred(tamed(self.points.mag - fit.model))

    @cached_property
    def suspicion(self) -> tuple[float, float]:
        """The window's power at the cycle, and how like a nightly echo of slow changes it is."""
        own, echo = sampling_peaks(self.points, np.array([self.frequency]))
        return float(own[0]), float(echo[0])

    def fit(self, frequency: float, order: int) -> Fit:
        return Fit.of(self.points, self.points.mag, frequency, order, SHAPE_FREEDOM)


@once_per_curve
def cycle_of(curve: LightCurve) -> Cycle:
    points = points_of(curve)
    cycle = _dominant(points)
    if cycle.frequency < DRIFT_PER_DAY or cycle.suspicion[1] > 0.5:
        hidden = _dominant(replace(points, mag=points.mag - cycle.single.model))
        plain = hidden.frequency > HIDDEN_PER_DAY and max(hidden.suspicion) < 0.2
        if plain and hidden.odds > max(2 * BELIEVED_ODDS, cycle.odds / 4):
            return hidden
    return cycle


def _dominant(points: Points) -> Cycle:
    spectrum = Spectrum.of(points, tamed(points.mag), FASTEST_PER_DAY)
    points, found = search(points, spectrum)
    leader = found.fit(points)
    points = points.judged_by(leader.model)
    mag, frequency = tamed(points.mag), found.frequency[:1]
    for _ in range(2):
        frequency = climb(points, mag, frequency, found.order[:1])
    frequency = np.maximum(frequency * leader.repeats, 0.5 / points.span_days)
    allowed = min(found.order[0] // leader.repeats + 3, HIGHEST_ORDER)
    order = log_odds(points, mag, frequency, np.array([allowed]))[1]
    best = float(frequency[0])
    reach = max(0.3 * min(best, 1), 8 / points.span_days)
    contrast = spectrum.between(best, best)[0] / spectrum.between(best - reach, best + reach).mean()
    rivals = _rivals(points, found, best)
    return Cycle(points, best, int(order[0]), float(found.odds[0]), rivals, float(contrast))


def _rivals(points: Points, found: Candidates, best: float) -> tuple[tuple[float, float], ...]:
    """The candidates that are no multiple or fraction of the best."""
    rivals = []
    for rank, (frequency, odds) in enumerate(zip(found.frequency, found.odds, strict=True)):
        if not any(_alike(frequency, best * k / n) for k in (1, 2, 3) for n in range(1, 7)):
            rivals.append((float(frequency * found.fit(points, rank).repeats), float(odds)))
    return tuple(rival for rival in rivals if not _alike(rival[0], best))


def _alike(one: float, other: float) -> bool:
    return math.isclose(one, other, rel_tol=SAME_PERIOD)
