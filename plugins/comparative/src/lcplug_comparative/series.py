"""A standardised series, and the work on it that the library's operations share."""

from functools import cached_property

import numpy as np

from lcplug_comparative.peaks import highest_peaks
from lcplug_core import Array
from lcplug_core.numerics.fold import fold
from lcplug_core.numerics.grid import EvenGrid
from lcplug_core.numerics.robust import sorted_quantiles
from lcplug_core.numerics.spectrum import Spectrum, amplitude_spectrum, lagged_products

OVERSAMPLING = 3
PEAKS = 12
OCTILES = 8
PHASE_BINS = 64


class Series:
    """Values with zero mean and unit variance, in the cells of a grid that have one.

    `scatter` is the standard deviation that they had, as a share of the light curve's own, and
    `scatter_mag` is the same in magnitudes: NaN where the flux has no level.
    """

    def __init__(
        self, cell: Array, raw: Array, step_days: float, unit: float, unit_mag: float
    ) -> None:
        centred = raw - raw.mean()
        deviation = np.float64(np.sqrt(centred @ centred / (len(raw) - 1)))
        self.values: Array = centred / deviation
        self.scatter, self.scatter_mag = deviation * unit, deviation * unit_mag
        time = (cell - cell[0]) * step_days
        self.grid = EvenGrid(time, self.values, cell - cell[0], step_days)

    def __len__(self) -> int:
        return len(self.values)

    def derived(self, cell: Array, raw: Array, steps: int = 1) -> Series:
        """Another series in the same units, whose cells are `steps` of this one's."""
        return Series(cell, raw, steps * self.grid.step_days, self.scatter, self.scatter_mag)

    @cached_property
    def padded(self) -> Array:
        """The whole grid, with zero in the gaps."""
        return self.grid.spread(self.values)

    @cached_property
    def ordered(self) -> Array:
        return np.sort(self.values)

    def quantiles(self, levels: Array) -> Array:
        return np.array(sorted_quantiles(self.ordered, levels.tolist()))

    @cached_property
    def octiles(self) -> Array:
        """Which eighth of the distribution each value is in, from 0 for the lowest."""
        symbols = np.zeros(len(self), np.uint8)
        for edge in self.ordered[np.arange(1, OCTILES) * len(self) // OCTILES]:
            symbols += self.values >= edge
        return symbols

    @cached_property
    def spectrum(self) -> Spectrum:
        return amplitude_spectrum(self.grid, self.values, OVERSAMPLING)

    @cached_property
    def power(self) -> Array:
        """The share of the variance at each frequency of `spectrum`."""
        power = self.spectrum.amplitude**2
        return power / power.sum()

    @cached_property
    def peaks(self) -> Array:
        """The places of the spectrum's highest resolved peaks; the last repeats if they are few."""
        peaks = highest_peaks(self.spectrum.amplitude, PEAKS, round(2 * self.spectrum.oversampling))
        peaks = peaks if len(peaks) else np.array([len(self.power) - 1])
        return peaks[np.minimum(np.arange(PEAKS), len(peaks) - 1)]

    @cached_property
    def period_days(self) -> float:
        """That of the highest peak."""
        return 1 / self.spectrum.peak_frequency(self.peaks[0])

    @cached_property
    def autocorrelation(self) -> Array:
        products = lagged_products(self.grid, self.spectrum)
        return products / products[0]

    def folded(self, period_days: float) -> tuple[Array, Array]:
        """The mean in each bin of phase, and what is left of the values without that profile."""
        sums, counts = fold(self.grid.time, self.values, period_days, PHASE_BINS)
        [seen] = counts.nonzero()
        profile = sums / np.maximum(counts, 1)
        if len(seen) < PHASE_BINS:
            profile = np.interp(np.arange(PHASE_BINS), seen, profile[seen], period=PHASE_BINS)
        place = self.grid.time * (PHASE_BINS / period_days) + (PHASE_BINS - 0.5)
        whole = place.astype(int)
        slopes, index = np.roll(profile, -1) - profile, whole % PHASE_BINS
        return profile, self.values - profile[index] - slopes[index] * (place - whole)

    @cached_property
    def double_fold(self) -> tuple[Array, Array]:
        """Folded at twice the period, which for most binaries is the orbit."""
        return self.folded(2 * self.period_days)
