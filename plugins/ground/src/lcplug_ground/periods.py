"""How sure the cycle is, and the period and amplitude reported once the class is known."""

import math
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from lcplug_core import LightCurve, Summary
from lcplug_core.numerics.robust import median, quantiles
from lcplug_ground.cycle import BELIEVED_ODDS, SLOW_PER_DAY, Cycle, cycle_of
from lcplug_ground.eclipses import eclipse_of
from lcplug_ground.fits import climb, log_odds
from lcplug_ground.points import TINY, amplitude_unit, points_of
from lcplug_ground.residuals import second_mode
from lcplug_ground.search import SIDEREAL_PER_DAY

USUAL_DAYS = {"rrab": (0.41, 1.0), "rrc": (0.21, 0.46), "rrd": (0.25, 0.5)}
LEAST_CYCLES = 2.5
# A rival within these log odds of the best period is named in the note.
CLOSE_ODDS = 7.0
# An alias with a usual period for the class wins if it is within these of an unheard-of one.
UNUSUAL_ODDS = 15.0
# Seasons and nights leave errors of up to this size with the sampling's own periods.
SYSTEMATICS_MAG = 0.4
# The window's power from which a period is suspect, and from which no amplitude can vouch for it.
SUSPECT, ONE_PHASE = 0.4, 0.98
# Spotted stars seldom turn faster than this; tidally stretched binaries often do.
FASTEST_SPIN_DAYS = 0.3
# The middle 96% of normal noise spans this many standard deviations.
NOISE_RANGE = 4.11


@dataclass(frozen=True)
class SparsePeriods:
    """Each parameter lists the classes whose period is found in that way.

    Any other class gets the orbital period if its fold has the shape of a binary's, else its cycle.
    """

    detached: tuple[str, ...] = ("eb_detached",)
    contact: tuple[str, ...] = ("eb_contact",)
    rotation: tuple[str, ...] = ("rotational",)
    alternating: tuple[str, ...] = ("type2_cepheid",)
    pulsation: tuple[str, ...] = (
        *("rrab", "rrc", "rrd", "rr_lyrae", "delta_scuti"),
        *("cepheid", "anomalous_cepheid", "lpv"),
    )
    none: tuple[str, ...] = ("irregular", "non_variable")

    meanings: ClassVar = {
        "cycle_odds": "log odds of the cycle against a constant star, compressed by asinh",
        "cycle_lead": "the cycle's log odds over the best unrelated period, by asinh",
        "cycle_contrast": "log10 of the spectrum at the cycle over its mean nearby",
        "cycle_order": "how many harmonics the points call for",
        "cycle_in_window": "from 0 to 1, how far the sampling itself has this period",
        "cycle_is_echo": "from 0 to 1, how near the cycle is to a nightly alias of slow changes",
    }

    def extract(self, curve: LightCurve) -> dict[str, float]:
        cycle = cycle_of(curve)
        lead = cycle.odds - (cycle.rival[1] if cycle.rival else min(cycle.odds, 0))
        values = math.asinh(cycle.odds), math.asinh(lead), math.log10(cycle.contrast + 1e-3)
        return dict(zip(self.meanings, (*values, cycle.order, *cycle.suspicion), strict=True))

    def summarise(self, curve: LightCurve, label: str) -> Summary:
        cycle = cycle_of(curve)
        way = next((way for way, labels in vars(self).items() if label in labels), "")
        way = way or ("detached" if _looks_binary(cycle) else "pulsation")
        if way == "none":
            return Summary(amplitude_mag=_range_mag(curve))
        if label in USUAL_DAYS:
            cycle = _usual_alias(cycle, *USUAL_DAYS[label])
        cycles, doubt = _cycles_in_period(curve, way)
        amplitude = float(np.ptp((cycle.double if cycles == 2 else cycle.single).model))
        if way == "detached":  # A series rounds off the bottom of a narrow eclipse.
            amplitude = max(amplitude, min(eclipse_of(curve).depth, float(np.ptp(cycle.mag))))
        if refusal := _refusal(cycle, cycles, 0.0 if curve.kind == "difference" else amplitude):
            return Summary(amplitude_mag=_range_mag(curve), note=refusal)
        notes = [doubt, _caution(cycle, cycles)]
        if max(cycle.suspicion) > SUSPECT:
            notes.append("the period is close to one of the sampling's own")
        second = second_mode(curve).period_days if cycle is cycle_of(curve) else math.nan
        if way == "pulsation" and not math.isnan(second):
            notes.append(f"second period {second:.6g} d")
        note = "; ".join(filter(None, notes))
        return Summary(cycles / cycle.frequency, amplitude * amplitude_unit(curve), note)


def _looks_binary(cycle: Cycle) -> bool:
    """Eclipses and tides make a fold that is symmetric, and sharper at minimum than at maximum."""
    first, second = cycle.single.terms[1:3]
    relative = second * first.conjugate() ** 2
    return bool(relative.real > max(0.08 * abs(first) ** 3, 2 * abs(relative.imag)))


def _usual_alias(cycle: Cycle, shortest_days: float, longest_days: float) -> Cycle:
    """The cycle or, if its class never has that period, a nightly alias that fits well enough."""
    shifts = np.outer([-2, -1, 1, 2], [1, SIDEREAL_PER_DAY])
    trials = np.abs(np.append(cycle.frequency, cycle.frequency + shifts))
    usual = (trials * shortest_days < 1) & (trials * longest_days > 1)
    if usual[0] or not usual.any() or cycle.frequency < 0.5:
        return cycle
    orders = np.full(len(trials), cycle.order + 2)
    trials = climb(cycle.points, cycle.mag, trials, orders)
    odds, orders = log_odds(cycle.points, cycle.mag, trials, orders)
    best = np.where(usual, odds, -np.inf).argmax()
    if odds[best] < odds[0] - UNUSUAL_ODDS:
        return cycle
    rival = cycle.frequency, cycle.odds
    return replace(cycle, frequency=float(trials[best]), order=int(orders[best]), rival=rival)


def _cycles_in_period(curve: LightCurve, way: str) -> tuple[int, str]:
    """One or two, and a remark if that is a guess."""
    cycle = cycle_of(curve)
    if way == "pulsation":
        return 1, ""
    first, second = np.abs(cycle.single.terms[1:3]) + TINY
    if way == "detached":
        odds = eclipse_of(curve).odds_of_two_cycles(second / first)
        guess = f"the orbit may be {'half' if odds > 0 else 'twice'} as long"
        return 1 + (odds > 0), guess if abs(odds) < 2 else ""
    if way == "contact":
        return 1 if second > 0.75 * first else 2, ""
    # Changing spots mimic alternation; but a fast rotator is often a binary.
    needed = 0 if way == "alternating" else -2 if cycle.frequency > 1 else 4
    if cycle.alternation > needed:
        return 2, ""
    if way == "rotation" and cycle.frequency * FASTEST_SPIN_DAYS > 1:
        return 2, "taken for an ellipsoidal binary; a single star would have half this period"
    return 1, ""


def _refusal(cycle: Cycle, cycles: int, amplitude_mag: float) -> str:
    if cycle.frequency / cycles * cycle.points.span_days < LEAST_CYCLES:
        return "too few cycles for a period"
    if cycle.odds < 0:
        return "no period stands out from the noise"
    if cycle.suspicion[0] > (SUSPECT if amplitude_mag < SYSTEMATICS_MAG else ONE_PHASE):
        return f"the strongest period, {1 / cycle.frequency:.4g} d, is the sampling's own"
    return ""


def _caution(cycle: Cycle, cycles: int) -> str:
    if cycle.odds < BELIEVED_ODDS:
        return "the period is weak, and may be noise"
    if cycle.frequency > SLOW_PER_DAY and cycle.wanders:
        return "slow changes fit as well, so the period may be their alias"
    if cycle.rival and cycle.rival[1] > cycle.odds - CLOSE_ODDS:
        return f"an alias of {cycles / cycle.rival[0]:.6g} d fits almost as well"
    return ""


def _range_mag(curve: LightCurve) -> float:
    """The range of the middle 96%, less what the error bars explain."""
    points = points_of(curve)
    bright, faint = quantiles(points.mag, (0.02, 0.98))
    noise = 0.0 if points.error is None else NOISE_RANGE * median(points.error)
    return math.sqrt(max((faint - bright) ** 2 - noise**2, 0)) * amplitude_unit(curve)
