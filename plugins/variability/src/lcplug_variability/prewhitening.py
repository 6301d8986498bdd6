"""Splits a curve into its strongest sinusoids and the continuum beneath them."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lcplug_core import Array, LightCurve, once_per_curve
from lcplug_core.numerics.grid import EvenGrid
from lcplug_core.numerics.jit import kernel
from lcplug_core.numerics.spectrum import Spectrum, amplitude_spectrum
from lcplug_variability.series import TINY, fine_grid, moments
from lcplug_variability.sinusoids import remove_sinusoids

# Several well-separated peaks are taken from each transform, which is what costs time.
PEAKS_PER_ROUND = (4, 7)
# The mean of exponentially distributed power, over its geometric mean.
MEAN_PER_GEOMETRIC = float(np.exp(np.euler_gamma))
BANDS_PER_DECADE = 12
BAND_EDGES_PER_DAY = 24.0 * 10.0 ** (np.arange(-36, 9) / BANDS_PER_DECADE)
LEAST_BINS_PER_BAND = 3
SIGNIFICANT_CONTRAST = 4.0
LEAST_CYCLES = 2.5
NEARBY = np.array([0.6, 0.8, 1.0, 1.25, 1.6])


class Mode(NamedTuple):
    frequency: float
    amplitude: float
    contrast: float

    @property
    def merit(self) -> float:
        """The amplitude, discounted where it hardly stands above the noise."""
        return self.amplitude * min(self.contrast / 6, 1) ** 2


@dataclass(frozen=True, eq=False)
class Continuum:
    """Power density (relative flux squared per cycle a day) in logarithmic bands."""

    frequency: Array
    density: Array
    bins: Array

    def at(self, frequency: Array) -> Array:
        return np.exp(np.interp(np.log(frequency), np.log(self.frequency), np.log(self.density)))


@dataclass(frozen=True, eq=False)
class Decomposition:
    """Sinusoids are listed as they were removed, about strongest first.

    `left` is the scatter after each; `contrast` is amplitude over the local noise amplitude.
    """

    grid: EvenGrid
    flux: Array
    scatter: float
    spectrum: Spectrum
    frequency: Array
    amplitude: Array
    contrast: Array
    left: Array
    continuum: Continuum
    white_density: float

    @cached_property
    def modes(self) -> list[Mode]:
        # A dozen numbers are handled faster in plain Python than in arrays.
        columns = self.frequency.tolist(), self.amplitude.tolist(), self.contrast.tolist()
        return list(map(Mode, *columns))

    @cached_property
    def dominant(self) -> int:
        """The strongest sinusoid, passing over those that are only part of a trend."""
        slowest = 1.5 / self.grid.span_days
        merits = [mode.merit * (0.02 if mode.frequency < slowest else 1) for mode in self.modes]
        return merits.index(max(merits))

    def noise_amplitude(self, frequency: Array) -> Array:
        return _noise_amplitude(self.grid, self.continuum, frequency)

    def is_overtone_of_drift(self, mode: int) -> bool:
        """Whether it may be a harmonic of something stronger, seen for too few cycles."""
        slow = self.frequency * self.grid.span_days < LEAST_CYCLES
        near = self.frequency > self.frequency[mode] / 3.5
        return bool((slow & near & (self.amplitude > 1.5 * self.amplitude[mode])).any())

    @property
    def white_scatter(self) -> float:
        """The white noise of one cell."""
        return math.sqrt(self.white_density / (2 * self.grid.step_days))


@once_per_curve
def decompose(curve: LightCurve) -> Decomposition:
    grid = fine_grid(curve)
    flux = grid.flux - grid.flux.sum() / len(grid.flux)
    residual, found = flux.copy(), []
    first = spectrum = amplitude_spectrum(grid, flux)
    for number, peaks in enumerate(PEAKS_PER_ROUND):
        if number:
            spectrum = amplitude_spectrum(grid, residual)
        indices = separated_peaks(spectrum.amplitude, peaks, spectrum.oversampling).tolist()
        starts = np.array([spectrum.peak_frequency(index) for index in indices])
        # Only the strongest leave enough behind to be worth refining on the true times.
        leeway = 0.0 if number else 0.25 / grid.span_days
        found.append(remove_sinusoids(grid.time, residual, starts, leeway))
    frequencies, amplitudes, left = np.concatenate(found, axis=1)
    frequencies = np.maximum(frequencies, 0.25 / grid.span_days)
    continuum = continuum_of(grid, amplitude_spectrum(grid, residual, 1))
    noise = _noise_amplitude(grid, continuum, frequencies)
    well_measured = continuum.density[continuum.bins >= min(30, continuum.bins.max())]
    return Decomposition(
        *(grid, flux, moments(flux)[0], first),
        *(frequencies, amplitudes, amplitudes / noise, left),
        *(continuum, float(well_measured.min())),
    )


def continuum_of(grid: EvenGrid, spectrum: Spectrum) -> Continuum:
    """Geometric means in bands, which peaks barely move."""
    logs, step = np.log(spectrum.amplitude + TINY), spectrum.step_per_day
    per_square = MEAN_PER_GEOMETRIC * len(grid.cell) * grid.step_days / 2
    return Continuum(*_bands(logs, step, spectrum.oversampling, per_square))


@kernel
def _bands(logs: Array, step: float, resolution: float, scale: float) -> tuple[Array, Array, Array]:
    """Bands too narrow to measure are joined to the next."""
    table, count, start = np.empty((3, len(BAND_EDGES_PER_DAY))), 0, max(1, int(resolution + 0.5))
    for edge in BAND_EDGES_PER_DAY:
        stop = int(edge / step)
        if stop < len(logs) and stop - start >= LEAST_BINS_PER_BAND * resolution:
            band, total = logs[start:stop], 0.0
            for index in range(len(band)):
                total += band[index]
            table[0, count] = math.sqrt(start * stop) * step
            table[1, count] = math.exp(2 * total / len(band)) * scale
            table[2, count] = len(band) / resolution
            count, start = count + 1, stop
    return table[0, :count], table[1, :count], table[2, :count]


def _noise_amplitude(grid: EvenGrid, continuum: Continuum, frequency: Array) -> Array:
    # Prewhitening digs a hole in red noise, so the noise at a peak is read from wider bands.
    nearby = continuum.at(frequency[:, None] * NEARBY)
    return np.sqrt(nearby.sum(axis=1) * (2 / (nearby.shape[1] * len(grid.cell) * grid.step_days)))


@kernel
def separated_peaks(amplitude: Array, count: int, resolution: float) -> Array:
    """The highest peaks, each too tall or too distant to be a side lobe of a higher one."""
    block = max(int(2 * resolution), 16)
    blocks = (len(amplitude) - 2) // block + 1
    places, heights = np.zeros(blocks, np.int64), np.zeros(blocks)
    for number in range(blocks):
        place, height = 0, -1.0
        for index in range(1 + number * block, min(1 + (number + 1) * block, len(amplitude))):
            if amplitude[index] > height:
                place, height = index, amplitude[index]
        places[number], heights[number] = place, height
    chosen, taken = np.zeros(count, np.int64), 0
    while taken < count:
        best = 0
        for number in range(blocks):
            if heights[number] > heights[best]:
                best = number
        if heights[best] < 0:
            break
        place, height = places[best], heights[best]
        chosen[taken] = place
        taken += 1
        for number in range(blocks):
            distance = abs(places[number] - place) / resolution
            if distance < 2 or heights[number] < height * max(2.5 / distance, 0.12):
                heights[number] = -1.0
    return chosen[:taken]
