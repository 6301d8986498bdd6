"""Features of the power spectrum as a whole."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import ClassVar

import numpy as np

from lcplug_core import Array, LightCurve
from lcplug_core.numerics.jit import kernel, subroutine
from lcplug_variability.prewhitening import decompose
from lcplug_variability.series import TINY, log_ratio, log_size

# The last band is open, so that a fast mode and its long-cadence alias both fall in it.
EDGES_PER_DAY = (0.0, 0.1, 0.3, 0.7, 1.5, 3.0, 5.0, 9.0, math.inf)
BANDS = [f"{low:g}".replace(".", "p") for low in EDGES_PER_DAY[:-1]]
POWER_SHARES = {"10": 0.1, "50": 0.5, "90": 0.9}
_SHARES = np.array(list(POWER_SHARES.values()))
_STARTS_PER_DAY = np.array(EDGES_PER_DAY[:-1])
# The running total of the power passes over so many bins at a time.
_STRIDE = 64
_OF_BAND = {
    "power": "log10 of the share of the signal's power at {} cycles a day",
    "peak": "log10 of the highest amplitude at {} cycles a day, over the highest of all",
    "peakiness": "log10 of the highest amplitude at {} cycles a day, over the mean there",
}


@dataclass(frozen=True)
class Spectrum:
    meanings: ClassVar = {
        **{
            f"{name}_{band}": meaning.format(
                f"{low:g} to {high:g}" if high < math.inf else f"over {low:g}"
            )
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
        white = 2 * parts.continuum.white / parts.continuum.observed_days
        # Only what stands above the white noise counts, however wide the cadence lets it reach.
        bands, places, concentration = summarise_bands(amplitude, _STARTS_PER_DAY / step, 4 * white)
        peaks, means, powers = bands.tolist()
        highest = max(peaks)
        # In the order of `meanings`.
        found: list[float] = []
        for peak, mean, power in zip(peaks, means, powers, strict=True):
            found += math.log10(power + 1e-6), log_ratio(peak, highest), log_ratio(peak, mean)
        found += [math.log10(max(index * step, 0.01)) for index in places.tolist()]
        found += (
            log_ratio(step, concentration),
            log_size(curve, max(peaks[6:])),
            log_size(curve, max(peaks[2:6])),
        )
        return dict(zip(self.meanings, found, strict=True))


@kernel
def summarise_bands(amplitude: Array, starts: Array, floor: float) -> tuple[Array, Array, float]:
    """Rows of each band's peak, mean amplitude and share of the power above `floor`; the indices
    at which that power reaches each of `POWER_SHARES`; and the sum of the bins' squared shares.

    A band starts at the bin nearest to its entry in `starts`.
    """
    bands, total, squares, stop = np.zeros((3, len(starts))), TINY**2, 0.0, len(amplitude)
    for band in range(len(starts) - 1, -1, -1):
        start = min(int(np.rint(starts[band])), len(amplitude) - 1)
        inside, stop = amplitude[start:stop], start
        # Positive floats sort as their bits do, and the maximum of integers vectorises.
        bits, peak, summed, power = inside.view(np.int32), np.int32(0), 0.0, 0.0
        for index in range(len(inside)):
            signal = _signal(inside[index], floor)
            peak = max(peak, bits[index])
            summed += inside[index]
            power += signal
            squares += signal * signal
        bands[0, band] = np.int32(peak).view(np.float32)
        bands[1, band], bands[2, band] = summed / max(len(inside), 1), power
        total += power
    for band in range(len(starts)):
        bands[2, band] /= total
    places, index, reached = np.zeros(len(_SHARES), np.int64), 0, 0.0
    for number in range(len(_SHARES)):
        goal = _SHARES[number] * total - TINY**2
        while index + _STRIDE < len(amplitude):
            power = 0.0
            for offset in range(_STRIDE):
                power += _signal(amplitude[np.uint64(index + offset)], floor)
            if reached + power >= goal:
                break
            index, reached = index + _STRIDE, reached + power
        while reached < goal and index < len(amplitude):
            index, reached = index + 1, reached + _signal(amplitude[index], floor)
        places[number] = index - 1
    return bands, places, squares / total**2


@subroutine
def _signal(amplitude: float, floor: float) -> float:
    return max(np.float64(amplitude) ** 2 - floor, 0.0)
