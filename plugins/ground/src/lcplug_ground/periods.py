"""How sure the cycle is, and the period and amplitude reported once the class is known."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np

from lcplug_core import LightCurve, Summary
from lcplug_core.numerics.robust import median, quantiles
from lcplug_ground import doubts
from lcplug_ground.cycle import BELIEVED_ODDS, Cycle
from lcplug_ground.eclipses import bottom_mag, eclipse_of
from lcplug_ground.finding import CLEAR_ODDS, CycleFeatures, cycle_of
from lcplug_ground.fits import climb, log_odds
from lcplug_ground.nights import nights_of
from lcplug_ground.points import TINY, amplitude_unit, points_of
from lcplug_ground.residuals import second_mode
from lcplug_ground.search import SIDEREAL_PER_DAY

USUAL_DAYS = {"rrab": (0.41, 1.0), "rrc": (0.21, 0.46), "rrd": (0.25, 0.5)}
# An alias with a usual period for the class wins if it is within these of an unheard-of one.
UNUSUAL_ODDS = 15.0
# Spotted stars seldom turn faster than this; tidally stretched binaries often do.
FASTEST_SPIN_DAYS = 0.3
# The middle 96% of normal noise spans this many standard deviations.
NOISE_RANGE = 4.11
# A star that also wanders needs this many cycles to show that it has a period.
SURE_CYCLES = 20


@dataclass(frozen=True)
class SparsePeriods(CycleFeatures):
    """Each parameter lists the classes whose period is found in that way.

    Classes under `events` get none, and those under `if_clear` one that is beyond doubt.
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
    none: tuple[str, ...] = ("irregular", "non_variable", "agn")
    if_clear: tuple[str, ...] = field(default=("yso", "cv", "be_star"), metadata={"before": ()})
    events: tuple[str, ...] = field(default=("supernova", "microlensing"), metadata={"before": ()})

    meanings: ClassVar = {
        "cycle_odds": "log odds of the cycle against a constant star, compressed by asinh",
        "cycle_lead": "the cycle's log odds over the best unrelated period, by asinh",
        "cycle_contrast": "log10 of the spectrum at the cycle over its mean nearby",
        "cycle_order": "how many harmonics the points call for",
        "cycle_in_window": "from 0 to 1, how far the sampling itself has this period",
        "cycle_is_echo": "from 0 to 1, how near the cycle is to a nightly alias of slow changes",
    }

    def measure(self, cycle: Cycle, unit: float) -> Iterable[float]:
        lead = cycle.odds - (cycle.rival[1] if cycle.rival else min(cycle.odds, 0))
        values = math.asinh(cycle.odds), math.asinh(lead), math.log10(cycle.contrast + 1e-3)
        return *values, cycle.order, *cycle.suspicion

    def summarise(self, curve: LightCurve, label: str) -> Summary:
        way = next((way for way, labels in vars(self).items() if label in labels), "")
        if way == "events":
            return Summary(amplitude_mag=_whole_range_mag(curve))
        cycle, unit = cycle_of(curve), amplitude_unit(curve)
        if way == "if_clear":
            return _beside_wandering(cycle, unit, _whole_range_mag(curve))
        if way == "none":
            believed = cycle is not None and cycle.odds > BELIEVED_ODDS and cycle.frequency > 0.01
            note = doubts.artefact(cycle, cycle.amplitude * unit) if cycle and believed else ""
            return Summary(amplitude_mag=_range_mag(curve), note=note)
        if cycle is None:
            return Summary(math.nan, _range_mag(curve), "no period stands out from the noise")
        way = way or ("detached" if _looks_binary(cycle) else "pulsation")
        if label in USUAL_DAYS:
            cycle = _usual_alias(cycle, *USUAL_DAYS[label])
        found = _periodic(cycle, way, unit)
        if math.isnan(found.period_days):
            whole = _whole_range_mag if way == "detached" else _range_mag
            return replace(found, amplitude_mag=whole(curve))
        return found


def _periodic(cycle: Cycle, way: str, unit: float) -> Summary:
    seen = doubts.eclipses_seen(cycle) if way == "detached" else math.inf
    if seen < doubts.LEAST_ECLIPSES:
        return Summary(note="too few eclipses were seen to fix a period")
    cycles, doubt = _cycles_in_period(cycle, way)
    amplitude = float(np.ptp((cycle.double if cycles == 2 else cycle.single).model))
    if way == "detached":
        amplitude = max(amplitude, bottom_mag(cycle, cycles))
    if refusal := doubts.refusal(cycle, amplitude * unit):
        return Summary(note=refusal)
    notes = [doubt, *doubts.caution(cycle, cycles)]
    if seen < doubts.SURE_ECLIPSES:
        notes.append(f"only {seen} eclipses were seen, so other periods may fit")
    if way == "pulsation" and not math.isnan(second := second_mode(cycle).period_days):
        notes.append(f"second period {second:.6g} d")
    return Summary(cycles / cycle.frequency, amplitude * unit, "; ".join(filter(None, notes)))


def _beside_wandering(cycle: Cycle | None, unit: float, range_mag: float) -> Summary:
    """The spin or the orbit of a star whose class comes from its other changes."""
    if cycle is None or cycle.odds < CLEAR_ODDS or cycle.wanders or max(cycle.suspicion) > 0.2:
        return Summary(amplitude_mag=range_mag)
    if cycle.frequency * cycle.points.span_days < SURE_CYCLES:
        return Summary(amplitude_mag=range_mag)
    narrow = doubts.SURE_ECLIPSES <= doubts.eclipses_seen(cycle) < math.inf
    found = _periodic(cycle, "detached" if narrow else "pulsation", unit)
    also = () if math.isnan(found.period_days) else ("eb_detached" if narrow else "rotational",)
    return replace(found, amplitude_mag=range_mag, also=also)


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


def _cycles_in_period(cycle: Cycle, way: str) -> tuple[int, str]:
    """One or two, and a remark if that is a guess."""
    if way == "pulsation" or (way == "detached" and cycle.is_orbit):
        return 1, ""
    first, second = np.abs(cycle.single.terms[1:3]) + TINY
    if way == "detached":
        odds = eclipse_of(cycle).odds_of_two_cycles(second / first)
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


def _whole_range_mag(curve: LightCurve) -> float:
    """The same, or more where a few nights stand far out, as in an outburst or an eclipse."""
    nights = nights_of(curve)
    level, margin = median(nights.mag), 2 * nights.noise
    bright, faint = level - nights.mag.min() - margin, nights.mag.max() - level - margin
    stands_out = [side + margin for side in (bright, faint) if side > margin]
    return max(_range_mag(curve), sum(stands_out) * amplitude_unit(curve))


def _range_mag(curve: LightCurve) -> float:
    """The range of the middle 96%, less what the error bars explain."""
    points = points_of(curve)
    bright, faint = quantiles(points.mag, (0.02, 0.98))
    noise = 0.0 if points.error is None else NOISE_RANGE * median(points.error)
    return math.sqrt(max((faint - bright) ** 2 - noise**2, 0)) * amplitude_unit(curve)
