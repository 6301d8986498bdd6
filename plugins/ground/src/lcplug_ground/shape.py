"""Features of the dominant cycle: its harmonics, and the shape of its fold."""

import cmath
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from lcplug_core import Array
from lcplug_ground.cycle import Cycle
from lcplug_ground.finding import CycleFeatures
from lcplug_ground.fits import PROFILE_POINTS
from lcplug_ground.fourier import evaluate
from lcplug_ground.points import TINY

HARMONICS = (2, 3, 4)
FOLD_PHASES = 12
DEPTHS = (25, 50, 75)


@dataclass(frozen=True)
class FourierTerms(CycleFeatures):
    meanings: ClassVar = {
        "log_cycle_days": "log10 of the shortest period that nearly repeats",
        "log_first_harmonic": "log10 of the first harmonic's semi-amplitude in magnitudes",
        **{
            name: meaning
            for h in HARMONICS
            for name, meaning in {
                f"ratio_{h}": f"amplitude of harmonic {h} over that of the first",
                f"phase_{h}": f"cosine phase of harmonic {h} less {h} times the first's",
                f"dip_{h}": f"the part of harmonic {h} that sharpens the minimum",
                f"saw_{h}": f"the part of harmonic {h} that makes rise and fall differ",
            }.items()
        },
        "high_harmonics": "share of the power above the third harmonic",
    }

    def measure(self, cycle: Cycle, unit: float) -> Iterable[float]:
        terms = cycle.fit(cycle.frequency, max(cycle.order, HARMONICS[-1])).terms
        first, turn = abs(terms[1]) + TINY, cmath.exp(-1j * cmath.phase(terms[1]))
        values = [-math.log10(cycle.frequency), math.log10(first * unit)]
        for harmonic in HARMONICS:
            ratio = terms[harmonic] * turn**harmonic / first
            # Binaries have phase zero, so the cut lies elsewhere.
            values += [abs(ratio), (cmath.phase(ratio) + 1) % math.tau - 1, ratio.real, ratio.imag]
        power = np.abs(terms[1:]) ** 2
        values.append(power[3:].sum() / (power.sum() + TINY))
        return values


@dataclass(frozen=True)
class FoldedShape(CycleFeatures):
    meanings: ClassVar = {
        "log_amplitude": "log10 of the fitted cycle's full amplitude in magnitudes",
        "rise_share": "share of the cycle from minimum light to maximum",
        "steepness": "log10 of the steepest rise over the steepest fall",
        "fold_skew": "skewness of the fitted cycle: positive for dips",
        **{f"width_{d}": f"share of the cycle that is below {d}% of the depth" for d in DEPTHS},
        "second_dip": "depth of a dip half a cycle from the minimum, over the amplitude",
        **{
            f"fold_{n}": f"the fitted cycle over its amplitude, {n}/{FOLD_PHASES} after the first "
            "harmonic's minimum light"
            for n in range(FOLD_PHASES)
        },
        "alternation": "log odds that alternate cycles differ, compressed by asinh",
        "odd_share": "amplitude of the difference between alternate cycles, over that of the mean",
        "unequal_minima": "difference between alternate minima, over the amplitude",
        "unequal_maxima": "difference between alternate maxima, over the amplitude",
        "dip_contrast": "the faintest twentieth of the fold over the scatter of its bright half",
    }

    def measure(self, cycle: Cycle, unit: float) -> Iterable[float]:
        profile = _from_minimum(cycle.single.profile)
        amplitude = float(np.ptp(profile)) + TINY
        depth, slope = (profile - profile.min()) / amplitude, np.diff(profile)
        centred = depth - depth.mean()
        phases = (
            np.arange(FOLD_PHASES) / FOLD_PHASES - cmath.phase(cycle.single.terms[1]) / math.tau
        )
        power = np.abs(cycle.double.terms[1:]) ** 2
        return (
            math.log10(amplitude * unit),
            profile.argmin() / PROFILE_POINTS,
            math.log10((abs(slope.min()) + TINY) / (abs(slope.max()) + TINY)),
            (centred**2 @ centred) * math.sqrt(PROFILE_POINTS) / (centred @ centred + TINY) ** 1.5,
            *(np.count_nonzero(depth > share / 100) / PROFILE_POINTS for share in DEPTHS),
            _second_dip(cycle) / amplitude,
            *(evaluate(cycle.single.terms, phases) - cycle.single.terms[0].real) / amplitude,
            math.asinh(cycle.alternation),
            math.sqrt(power[::2].sum() / (power[1::2].sum() + TINY)),
            *_unequal_extremes(cycle) / amplitude,
            _dip_contrast(cycle),
        )


def _from_minimum(profile: Array) -> Array:
    faintest = profile.argmax()
    return np.concatenate([profile[faintest:], profile[:faintest]])


def _second_dip(cycle: Cycle) -> float:
    """How much fainter the fold is opposite its minimum than near the quarters, in magnitudes."""
    bins = _from_minimum(cycle.single.profile).reshape(32, -1).mean(axis=1)
    return float(bins[15:17].mean() - (bins[8:12] + bins[20:24]).mean() / 2)


def _unequal_extremes(cycle: Cycle) -> Array:
    profile = cycle.single.profile
    phases = np.array([profile.argmax(), profile.argmin()]) / PROFILE_POINTS / 2
    levels = evaluate(cycle.double.terms, np.append(phases, phases + 0.5))
    return np.abs(levels[:2] - levels[2:])


def _dip_contrast(cycle: Cycle) -> float:
    by_model = cycle.mag[np.argsort(cycle.single.model)]
    bright, faint = by_model[: len(by_model) // 2], by_model[-(len(by_model) // 20 + 1) :]
    return math.asinh((faint.mean() - bright.mean()) / (bright.std() + TINY))
