"""The 25 features of Hedges et al. 2018, under their names there."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from lcplug_core import Array, LightCurve, require_positive
from lcplug_core.numerics.robust import median
from lcplug_core.numerics.smooth import gaussian_smooth
from lcplug_dippers.indices import asymmetry
from lcplug_dippers.periodogram import periodogram
from lcplug_dippers.series import Series, half_hourly, highest_in, mixture_of
from lcplug_dippers.wavelets import wavelet_peak

DEEPEST = 5
TINY = 1e-12
IN_MAGNITUDES = (
    *("perc_amp", "smooth_std", "std", "med_abs_dev", "diff", "dtav"),
    *("diff2", "GMMstd", "std_gauss", "medd", "medd2", "dh"),
)


@dataclass(frozen=True)
class Hedges25:
    """`median_mag` is the zero point of `perc_amp`: every star is put at this magnitude."""

    sigmas: float = 3.0
    smooth_days: float = 20.0
    median_mag: float = 12.0

    meanings: ClassVar = {
        "mag_mid20": "the 20th to 80th percentile over the 2.5th to 97.5th",
        "perc_amp": "the faintest magnitude over the median",
        "M": "mean of the outer deciles less the median, over the scatter: positive for dips",
        "smooth_std": "scatter of the 20-day smooth, in magnitudes",
        "std": "standard deviation of the magnitudes",
        "med_abs_dev": "median absolute deviation of the magnitudes",
        "jack1": "scatter of the first half over that of the second",
        "diff": "faintest less brightest magnitude",
        "dtav": "mean less median magnitude",
        "period": "period of the highest Lomb-Scargle peak, in days",
        "diff2": "magnitude of the mixture's heaviest component less that of the next",
        "GMMstd": "standard deviation of the heaviest component",
        "std_gauss": "standard deviation of the whole mixture",
        "ngroups": "number of dips: 90 minutes or more beyond 3 GMMstd",
        "medd": "median depth of the dips, in magnitudes",
        "medd2": "median depth of the five deepest dips",
        "medl": "median duration of the dips, in days",
        "dh": "deepest less shallowest dip",
        "dl": "longest less shortest dip",
        "grad_groups": "number of spells of 90 minutes or more with a slope beyond 3 sigma",
        "wa_period": "period of the highest wavelet power, in days",
        "s_per": "width of that peak, in days",
        "std_flat": "scatter over time of the wavelet power near that period",
        "wa_std": "scatter of the whole wavelet power spectrum",
        "pgram_std": "scatter of the Lomb-Scargle periodogram",
    }

    def __post_init__(self) -> None:
        require_positive(self, "sigmas", "smooth_days", "median_mag")

    def extract(self, curve: LightCurve) -> dict[str, float]:
        series, mixture, spectrum = half_hourly(curve), mixture_of(curve), periodogram(curve)
        peak = wavelet_peak(series)
        found = self._of_distribution(series) | {
            "period": spectrum.period_days,
            "diff2": mixture.means[0] - mixture.means[:2][-1],
            "GMMstd": mixture.sigmas[0],
            "std_gauss": mixture.deviation,
            **self._of_groups(series, series.mag - mixture.means[0], mixture.sigmas[0]),
            "wa_period": peak.period_days,
            "s_per": peak.width_days,
            "std_flat": peak.scatter_in_time,
            "wa_std": peak.scatter,
            "pgram_std": spectrum.power.std(),
        }
        return found | dict.fromkeys(IN_MAGNITUDES if curve.kind == "difference" else (), math.nan)

    def _of_distribution(self, series: Series) -> dict[str, float]:
        mag, ordered, half = series.mag, np.sort(series.mag), len(series.mag) // 2
        places = np.array([0.025, 0.2, 0.5, 0.8, 0.975]) * (len(mag) - 1)
        brightest, bright, middle, faint, faintest = np.interp(places, np.arange(len(mag)), ordered)
        return {
            "mag_mid20": (faint - bright) / (faintest - brightest + TINY),
            "perc_amp": 1 + (ordered[-1] - middle) / self.median_mag,
            "M": asymmetry(ordered),
            "smooth_std": gaussian_smooth(series.time, mag, self.smooth_days).std(),
            "std": mag.std(),
            "med_abs_dev": median(np.abs(mag - middle)),
            "jack1": (mag[:half].std() + TINY) / (mag[half:].std() + TINY),
            "diff": ordered[-1] - ordered[0],
            "dtav": mag.mean() - middle,
        }

    def _of_groups(self, series: Series, depth: Array, sigma: float) -> dict[str, float]:
        slope = np.gradient(series.mag, series.time)
        steep = np.abs(slope - slope.mean()) - self.sigmas * slope.std()
        starts, stops = series.groups(depth - self.sigmas * sigma)
        found = {"ngroups": float(len(starts)), "grad_groups": len(series.groups(steep)[0])}
        if not len(starts):
            return found | dict.fromkeys(("medd", "medd2", "medl", "dh", "dl"), 0.0)
        depths = np.sort(highest_in(depth, starts, stops))
        lengths = (
            series.grid.cell[stops - 1] - series.grid.cell[starts] + 1
        ) * series.grid.step_days
        return found | {
            "medd": median(depths),
            "medd2": median(depths[-DEEPEST:]),
            "medl": median(lengths),
            "dh": depths[-1] - depths[0],
            "dl": np.ptp(lengths),
        }
