"""A curve's dominant cycle, found once and shared by the extractors."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lcplug_core import Array, LightCurve, once_per_curve
from lcplug_ground.fits import HIGHEST_ORDER, Fit, climb, log_odds
from lcplug_ground.memory import memory
from lcplug_ground.narrow import faint_points, narrow_search
from lcplug_ground.points import Points, points_of, tamed
from lcplug_ground.search import (
    FASTEST_PER_DAY,
    SIDEREAL_PER_DAY,
    Candidates,
    Spectrum,
    sampling_peaks,
    search,
)

ECHO_REACH_PER_DAY = 0.04
SLOW_PER_DAY = 0.1
# A cycle slower than this may be a drift that hides a faster one.
DRIFT_PER_DAY = 1 / 60
HIDDEN_PER_DAY = 1 / 12
# Log odds from which a period is believed. Noise reaches them in under one search in a hundred.
BELIEVED_ODDS = 3.0
# Above these, a search for narrow eclipses could not do better.
CERTAIN_ODDS = 40.0
NARROWEST_ORDER = 24
SAME_PERIOD = 0.01
RELATED_RATIOS = np.array([1, 2, 3, 4, 1 / 2, 1 / 3, 1 / 4, 1 / 5, 2 / 3, 3 / 2])
# Once the frequency is known, a fit may follow the points more closely than in the search.
SHAPE_FREEDOM = 6.0


@dataclass(frozen=True, eq=False)
class Cycle:
    """The shortest cycle that nearly repeats: half the orbit of a binary with two like eclipses.

    `mag` is what was searched. `rival` is the frequency and log odds of the next best solution.
    `contrast` is the spectrum's height at the cycle over its mean nearby.
    """

    points: Points
    mag: Array
    frequency: float
    order: int
    odds: float
    rival: tuple[float, float] | None
    contrast: float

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

    @cached_property
    def wanders(self) -> bool:
        """Whether earlier nights foretell a point about as well as the cycle does."""
        points, mag = self.points, self.points.centred(self.mag)
        fitted = math.sqrt(max(1 - points.mean(self.residuals**2) / points.mean(mag**2), 0))
        return max(memory(points, mag, days) for days in (3, 20)) > 0.95 * fitted

    def fit(self, frequency: float, order: int) -> Fit:
        return Fit.of(self.points, self.points.mag, frequency, order, SHAPE_FREEDOM)


@once_per_curve
def cycle_of(curve: LightCurve) -> Cycle:
    points = points_of(curve)
    cycle = _dominant(points)
    if _is_echo(cycle):
        cycle = _dominant(points, SLOW_PER_DAY)
    if cycle.frequency < DRIFT_PER_DAY or cycle.suspicion[1] > 0.5:
        hidden = _dominant(replace(points, mag=points.mag - cycle.single.model))
        plain = hidden.frequency > HIDDEN_PER_DAY and max(hidden.suspicion) < 0.2
        if plain and not _is_echo(hidden) and hidden.odds > max(2 * BELIEVED_ODDS, cycle.odds / 4):
            cycle = hidden
    if cycle.odds < CERTAIN_ODDS and (faint := faint_points(points)) is not None:
        eclipses = _narrow(points, narrow_search(points, faint), cycle.contrast)
        if eclipses.odds > max(BELIEVED_ODDS, cycle.odds):
            return eclipses
    return cycle


def _is_echo(cycle: Cycle) -> bool:
    """Whether slow changes explain a cycle near a whole number a day about as well.

    The search cannot tell: it allows a slow cycle only a few harmonics, and a fast one many.
    """
    slow = np.abs(cycle.frequency - round(cycle.frequency) * np.array([1, SIDEREAL_PER_DAY]))
    if cycle.frequency < 0.5 or slow.min() > ECHO_REACH_PER_DAY:
        return False
    if cycle.wanders:
        return True
    points, trials = cycle.points, np.append(cycle.frequency, slow)
    odds = log_odds(points, points.centred(cycle.mag), trials, np.full(3, cycle.order + 2))[0]
    return bool(odds[1:].max() > 0.8 * odds[0] - BELIEVED_ODDS)


def _narrow(points: Points, found: Candidates, contrast: float) -> Cycle:
    best, order = float(found.frequency[0]), min(int(found.order[0]), NARROWEST_ORDER)
    rival = _unrelated(zip(found.frequency, found.odds, strict=True), best)
    return Cycle(points, points.mag, best, order, float(found.odds[0]), rival, contrast)


def _dominant(points: Points, fastest_per_day: float = FASTEST_PER_DAY) -> Cycle:
    spectrum = Spectrum.of(points, tamed(points.mag), fastest_per_day)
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
    shortest = (f * found.fit(points, rank).repeats for rank, f in enumerate(found.frequency))
    rival = _unrelated(zip(shortest, found.odds, strict=True), best)
    return Cycle(points, mag, best, int(order[0]), float(found.odds[0]), rival, float(contrast))


def _unrelated(solutions: Iterable[tuple[float, float]], best: float) -> tuple[float, float] | None:
    """The first frequency, with its log odds, that is no multiple or fraction of the best."""
    for frequency, odds in solutions:
        if np.abs(frequency / best / RELATED_RATIOS - 1).min() > SAME_PERIOD:
            return float(frequency), float(odds)
    return None
