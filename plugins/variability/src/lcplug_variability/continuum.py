"""The smooth level of a spectrum, beneath its peaks."""

import math
from typing import NamedTuple

import numpy as np

from lcplug_core import Array
from lcplug_core.numerics.grid import EvenGrid
from lcplug_core.numerics.jit import kernel, subroutine
from lcplug_core.numerics.spectrum import Spectrum
from lcplug_variability.series import TINY

# The mean of exponentially distributed power, over its geometric mean.
MEAN_PER_GEOMETRIC = float(np.exp(np.euler_gamma))
BANDS_PER_DECADE = 12
BAND_EDGES_PER_DAY = 24.0 * 10.0 ** (np.arange(-36, 9) / BANDS_PER_DECADE)
LEAST_BINS_PER_BAND = 3
WELL_MEASURED_BINS = 30
# Prewhitening digs a hole in red noise, so the noise at a peak is read from wider bands.
NEARBY = np.array([0.6, 0.8, 1.0, 1.25, 1.6])
_JUST_THERE = np.ones(1)
# Each is under two, so their product cannot overflow.
_MANTISSAS_AT_ONCE = 960


class Continuum(NamedTuple):
    """Power density (relative flux squared per cycle a day) in logarithmic bands.

    `white` is the lowest density of a well-measured band.
    """

    frequency: Array
    density: Array
    bins: Array
    white: float
    observed_days: float

    def at(self, frequency: Array) -> Array:
        return _mean_density(self.frequency, self.density, frequency, _JUST_THERE, 1.0)

    def noise_amplitude(self, frequency: Array) -> Array:
        scale = 2 / self.observed_days
        return np.sqrt(_mean_density(self.frequency, self.density, frequency, NEARBY, scale))


def continuum_of(grid: EvenGrid, spectrum: Spectrum) -> Continuum:
    """Geometric means in bands, which peaks barely move."""
    days, step = len(grid.cell) * grid.step_days, spectrum.step_per_day
    per_square = MEAN_PER_GEOMETRIC * days / 2
    return Continuum(*_bands(spectrum.amplitude, step, spectrum.oversampling, per_square), days)


@kernel
def _bands(
    amplitude: Array, step: float, resolution: float, scale: float
) -> tuple[Array, Array, Array, float]:
    """Bands too narrow to measure are joined to the next."""
    table, count, start = np.empty((3, len(BAND_EDGES_PER_DAY))), 0, max(1, int(resolution + 0.5))
    most_bins, white = 0.0, math.inf
    for edge in BAND_EDGES_PER_DAY:
        stop = int(edge / step)
        if stop < len(amplitude) and stop - start >= LEAST_BINS_PER_BAND * resolution:
            table[0, count] = math.sqrt(start * stop) * step
            table[1, count] = _geometric_mean(amplitude[start:stop]) ** 2 * scale
            table[2, count] = (stop - start) / resolution
            most_bins = max(most_bins, table[2, count])
            count, start = count + 1, stop
    for number in range(count):
        if table[2, number] >= min(WELL_MEASURED_BINS, most_bins):
            white = min(white, table[1, number])
    return table[0, :count], table[1, :count], table[2, :count], white


@subroutine
def _geometric_mean(amplitude: Array) -> float:
    """Adding the floats' exponents and multiplying their mantissas vectorises; `log` does not."""
    total = 0.0
    for start in range(0, len(amplitude), _MANTISSAS_AT_ONCE):
        some, exponents, product = amplitude[start : start + _MANTISSAS_AT_ONCE], 0, 1.0
        for index in range(len(some)):
            bits = np.float32(some[index] + np.float32(TINY)).view(np.int32)
            exponents += int(bits >> 23) - 127
            product *= float(np.int32(bits & 0x7FFFFF | 127 << 23).view(np.float32))
        total += exponents * math.log(2) + math.log(product)
    return math.exp(total / len(amplitude))


@kernel
def _mean_density(
    known: Array, density: Array, frequencies: Array, multiples: Array, scale: float
) -> Array:
    """At each frequency, the scaled mean over its ascending multiples of the power law that joins
    the bands on either side.
    """
    means = np.zeros(len(frequencies))
    for number in range(len(frequencies)):
        above = 0
        for multiple in multiples:
            frequency = frequencies[number] * multiple
            while above < len(known) and known[above] < frequency:
                above += 1
            below, slope = max(above - 1, 0), 0.0
            if 0 < above < len(known):
                rise, run = density[above] / density[below], known[above] / known[below]
                slope = math.log(rise) / math.log(run)
            found = density[below] * (frequency / known[below]) ** slope
            means[number] += found * scale / len(multiples)
    return means
