"""The cycle's minimum as an eclipse: is there a second one, or are these two in turn?"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lcplug_core import Array, once_per_curve
from lcplug_core.numerics.jit import kernel
from lcplug_core.numerics.robust import median
from lcplug_ground.cycle import Cycle
from lcplug_ground.finding import CycleFeatures
from lcplug_ground.points import TINY

HALF_WIDTHS = np.geomspace(0.003, 0.3, 14)
SHIFTS = np.array([-0.4, -0.2, 0, 0.2, 0.4])
ECCENTRIC_PHASES = np.linspace(0.15, 0.85, 29)
# Holds a term at zero where no point lies under it.
STIFFNESS = 0.05
SURE_SIGMAS = 5.0
NARROW_HALF_WIDTH = 0.06


@dataclass(frozen=True)
class Eclipse:
    """`depth` is in magnitudes, `centre` and `half_width` in cycles, the rest in standard errors.

    `second` is a dip half a cycle later and `eccentric` the best one anywhere else. `odd` is the
    difference between alternate eclipses. Outside them, `tides` is a wave with two maxima in the
    cycle and `swell` one with a single maximum, which is what tides are if the orbit is two cycles.
    """

    depth: float
    centre: float
    half_width: float
    second: float
    eccentric: float
    odd: float
    tides: float
    swell: float

    def odds_of_two_cycles(self, second_harmonic_ratio: float) -> float:
        """Log odds that the orbit holds two of these eclipses. Twins dim by 0.75 mag at most.

        The weights follow logistic fits to Catalina's detached binaries.
        """
        if self.eccentric > max(SURE_SIGMAS, self.odd):
            return -self.eccentric
        if self.odd > SURE_SIGMAS:
            return self.odd
        if self.second > SURE_SIGMAS and self.half_width < NARROW_HALF_WIDTH:
            return -self.second
        second, tides, swell = np.arcsinh([self.second, self.tides, self.swell])
        shape = 0.42 * swell - 0.78 * tides - 0.96 * second - 2.5 * math.log(second_harmonic_ratio)
        return float(1 + 0.24 * self.odd - 0.6 * self.depth + shape)


@dataclass(frozen=True)
class EclipseShape(CycleFeatures):
    meanings: ClassVar = {
        "eclipse_share": "depth of the minimum as an eclipse, over the cycle's amplitude",
        "log_eclipse_width": "log10 of the eclipse's half-width in cycles",
        "second_eclipse": "significance of a dip half a cycle later, compressed by asinh",
        "odd_eclipses": "significance, by asinh, of a difference between alternate eclipses",
        "eclipse_tides": "significance, by asinh, of a wave with two maxima between eclipses",
        "eclipse_swell": "significance, by asinh, of a wave with one maximum between eclipses",
    }

    def measure(self, cycle: Cycle, unit: float) -> Iterable[float]:
        found = eclipse_of(cycle)
        return (
            found.depth / (np.ptp(cycle.single.profile) + TINY),
            math.log10(found.half_width),
            *np.arcsinh([found.second, found.odd, found.tides, found.swell]),
        )


@once_per_curve
def eclipse_of(cycle: Cycle) -> Eclipse:
    cycles = cycle.points.time * cycle.frequency
    cycles -= cycles[np.minimum(cycle.single.model, cycle.mag).argmax()]
    weight = cycle.points.weight

    def matches(values: Array, centres: Array | float, half_widths: Array | float) -> Array:
        return _matches(
            cycles, values, weight, *map(np.array, np.broadcast_arrays(centres, half_widths))
        )

    for _ in range(2):
        half_width = HALF_WIDTHS[matches(cycle.mag, 0.0, HALF_WIDTHS).argmax()]
        cycles -= SHIFTS[matches(cycle.mag, SHIFTS * half_width, half_width).argmax()] * half_width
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
    weighted = design * weight
    inverse = np.linalg.inv(weighted @ design.T + STIFFNESS * np.eye(len(design)))
    terms = inverse @ (weighted @ cycle.points.mag)
    residuals = cycle.points.mag - terms @ design
    noise = math.sqrt(cycle.points.mean(residuals**2)) + TINY
    second, odd, tides, swell = (terms / np.sqrt(inverse.diagonal()))[2:] / noise
    eccentric = matches(residuals, ECCENTRIC_PHASES, half_width).max() / noise
    centre = cycle.points.time[0] * cycle.frequency - cycles[0]
    return Eclipse(terms[1], centre, half_width, second, eccentric, abs(odd), tides, swell)


def bottom_mag(cycle: Cycle, cycles: int) -> float:
    """The depth at the middle of the deepest eclipse in so many cycles, which fits round off."""
    eclipse, mag = eclipse_of(cycle), cycle.points.mag
    count, phase = np.divmod(cycle.points.time * cycle.frequency - eclipse.centre + 0.5, 1)
    near, depth = np.abs(phase - 0.5) < 1.6 * eclipse.half_width, 0.0
    for inside in (near & (count % cycles == turn) for turn in range(cycles)):
        # A running median along the fold passes over wild points, and averages the noise.
        points = int(np.count_nonzero(inside))
        if (run := max(points // 10 | 1, 3)) <= points:
            along = sliding_window_view(mag[inside][np.argsort(phase[inside])], run)
            depth = max(depth, np.sort(along, axis=1)[:, run // 2].max() - median(mag))
    return float(depth)


@kernel
def _dip(cycles: Array, half_width: float) -> Array:
    """A bell of unit depth at every whole cycle."""
    heights = np.empty(len(cycles))
    for point in range(len(cycles)):
        offset = (cycles[point] - np.rint(cycles[point])) / (1.6 * half_width)
        heights[point] = max(1 - offset**2, 0.0) ** 2
    return heights


@kernel
def _matches(
    cycles: Array, values: Array, weight: Array, centres: Array, half_widths: Array
) -> Array:
    """How far each dip shows in the values: its depth over its error at unit noise."""
    found = np.empty(len(centres))
    for trial in range(len(centres)):
        dip = _dip(cycles - centres[trial], half_widths[trial])
        total = mean = product = squares = 0.0
        for point in range(len(dip)):
            total += weight[point]
            mean += weight[point] * dip[point]
        for point in range(len(dip)):
            centred = dip[point] - mean / total
            product += weight[point] * centred * values[point]
            squares += weight[point] * centred**2
        found[trial] = product / math.sqrt(squares + STIFFNESS)
    return found
