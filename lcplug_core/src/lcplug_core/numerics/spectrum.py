"""Amplitude spectra and autocorrelations of values on an even grid, in the values' precision."""

import math
from bisect import bisect_left
from dataclasses import dataclass

import numpy as np

from lcplug_core.numerics import Array
from lcplug_core.numerics.fourier import real_transform
from lcplug_core.numerics.grid import EvenGrid
from lcplug_core.numerics.jit import kernel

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
    amplitude = _moduli(real_transform(grid.cell, values, length), 2 / len(values))
    return Spectrum(amplitude, 1 / (length * grid.step_days), length / grid.size)


@kernel
def _moduli(parts: Array, scale: float) -> Array:
    moduli, factor = np.empty(parts.shape[1], parts.dtype), parts.dtype.type(scale)
    for index in range(len(moduli)):
        real, imaginary = factor * parts[0, index], factor * parts[1, index]
        moduli[index] = math.sqrt(real * real + imaginary * imaginary)
    return moduli


def lagged_products(grid: EvenGrid, spectrum: Spectrum) -> Array:
    """The sum of `x[i] * x[i + lag]` at each lag in cells, as far as the spectrum's oversampling
    allows: 1.5 reaches half the span, and 2 all of it.
    """
    power, length = spectrum.amplitude**2, 2 * len(spectrum.amplitude) - 2
    # The power is real and even, so its inverse transform is the real part of its first half's.
    power[0], power[-1] = power[0] / 2, power[-1] / 2
    products = real_transform(np.arange(len(power)), power, length)[0]
    return products[: min(length - grid.size, grid.size)] * np.float64(
        len(grid.cell) ** 2 / 2 / length
    )


@kernel
def vertex(series: Array, index: int) -> float:
    """Where the parabola through a local maximum and its neighbours peaks."""
    if not 0 < index < len(series) - 1:
        return float(index)
    before, peak, after = np.float64(series[index - 1]), series[index], series[index + 1]
    bend = before - 2 * peak + after
    return index + max(-0.5, min(0.5, 0.5 * (before - after) / bend)) if bend < 0 else float(index)
