"""A curve's dominant cycle, and the fits that describe it."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lcplug_core import Array
from lcplug_ground.fits import Fit, log_odds
from lcplug_ground.memory import memory
from lcplug_ground.points import Points, tamed
from lcplug_ground.search import sampling_peaks

# Log odds from which a period is believed. Noise reaches them in under one search in a hundred.
BELIEVED_ODDS = 3.0
# Once the frequency is known, a fit may follow the points more closely than in the search.
SHAPE_FREEDOM = 6.0


@dataclass(frozen=True, eq=False)
class Cycle:
    """The shortest cycle that nearly repeats: half the orbit of a binary with two like eclipses.

    `mag` is what was searched. `rival` is the frequency and log odds of the next best solution.
    `contrast` is the spectrum's height at the cycle over its mean nearby. `template_odds` are
    those of an RR Lyrae star's shape, where that was tried. `is_orbit` says that the cycle is
    known to hold two eclipses.
    """

    points: Points
    mag: Array
    frequency: float
    order: int
    odds: float
    rival: tuple[float, float] | None
    contrast: float
    template_odds: float = math.nan
    is_orbit: bool = False

    @cached_property
    def single(self) -> Fit:
        return self.fit(self.frequency, max(self.order, 2))

    @cached_property
    def double(self) -> Fit:
        """The fit at twice the period, where alternate cycles may differ."""
        return self.fit(self.frequency / 2, 2 * max(self.order, 2))

    @property
    def amplitude(self) -> float:
        return float(np.ptp(self.single.model))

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
