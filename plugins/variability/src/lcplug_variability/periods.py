"""Quasi-periodicity, and the period and amplitude that are reported once the class is known."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from lcplug_core import LightCurve, Summary
from lcplug_core.numerics.robust import quantiles, robust_sigma
from lcplug_variability.dips import dip_spacing, find_dips
from lcplug_variability.flares import find_flares
from lcplug_variability.orbit import (
    TOO_FEW_ECLIPSES,
    UNSEEN_SECONDARY,
    contact_period,
    detached_period,
    eclipsing,
)
from lcplug_variability.prewhitening import LEAST_CYCLES, decompose
from lcplug_variability.pulsation import pulsation_period
from lcplug_variability.rotation import TOO_FEW_CYCLES, recurrence, rotation_period
from lcplug_variability.series import fine_grid
from lcplug_variability.transits import briefest_transits, find_transits

LEAST_ORBITS = 2.0
# Where a star shows no change of its own, a larger one is the instrument's.
QUIET_RANGE = 0.01
RRAB_DAYS = (0.35, 1.0)
PRESSURE_MODES_PER_DAY = 4.0
# The middle 99% of normal noise spans this many standard deviations.
NOISE_RANGE = 5.15
# The classes whose own changes leave a transit or a flare plain.
HOSTS = ("rotational", "non_variable", "solar_like", "irregular", "flare", "gamma_dor")


@dataclass(frozen=True)
class Periods:
    """Each parameter lists the classes whose period is found in that way.

    `planet` gets that of its transits. Any other class gets the orbital period if there are
    eclipses, else its dominant period.
    """

    detached: tuple[str, ...] = ("eb_detached",)
    contact: tuple[str, ...] = ("eb_contact",)
    rotation: tuple[str, ...] = ("rotational", "lpv")
    if_recurrent: tuple[str, ...] = ("dipper", "burster", "flare")
    pulsation: tuple[str, ...] = ("rr_lyrae", "cepheid", "gamma_dor", "hybrid")
    pressure_mode: tuple[str, ...] = ("delta_scuti",)
    none: tuple[str, ...] = (
        "solar_like",
        "irregular",
        "non_variable",
        "cv",
        "transient",
        "instrumental",
    )

    meanings: ClassVar = {
        **{f"recurrence_{n}": f"autocorrelation near {n} dominant periods" for n in (1, 2, 3)},
        "recurrence_trough": "autocorrelation at half the dominant period",
    }

    def extract(self, curve: LightCurve) -> dict[str, float]:
        found = recurrence(curve)
        return dict(zip(self.meanings, (*found.heights, found.trough), strict=True))

    def summarise(self, curve: LightCurve, label: str) -> Summary:
        way = next((way for way, labels in vars(self).items() if label in labels), "")
        way = way or ("transits" if label == "planet" else "")
        way = way or ("detached" if _shows_eclipses(curve) else "pulsation")
        period, note = math.nan, ""
        if way == "detached":
            period, note = detached_period(curve)
            if math.isnan(period) and not note:
                period, note = _transit_period(curve)
                note = note or UNSEEN_SECONDARY.format("twice")
        elif way == "transits":
            period, note = _transit_period(curve)
        elif way == "contact":
            period, note = contact_period(curve)
        elif way == "rotation":
            period, note = rotation_period(curve)
        elif way == "if_recurrent":
            calm = _without_flares(curve) if label == "flare" else curve
            period, note = rotation_period(calm) if _recurs(calm) else (period, note)
        elif way in ("pulsation", "pressure_mode"):
            slowest = PRESSURE_MODES_PER_DAY if way == "pressure_mode" else 0.0
            period, note = pulsation_period(curve, slowest)
            if label == "rr_lyrae" and (whole := _whole_cycle(curve, period)):
                period, note = whole, ""
        has_dips = way in ("detached", "transits")
        if has_dips and _has_one_eclipse(curve, period):
            period, note = math.nan, TOO_FEW_ECLIPSES
        if period * (LEAST_ORBITS if has_dips else LEAST_CYCLES) > curve.span_days:
            period, note = math.nan, TOO_FEW_CYCLES
        also = _also(curve, label)
        return Summary(period, _amplitude_mag(curve, label, way, period), note, also)


def _has_one_eclipse(curve: LightCurve, period_days: float) -> bool:
    """Whether a period comes from the parts of one long eclipse, or from ripples beside it."""
    if math.isnan(period_days):
        return False
    time, flux = fine_grid(curve).time, find_dips(curve).flux
    deep = time[flux < 0.25 * flux.min()]
    is_plain = flux.min() < -20 * find_dips(curve).sigma and len(deep) > 3
    return bool(is_plain) and bool(np.diff(deep).max() < 0.2 * period_days)


def _transit_period(curve: LightCurve) -> tuple[float, str]:
    found = briefest_transits(curve)
    # Two dips alone may be of two planets, or of two orbits with others hidden in gaps.
    if found.repeat and found.seen >= 3:
        return found.period_days, ""
    return math.nan, TOO_FEW_ECLIPSES


def _whole_cycle(curve: LightCurve, period_days: float) -> float:
    """A pipeline's correction may leave an RR Lyrae's harmonic as its strongest mode. Else zero."""
    if not period_days < RRAB_DAYS[0]:
        return 0.0
    spacing = dip_spacing(curve)
    order = round(spacing.days / period_days)
    is_multiple = order > 1 and abs(spacing.days / period_days - order) < 0.03
    is_cycle = RRAB_DAYS[0] < spacing.days < RRAB_DAYS[1] and spacing.correlation > 0.2
    return order * period_days if is_multiple and is_cycle else 0.0


def _without_flares(curve: LightCurve) -> LightCurve:
    low, high = quantiles(curve.relative_flux, (0.05, 0.9))
    return curve.select(curve.relative_flux <= high + (high - low) / 3)


def _also(curve: LightCurve, label: str) -> tuple[str, ...]:
    """What else the curve plainly shows. The model keeps those that are among its classes."""
    found = []
    if label in HOSTS and find_transits(curve).could_be_a_planets:
        found.append("planet")
    if label in (*HOSTS, "planet", "eb_detached") and find_flares(curve).are_flares:
        found.append("flare")
    if label in ("planet", "flare") and _is_spotted(curve):
        found.append("rotational")
    return tuple(found)


def _is_spotted(curve: LightCurve) -> bool:
    """Whether a slow wave is left once the brief events are taken out."""
    parts, dips = decompose(curve), find_dips(curve)
    slow = parts.grid.flux - dips.flux
    frequency, amplitude = (
        parts.frequency.item(parts.dominant),
        parts.amplitude.item(parts.dominant),
    )
    is_transits = abs(frequency * find_transits(curve).period_days % 1 - 0.5) > 0.47
    is_wave = parts.contrast[parts.dominant] > 4 and not is_transits and frequency < 12
    return bool(float(slow.std()) > 0.7 * dips.sigma or (is_wave and amplitude > 0.3 * dips.sigma))


def _shows_eclipses(curve: LightCurve) -> bool:
    primary = eclipsing(curve).primary
    narrow_and_deep = primary.width < 0.15 and primary.depth > 4 * find_dips(curve).sigma
    return narrow_and_deep and dip_spacing(curve).correlation > 0.4


def _recurs(curve: LightCurve) -> bool:
    parts = decompose(curve)
    cycles = parts.frequency[parts.dominant] * parts.grid.span_days
    return bool(
        cycles > 4 and recurrence(curve).heights[0] > 0.3 and parts.contrast[parts.dominant] > 3
    )


def _amplitude_mag(curve: LightCurve, label: str, way: str, period_days: float) -> float:
    """The range of the middle 99% less the noise's; for eclipses and flares, to their extremes."""
    if curve.kind == "difference" or label == "instrumental":
        return math.nan
    parts = decompose(curve)
    single = 1 / len(parts.grid.flux)
    shares = (single if way == "detached" else 0.005, 1 if label == "flare" else 0.995)
    low, high = quantiles(parts.grid.series, shares)
    signal = math.sqrt(max((high - low) ** 2 - (NOISE_RANGE * parts.white_scatter) ** 2, 0))
    if label == "non_variable":
        # A quiet star's extremes are the instrument's, so only the bulk of its points count.
        excess = robust_sigma(parts.grid.flux) ** 2 - (1.1 * parts.white_scatter) ** 2
        signal = min(signal, 2 * math.sqrt(2 * max(excess, 0)))
        if signal > QUIET_RANGE:
            return math.nan
    elif way == "transits":
        signal = max(signal, briefest_transits(curve).depth)
    elif not math.isnan(period_days):
        # A signal far below the noise leaves the range as it was.
        signal = max(signal, 2 * parts.amplitude.item(parts.dominant))
    middle = 1 + (high + low) / 2
    if middle <= signal / 2:
        return math.nan
    return 2.5 * math.log10((middle + signal / 2) / (middle - signal / 2))
