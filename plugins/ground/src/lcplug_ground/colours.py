"""How a star's changes differ between its two best-observed bands."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from lcplug_core import Array, LightCurve
from lcplug_core.numerics.robust import median
from lcplug_ground.bands import wavelength_nm
from lcplug_ground.points import TINY, magnitudes_of, tamed

LEAST_POINTS = 8
PAIRED_DAYS = 1.5
LEAST_LOG_RATIO = 0.15


@dataclass(frozen=True)
class ColourChange:
    """Every feature is NaN for a curve in one band, or in bands of unknown wavelength."""

    meanings: ClassVar = {
        "blue_excess": "the power of the wavelength by which the amplitude falls: 1 for pulsators",
        "band_agreement": "correlation of two bands within a day and a half",
        "paired_blue_excess": "the same power as blue_excess, from those pairs alone",
        "reddening": "correlation of the colour with time, as in a cooling supernova",
        "log_colour_scatter": "log10 of the colour's scatter over the magnitudes'",
    }

    def extract(self, curve: LightCurve) -> dict[str, float]:
        values = dict.fromkeys(self.meanings, math.nan)
        if (pair := _two_bands(curve)) is None:
            return values
        blue, red, log_ratio = pair
        mag, error = magnitudes_of(curve, slice(None))
        noises = [0.0 if error is None else median(error[own]) ** 2 for own in (blue, red)]
        first, second = tamed(mag[blue]), tamed(mag[red])
        values["blue_excess"] = _power(first, second, noises, log_ratio)
        blue_time, red_time = curve.time[blue], curve.time[red]
        nearest = np.searchsorted((red_time[1:] + red_time[:-1]) / 2, blue_time)
        paired = np.abs(red_time[nearest] - blue_time) < PAIRED_DAYS
        if len(np.unique(nearest[paired])) >= LEAST_POINTS:
            first, second = first[paired], second[nearest[paired]]
            spread = (first - second).std() / ((first.std() + second.std()) / 2 + TINY)
            values |= {
                "band_agreement": _correlation(first, second),
                "paired_blue_excess": _power(first, second, noises, log_ratio),
                "reddening": _correlation(first - second, blue_time[paired]),
                "log_colour_scatter": math.log10(spread + TINY),
            }
        return values


def _two_bands(curve: LightCurve) -> tuple[Array, Array, float] | None:
    """The points of the bluer band and of the redder, and the log of their wavelengths' ratio."""
    if curve.band is None or curve.kind == "difference" or (curve.band == curve.band[0]).all():
        return None
    names, counts = np.unique(curve.band, return_counts=True)
    known = [
        (wavelength_nm(names[n]), names[n])
        for n in np.argsort(-counts, kind="stable")
        if counts[n] >= LEAST_POINTS and wavelength_nm(names[n]) > 0
    ]
    for other in known[1:]:
        (short, blue), (long, red) = sorted([known[0], other])
        if math.log(long / short) > LEAST_LOG_RATIO:
            return curve.band == blue, curve.band == red, math.log(long / short)
    return None


def _power(blue: Array, red: Array, noises: list[float], log_ratio: float) -> float:
    """NaN unless both bands vary by well over their errors."""
    excess = np.array([blue.var(), red.var()]) - noises
    if (excess <= noises).any():
        return math.nan
    return math.log(excess[0] / excess[1]) / 2 / log_ratio


def _correlation(first: Array, second: Array) -> float:
    first, second = first - first.mean(), second - second.mean()
    return float(first @ second / (math.sqrt((first @ first) * (second @ second)) + TINY))
