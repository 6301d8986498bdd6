"""Splits a curve into its strongest sinusoids and the continuum beneath them."""

import math
from typing import NamedTuple

import numpy as np

from lcplug_core import Array, LightCurve, once_per_curve
from lcplug_core.numerics.grid import EvenGrid
from lcplug_core.numerics.jit import kernel
from lcplug_core.numerics.peaks import separated_peaks
from lcplug_core.numerics.sinusoids import remove_sinusoids
from lcplug_core.numerics.spectrum import Spectrum, amplitude_spectrum
from lcplug_variability.continuum import Continuum, continuum_of
from lcplug_variability.series import centred, fine_grid

# Several well-separated peaks are taken from each transform, which is what costs time.
PEAKS_PER_ROUND = (4, 7)
SIGNIFICANT_CONTRAST = 4.0
LEAST_CYCLES = 2.5


class Decomposition(NamedTuple):
    """Sinusoids are listed as they were removed, about strongest first.

    `left` is the scatter after each; `contrast` is amplitude over the local noise amplitude;
    `merit` is the amplitude, discounted where it hardly stands above the noise. The `dominant`
    one is the strongest, passing over those that are only part of a trend.
    """

    grid: EvenGrid
    scatter: float
    spectrum: Spectrum
    continuum: Continuum
    frequency: Array
    amplitude: Array
    left: Array
    contrast: Array
    merit: Array
    dominant: int

    def is_overtone_of_drift(self, mode: int) -> bool:
        """Whether it may be a harmonic of something stronger, seen for too few cycles."""
        slow = self.frequency * self.grid.span_days < LEAST_CYCLES
        near = self.frequency > self.frequency[mode] / 3.5
        return bool((slow & near & (self.amplitude > 1.5 * self.amplitude[mode])).any())

    @property
    def white_scatter(self) -> float:
        """The white noise of one cell."""
        return math.sqrt(self.continuum.white / (2 * self.grid.step_days))


@once_per_curve
def decompose(curve: LightCurve) -> Decomposition:
    grid = fine_grid(curve)
    (residual, scatter), span, found = centred(grid.flux), grid.span_days, []
    first = spectrum = amplitude_spectrum(grid, residual)
    for number, peaks in enumerate(PEAKS_PER_ROUND):
        if number:
            spectrum = amplitude_spectrum(grid, residual)
        indices = separated_peaks(spectrum.amplitude, peaks, spectrum.oversampling).tolist()
        starts = np.array([spectrum.peak_frequency(index) for index in indices])
        # Only the strongest leave enough behind to be worth refining on the true times.
        found.append(remove_sinusoids(grid.time, residual, starts, 0.0 if number else 0.25 / span))
    table = np.concatenate(found, axis=1)
    frequency, amplitude, left = np.maximum(table[0], 0.25 / span), table[1], table[2]
    continuum = continuum_of(grid, amplitude_spectrum(grid, residual, 1))
    contrast = amplitude / continuum.noise_amplitude(frequency)
    return Decomposition(
        *(grid, scatter, first, continuum, frequency, amplitude, left, contrast),
        *_merits(frequency, amplitude, contrast, 1.5 / span),
    )


@kernel
def _merits(
    frequency: Array, amplitude: Array, contrast: Array, slowest: float
) -> tuple[Array, int]:
    merit, dominant, best = np.empty(len(frequency)), 0, -1.0
    for mode in range(len(merit)):
        merit[mode] = amplitude[mode] * min(contrast[mode] / 6, 1) ** 2
        standing = merit[mode] * (0.02 if frequency[mode] < slowest else 1)
        if standing > best:
            dominant, best = mode, standing
    return merit, dominant
