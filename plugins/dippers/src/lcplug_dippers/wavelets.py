"""Morlet wavelet analysis, after Torrence & Compo 1998."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import fft

from lcplug_core import Array
from lcplug_core.numerics.spectrum import fast_length
from lcplug_dippers.series import Series

ORDER = 6.0
PERIOD_PER_SCALE = 4 * math.pi / (ORDER + math.sqrt(2 + ORDER**2))
VOICES = 8
SHORTEST_DAYS = 0.1
# A filter is negligible this far above its centre, in its own standard deviations.
FILTER_REACH = 4.5
LEAST_SAMPLES = 256


@dataclass(frozen=True)
class WaveletPeak:
    """Power is in shares of the variance: a lone sine has 1 at its period, whatever that is."""

    period_days: float
    width_days: float
    scatter_in_time: float
    scatter: float


class Scalogram:
    """The transform of a series whose gaps are bridged by straight lines."""

    def __init__(self, series: Series) -> None:
        grid = series.grid
        even = np.interp(np.arange(grid.size), grid.cell, series.mag)
        self._length = fast_length(1.5 * grid.size)
        self._share, self._step_days = grid.size / self._length, grid.step_days
        scaled = ((even - even.mean()) / even.std()).astype(np.float32)
        self._spectrum = fft.rfft(scaled, self._length) * np.float32(2**0.5 / self._length)
        shortest = max(SHORTEST_DAYS, 3.5 * grid.step_days)
        count = int(VOICES * math.log2(grid.span_days / 2 / shortest)) + 1
        self.periods = shortest * 2 ** (np.arange(count) / VOICES)

    def power(self, rows: slice) -> Array:
        """A row for each of those periods, at even times over the span.

        A filter passes only low frequencies, so its output needs only a short inverse transform.
        """
        cycles = self.periods[rows] / (self._length * self._step_days)
        filters = _filters(tuple(cycles.round(12).tolist()), len(self._spectrum))
        samples = fast_length(max(filters.shape[1], LEAST_SAMPLES))
        waves = fft.ifft(filters * self._spectrum[: filters.shape[1]], samples, norm="forward")
        waves = waves[:, : math.ceil(samples * self._share)]
        return waves.real**2 + waves.imag**2


@lru_cache(maxsize=64)
def _filters(cycles_per_bin: tuple[float, ...], most_bins: int) -> Array:
    scales = 2 * math.pi * np.array(cycles_per_bin) / PERIOD_PER_SCALE
    bins = np.arange(min(int((ORDER + FILTER_REACH) / scales[0]) + 1, most_bins))
    exponents = np.maximum(-0.5 * (scales[:, None] * bins - ORDER) ** 2, -30)
    return np.exp(exponents.astype(np.float32))


def wavelet_peak(series: Series) -> WaveletPeak:
    scalogram = Scalogram(series)
    periods = scalogram.periods
    octaves = [scalogram.power(slice(n, n + VOICES)) for n in range(0, len(periods), VOICES)]
    total = np.concatenate([power.mean(axis=1) for power in octaves]).astype(float)
    mean_square = sum(float(np.vdot(power, power)) / power.shape[1] for power in octaves)
    centre, width = _gaussian_at_peak(total)
    near = slice(max(round(centre - width), 0), round(centre + width) + 1)
    period = periods[0] * 2 ** (centre / VOICES)
    return WaveletPeak(
        period,
        period * width * math.log(2) / VOICES,
        float(scalogram.power(near).mean(axis=0).std()),
        math.sqrt(max(mean_square / len(total) - total.mean() ** 2, 0)),
    )


def _gaussian_at_peak(heights: Array) -> tuple[float, float]:
    """The centre and deviation, in rows, of a Gaussian through the top half of the highest peak."""
    peak = int(heights.argmax())
    low = np.flatnonzero(heights < heights[peak] / 2)
    rows = np.arange(
        low[low < peak].max(initial=0), low[low > peak].min(initial=len(heights) - 1) + 1
    )
    if 0 < peak < len(heights) - 1:
        bend, slope, _ = np.polyfit(rows - peak, np.log(heights[rows] + 1e-30), 2, w=heights[rows])
        if bend < 0 and rows[0] <= (centre := peak - slope / (2 * bend)) <= rows[-1]:
            return centre, min(math.sqrt(-0.5 / bend), len(rows))
    # Power that still rises at the end of the range has no peak to fit.
    return peak, len(rows) / 2
