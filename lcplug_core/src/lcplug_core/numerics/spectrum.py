"""Amplitude spectra and autocorrelations of values on an even grid, by real FFT."""

import math
from bisect import bisect_left
from dataclasses import dataclass

import numpy as np

from lcplug_core.numerics.grid import EvenGrid
from lcplug_core.numerics.jit import kernel
from lcplug_core.roles import Array

_FAST_LENGTHS = sorted(
    odd << power for odd in (1, 3, 5, 9, 15, 25, 27, 45) for power in range(1, 32)
)


@dataclass(frozen=True, eq=False)
class Spectrum:
    """`amplitude[i]` is that of a sine of `i * step_per_day` cycles a day, up to Nyquist."""

    amplitude: Array
    step_per_day: float
    oversampling: float

    def index(self, per_day: float) -> int:
        return min(round(per_day / self.step_per_day), len(self.amplitude) - 1)

    def peak_frequency(self, index: int) -> float:
        return vertex(self.amplitude, index) * self.step_per_day


def fast_length(least: float) -> int:
    """The next even length that transforms quickly."""
    return _FAST_LENGTHS[bisect_left(_FAST_LENGTHS, least)]


def amplitude_spectrum(grid: EvenGrid, values: Array, oversampling: float = 2) -> Spectrum:
    """The spectrum of one value for each filled cell. Subtract their mean first."""
    length = fast_length(oversampling * grid.size)
    series = grid.spread(values, length=length)
    amplitude = _moduli(np.fft.rfft(series).view(np.float64), 2 / len(values))
    return Spectrum(amplitude, 1 / (length * grid.step_days), length / grid.size)


@kernel
def _moduli(pairs: Array, scale: float) -> Array:
    """NumPy's absolute value guards against overflow, which costs a third of the transform."""
    moduli = np.empty(len(pairs) // 2)
    for index in range(len(moduli)):
        moduli[index] = scale * math.sqrt(pairs[2 * index] ** 2 + pairs[2 * index + 1] ** 2)
    return moduli


def lagged_products(grid: EvenGrid, spectrum: Spectrum) -> Array:
    """The sum of `x[i] * x[i + lag]` at each lag in cells, as far as the spectrum's oversampling
    allows: 1.5 reaches half the span, and 2 all of it.
    """
    products = np.fft.irfft(spectrum.amplitude**2)
    return products[: min(len(products) - grid.size, grid.size)] * (len(grid.cell) / 2) ** 2


def vertex(series: Array, index: int) -> float:
    """Where the parabola through a local maximum and its neighbours peaks."""
    if not 0 < index < len(series) - 1:
        return float(index)
    before, peak, after = series[index - 1 : index + 2].tolist()
    bend = before - 2 * peak + after
    return index + max(-0.5, min(0.5, 0.5 * (before - after) / bend)) if bend < 0 else float(index)
