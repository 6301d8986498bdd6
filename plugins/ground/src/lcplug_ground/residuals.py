"""What the dominant cycle leaves: a second mode, a modulation, or mere noise."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from lcplug_core import Array, once_per_curve
from lcplug_core.numerics.robust import median, robust_sigma
from lcplug_ground.cycle import BELIEVED_ODDS, Cycle
from lcplug_ground.finding import CycleFeatures
from lcplug_ground.fits import Fit, climb
from lcplug_ground.fourier import evaluate
from lcplug_ground.memory import memory
from lcplug_ground.points import TINY, Points
from lcplug_ground.search import FASTEST_PER_DAY, Spectrum, ranked, sampling_peaks

PEAKS = 8
# First overtone to fundamental, as a ratio of periods in double-mode RR Lyrae.
RRD_RATIOS = (0.740, 0.749)
SLOWEST_PAIR_PER_DAY = 1 / 15
MODULATION_PER_DAY = (1 / 1000, 1 / 8)


@dataclass(frozen=True)
class SecondMode:
    """The strongest sinusoid in the residuals, and the log odds of one at the RRd period ratio.

    `period_days` is NaN unless it is believed, and is no modulation, harmonic or drift.
    """

    frequency: float
    semi_amplitude: float
    odds: float
    rrd_odds: float
    period_days: float


@once_per_curve
def second_mode(cycle: Cycle) -> SecondMode:
    points, residuals, first = cycle.points, cycle.residuals, cycle.frequency
    spectrum = Spectrum.of(points, residuals, min(2.2 * first + 0.1, FASTEST_PER_DAY))
    low, high = RRD_RATIOS
    zones = (first * low, first * high), (first / high, first / low)
    powers = [spectrum.between(*zone) for zone in zones]
    tops = np.array([z[0] + p.argmax() * spectrum.step for z, p in zip(zones, powers, strict=True)])
    free = spectrum.peaks(PEAKS)
    found = ranked(points, residuals, free, np.ones(len(free), int))
    paired = ranked(points, residuals, tops, np.ones(2, int))
    # Far fewer frequencies lie at that ratio, and stars favour them, so less evidence will do.
    rrd_odds = float(paired.odds[0]) + math.log(0.1 / (high - low))
    frequency, odds = found.frequency[:1], float(found.odds[0])
    if rrd_odds > odds:
        frequency, odds = paired.frequency[:1], rrd_odds
    best = max(float(climb(points, residuals, frequency, np.ones(1, int))[0]), spectrum.step)
    ratio = best / first
    # A giant wanders so much that a second peak in its spectrum means little.
    distinct = (
        first > SLOWEST_PAIR_PER_DAY and 0.3 < ratio < 3 and abs(2 * ratio - round(2 * ratio)) > 0.1
    )
    believed = odds > BELIEVED_ODDS and max(np.hstack(sampling_peaks(points, frequency))) < 0.4
    size = abs(Fit.of(points, residuals, best, 1).terms[1])
    return SecondMode(best, size, odds, rrd_odds, 1 / best if distinct and believed else math.nan)


@dataclass(frozen=True)
class Residuals(CycleFeatures):
    meanings: ClassVar = {
        "log_residual": "log10 of the scatter about the cycle, in magnitudes",
        "log_residual_to_errors": "log10 of the scatter about the cycle over the median error",
        "log_residual_to_cycle": "log10 of the scatter about the cycle over the cycle's own",
        "residual_tails": "the residuals' standard deviation over their robust scatter",
        "residual_visit_agreement": "correlation of successive residuals under 36 minutes apart",
        "log_shared_residual": "log10 of a visit's shared residual over the cycle's scatter",
        "residual_memory_12d": "correlation of a residual with other nights within about 12 days",
        "residual_memory_100d": "correlation of a residual with other nights within 100 days",
        "unsteady_maximum": "log10 of the scatter near maximum light over that elsewhere",
        "unsteady_rise": "log10 of the scatter on the steep rise over that elsewhere",
        "unsteady_minimum": "log10 of the scatter near minimum light over that elsewhere",
        "amplitude_modulation": "strength of a slow period in the cycle's amplitude",
        "phase_modulation": "strength of a slow period in the cycle's timing",
        "modulation": "strength of one slow period in both, as in the Blazhko effect",
        "second_odds": "log odds of a second period, compressed by asinh",
        "second_amplitude": "a second period's semi-amplitude over the scatter of the cycle",
        "log_second_ratio": "log10 of the second period over the first",
        "second_period_days": "the second period, where it is believed to be another mode",
        "rrd_odds": "log odds, by asinh, of a second period as in double-mode RR Lyrae",
    }

    def measure(self, cycle: Cycle, unit: float) -> Iterable[float]:
        second = second_mode(cycle)
        points, residuals = cycle.points, cycle.residuals
        scatter, swing = math.sqrt(points.mean(residuals**2)) + TINY, _swing(cycle)
        level, slope = points.centred(cycle.single.model), _slope(cycle)
        agreement = points.visit_correlation(residuals)
        return (
            math.log10(scatter * unit),
            math.nan if points.error is None else math.log10(scatter / median(points.error)),
            math.log10(scatter / swing),
            float(residuals.std()) / (robust_sigma(residuals) + TINY),
            agreement,
            math.log10(scatter * math.sqrt(np.maximum(agreement, 0.01)) / swing),
            memory(points, residuals, 12),
            memory(points, residuals, 100),
            *(_unsteadiness(residuals, key) for key in (level, slope, -level)),
            *_modulation(points, residuals, level, slope),
            math.asinh(second.odds),
            second.semi_amplitude / swing,
            math.log10(cycle.frequency / second.frequency),
            second.period_days,
            math.asinh(second.rrd_odds),
        )


def _swing(cycle: Cycle) -> float:
    return float(cycle.single.profile.std()) + TINY


def _slope(cycle: Cycle) -> Array:
    terms = cycle.single.terms
    return evaluate(terms * 1j * np.arange(len(terms)), cycle.points.time * cycle.frequency)


def _unsteadiness(residuals: Array, key: Array) -> float:
    """Log10 of the scatter of the fifth of the points that is lowest in `key`, over the rest's."""
    sizes, fifth = np.abs(residuals)[np.argsort(key)], len(key) // 5
    return math.log10((sizes[:fifth].mean() + TINY) / (sizes[fifth:].mean() + TINY))


def _modulation(points: Points, residuals: Array, level: Array, slope: Array) -> list[float]:
    """A change of amplitude leaves residuals like the cycle; one of timing, like its slope."""
    amplitude, timing = (
        Spectrum.of(points, residuals * key, MODULATION_PER_DAY[1]).between(*MODULATION_PER_DAY)
        for key in (level, slope)
    )
    heights = (amplitude.max(), timing.max(), (amplitude + timing).max() / 2)
    return [math.asinh(height * points.independent / 2) for height in heights]
