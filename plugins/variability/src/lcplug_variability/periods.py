"""Quasi-periodicity, and the period and amplitude that are reported once the class is known."""

import math
from dataclasses import dataclass
from typing import ClassVar

from lcplug_core import LightCurve, Summary
from lcplug_core.numerics.robust import quantiles
from lcplug_variability.dips import dip_spacing, find_dips
from lcplug_variability.orbit import contact_period, detached_period, eclipsing
from lcplug_variability.prewhitening import LEAST_CYCLES, decompose
from lcplug_variability.pulsation import pulsation_period
from lcplug_variability.rotation import recurrence, rotation_period

LEAST_ORBITS = 2.0
PRESSURE_MODES_PER_DAY = 4.0
# The middle 99% of normal noise spans this many standard deviations.
NOISE_RANGE = 5.15


@dataclass(frozen=True)
class Periods:
    """Each parameter lists the classes whose period is found in that way.

    Any other class gets the orbital period if there are eclipses, else its dominant period.
    """

    detached: tuple[str, ...] = ("eb_detached",)
    contact: tuple[str, ...] = ("eb_contact",)
    rotation: tuple[str, ...] = ("rotational", "lpv")
    if_recurrent: tuple[str, ...] = ("dipper", "burster")
    pulsation: tuple[str, ...] = ("rr_lyrae", "cepheid", "gamma_dor", "hybrid")
    pressure_mode: tuple[str, ...] = ("delta_scuti",)
    none: tuple[str, ...] = ("solar_like", "irregular", "non_variable")

    meanings: ClassVar = {
        **{f"recurrence_{n}": f"autocorrelation near {n} dominant periods" for n in (1, 2, 3)},
        "recurrence_trough": "autocorrelation at half the dominant period",
    }

    def extract(self, curve: LightCurve) -> dict[str, float]:
        found = recurrence(curve)
        return dict(zip(self.meanings, (*found.heights, found.trough), strict=True))

    def summarise(self, curve: LightCurve, label: str) -> Summary:
        way = next((way for way, labels in vars(self).items() if label in labels), "")
        way = way or ("detached" if _shows_eclipses(curve) else "pulsation")
        period, note = math.nan, ""
        if way == "detached":
            period, note = detached_period(curve)
        elif way == "contact":
            period = contact_period(curve)
        elif way == "rotation" or (way == "if_recurrent" and _recurs(curve)):
            period = rotation_period(curve)
        elif way in ("pulsation", "pressure_mode"):
            slowest = PRESSURE_MODES_PER_DAY if way == "pressure_mode" else 0.0
            period, note = pulsation_period(curve, slowest)
        if period * (LEAST_ORBITS if way == "detached" else LEAST_CYCLES) > curve.span_days:
            period, note = math.nan, "too few cycles for a period"
        return Summary(period, _amplitude_mag(curve, way == "detached"), note)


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


def _amplitude_mag(curve: LightCurve, eclipses: bool) -> float:
    """The range of the middle 99% less the noise's; for eclipses, down to their bottom."""
    if curve.kind == "difference":
        return math.nan
    parts = decompose(curve)
    faintest = 1 / len(parts.grid.flux) if eclipses else 0.005
    low, high = quantiles(parts.grid.series, (faintest, 0.995))
    signal = math.sqrt(max((high - low) ** 2 - (NOISE_RANGE * parts.white_scatter) ** 2, 0))
    middle = 1 + (high + low) / 2
    if middle <= signal / 2:
        return math.nan
    return 2.5 * math.log10((middle + signal / 2) / (middle - signal / 2))
