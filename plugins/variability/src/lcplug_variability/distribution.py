"""Features of the fluxes alone, whatever their order."""

import math
from dataclasses import dataclass
from typing import ClassVar

from lcplug_core import LightCurve
from lcplug_core.numerics.robust import quantiles
from lcplug_variability.prewhitening import decompose
from lcplug_variability.series import COARSE_DAYS, TINY, coarse_grid, log_ratio, log_size, moments

TAILS = {"25": 0.25, "5": 0.05, "1": 0.01, "02": 0.002}
_SHARES = sorted([0.5, *TAILS.values(), *(1 - share for share in TAILS.values())])


@dataclass(frozen=True)
class Distribution:
    meanings: ClassVar = {
        "log_scatter": "log10 of the standard deviation of half-hour fluxes",
        "log_range": "log10 of the range of the middle 90% of fluxes",
        "log_noise": "log10 of the white noise in half an hour",
        "scatter_over_noise": "log10 of the scatter over the white noise",
        "skewness": "skewness of the fluxes: negative for dips, positive for bursts",
        "log_kurtosis": "log10 of the fluxes' kurtosis: low for sines, high for rare events",
        **{
            f"asymmetry_{name}": f"brightest against faintest {share:.1%}, from -1 (dips) to 1"
            for name, share in TAILS.items()
        },
        "core_share": "range of the middle 50% over that of the middle 90%",
        "faint_tail": "log10 of the depth of the faintest 0.2% over the interquartile range",
        "bright_tail": "log10 of the height of the brightest 0.2% over the interquartile range",
    }

    def extract(self, curve: LightCurve) -> dict[str, float]:
        flux = coarse_grid(curve).series
        scatter, skewness, kurtosis = moments(flux)
        noise = math.sqrt(decompose(curve).continuum.white / (2 * COARSE_DAYS))
        ends, count = quantiles(flux, _SHARES), len(TAILS)
        below = {name: ends[count] - ends[count - step] for step, name in enumerate(TAILS, 1)}
        above = {name: ends[count + step] - ends[count] for step, name in enumerate(TAILS, 1)}
        width = {name: below[name] + above[name] + TINY for name in TAILS}
        return {
            "log_scatter": log_size(curve, scatter),
            "log_range": log_size(curve, width["5"]),
            "log_noise": log_size(curve, noise),
            "scatter_over_noise": log_ratio(scatter, noise),
            "skewness": skewness,
            "log_kurtosis": log_ratio(kurtosis, 1),
            **{f"asymmetry_{name}": (above[name] - below[name]) / width[name] for name in TAILS},
            "core_share": width["25"] / width["5"],
            "faint_tail": log_ratio(below["02"], width["25"]),
            "bright_tail": log_ratio(above["02"], width["25"]),
        }
