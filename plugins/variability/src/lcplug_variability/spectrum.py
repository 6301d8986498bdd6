"""Features of the power spectrum as a whole."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import ClassVar

import numpy as np

from lcplug_core import LightCurve
from lcplug_variability.prewhitening import decompose
from lcplug_variability.series import TINY, log_ratio, log_size

# The last band is open, so that a fast mode and its long-cadence alias both fall in it.
EDGES_PER_DAY = (0.0, 0.1, 0.3, 0.7, 1.5, 3.0, 5.0, 9.0, math.inf)
BANDS = [f"{low:g}".replace(".", "p") for low in EDGES_PER_DAY[:-1]]
POWER_SHARES = {"10": 0.1, "50": 0.5, "90": 0.9}
_OF_BAND = {
    "power": "log10 of the share of the signal's power at {} cycles a day",
    "peak": "log10 of the highest amplitude at {} cycles a day, over the highest of all",
    "peakiness": "log10 of the highest amplitude at {} cycles a day, over the mean there",
}


@dataclass(frozen=True)
class Spectrum:
    meanings: ClassVar = {
        **{
            f"{name}_{band}": meaning.format(f"{low:g} to {high:g}")
            for band, (low, high) in zip(BANDS, pairwise(EDGES_PER_DAY), strict=True)
            for name, meaning in _OF_BAND.items()
        },
        **{
            f"frequency_{name}": f"log10 of the frequency below which {name}% of the signal lies"
            for name in POWER_SHARES
        },
        "bandwidth": "log10 of the width of the spectrum in cycles a day, were it flat-topped",
        "log_fast_peak": "log10 of the highest amplitude above 5 cycles a day",
        "log_slow_peak": "log10 of the highest amplitude at 0.3 to 5 cycles a day",
    }

    def extract(self, curve: LightCurve) -> dict[str, float]:
        parts = decompose(curve)
        amplitude, step = parts.spectrum.amplitude, parts.spectrum.step_per_day
        white = 2 * parts.white_density / (len(parts.flux) * parts.grid.step_days)
        # Only what stands above the white noise counts, however wide the cadence lets it reach.
        signal = np.maximum(amplitude * amplitude - 4 * white, 0)
        cumulative = np.cumsum(signal)
        total = float(cumulative[-1]) + TINY**2
        starts = [parts.spectrum.index(edge) for edge in EDGES_PER_DAY[:-1]]
        widths = [max(b - a, 1) for a, b in pairwise([*starts, len(amplitude)])]
        peaks = np.maximum.reduceat(amplitude, starts).tolist()
        means = (np.add.reduceat(amplitude, starts) / widths).tolist()
        powers = (np.add.reduceat(signal, starts) / total).tolist()
        found = {}
        for band, peak, mean, power in zip(BANDS, peaks, means, powers, strict=True):
            found[f"power_{band}"] = math.log10(power + 1e-6)
            found[f"peak_{band}"] = log_ratio(peak, max(peaks))
            found[f"peakiness_{band}"] = log_ratio(peak, mean)
        for name, share in POWER_SHARES.items():
            index = int(np.searchsorted(cumulative, share * cumulative[-1]))
            found[f"frequency_{name}"] = math.log10(max(index * step, 0.01))
        concentration = float(np.einsum("i,i", signal, signal)) / total**2
        return found | {
            "bandwidth": log_ratio(step, concentration),
            "log_fast_peak": log_size(curve, max(peaks[6:])),
            "log_slow_peak": log_size(curve, max(peaks[2:6])),
        }
