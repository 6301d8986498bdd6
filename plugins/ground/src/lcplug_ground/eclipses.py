"""The cycle's minimum as an eclipse: is there a second one, or are these two in turn?"""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from lcplug_core import Array, LightCurve, once_per_curve
from lcplug_ground.cycle import Cycle, cycle_of

HALF_WIDTHS = np.geomspace(0.008, 0.3, 12)
SHIFTS = np.array([[-0.4], [-0.2], [0], [0.2], [0.4]])
SURE_SIGMAS = 5.0
TINY = 1e-12


@dataclass(frozen=True)
class Eclipse:
    """`depth` is in magnitudes and `half_width` in cycles. The rest are in standard errors.

    `second` is a dip half a cycle later and `eccentric` the best one anywhere else. `odd` is the
    difference between alternate eclipses. Outside them, `tides` is a wave with two maxima in the
    cycle and `swell` one with a single maximum, which is what tides are if the orbit is two cycles.
    """

    depth: float
    half_width: float
    second: float
    eccentric: float
    odd: float
    tides: float
    swell: float

    @property
    def odds_of_two_cycles(self) -> float:
        """Log odds that the orbit holds two of these eclipses. Twins dim by 0.75 mag at most.

        The weights are a logistic fit to Catalina's detached binaries, rounded.
        """
        if self.eccentric > max(SURE_SIGMAS, self.odd):
            return -self.eccentric
        if self.odd > SURE_SIGMAS:
            return self.odd
        second, tides, swell = np.arcsinh([self.second, self.tides, self.swell])
        shape = 0.7 * swell - 1.3 * tides - 1.6 * second
        return float(1.7 + 0.4 * self.odd - self.depth + shape)


@dataclass(frozen=True)
class EclipseShape:
    meanings: ClassVar = {
        "eclipse_share": "depth of the minimum as an eclipse, over the cycle's amplitude",
        "log_eclipse_width": "log10 of its half-width in cycles",
        "second_eclipse": "significance of a dip half a cycle later, compressed by asinh",
        "odd_eclipses": "significance of the difference between alternate eclipses, the same way",
        "eclipse_tides": "significance of a wave with two maxima between eclipses, the same way",
        "eclipse_swell": "significance of a wave with one maximum between them, the same way",
    }

    def extract(self, curve: LightCurve) -> dict[str, float]:
        found = eclipse_of(curve)
        values = (
            found.depth / (np.ptp(cycle_of(curve).single.profile) + TINY),
            math.log10(found.half_width),
            *np.arcsinh([found.second, found.odd, found.tides, found.swell]),
        )
        return dict(zip(self.meanings, values, strict=True))


@once_per_curve
def eclipse_of(curve: LightCurve) -> Eclipse:
    cycle = cycle_of(curve)
    cycles = cycle.points.time * cycle.frequency
    cycles -= cycles[cycle.single.model.argmax()]
    for _ in range(2):
        by_width = _matches(cycle, cycle.mag, _dip(cycles, HALF_WIDTHS[:, None]))
        half_width = HALF_WIDTHS[by_width.argmax()]
        by_shift = _matches(cycle, cycle.mag, _dip(cycles - SHIFTS * half_width, half_width))
        cycles -= SHIFTS[by_shift.argmax()] * half_width
    first, wave = _dip(cycles, half_width), np.cos(math.tau * cycles)
    design = np.array(
        [
            np.ones(len(cycles)),
            first,
            _dip(cycles - 0.5, half_width),
            first * (np.rint(cycles) % 2 - 0.5),
            2 * wave**2 - 1,
            wave,
        ]
    )
    weighted = design * cycle.points.weight
    inverse = np.linalg.inv(weighted @ design.T + 0.05 * np.eye(len(design)))
    terms = inverse @ (weighted @ cycle.points.mag)
    residuals = cycle.points.mag - terms @ design
    noise = math.sqrt(cycle.points.mean(residuals**2)) + TINY
    second, odd, tides, swell = (terms / np.sqrt(inverse.diagonal()))[2:] / noise
    places = np.linspace(0.15, 0.85, 29)[:, None]
    eccentric = _matches(cycle, residuals, _dip(cycles - places, half_width)).max() / noise
    return Eclipse(terms[1], half_width, second, eccentric, abs(odd), tides, swell)


def _dip(cycles: Array, half_width: Array | float) -> Array:
    return np.maximum(1 - ((cycles - np.rint(cycles)) / (1.6 * half_width)) ** 2, 0) ** 2


def _matches(cycle: Cycle, values: Array, dips: Array) -> Array:
    """How far each row of `dips` shows in the values: its depth over its error at unit noise."""
    weight = cycle.points.weight
    dips = dips - (dips @ weight)[:, None] / cycle.points.independent
    return dips @ (weight * values) / np.sqrt(dips**2 @ weight + 0.05)
