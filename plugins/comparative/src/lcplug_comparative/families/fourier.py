"""The amplitude spectrum. Bands are in cycles per 1,000 steps, so the last ends at Nyquist."""

from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from lcplug_comparative.families import Family, each
from lcplug_comparative.series import PEAKS, Series
from lcplug_core import Array

family = Family("Fourier")

BANDS = list(pairwise([0, 4, 8, 14, 22, 35, 55, 85, 130, 190, 270, 370, 500]))
SPLITS = (6, 12, 24, 50, 100, 200)
PERCENTS = np.array([5, 25, 50, 75, 95])
RANKS = np.array([2, 3, 5, 8, 12])
FLOOR = 1e-12


def _bins(series: Series, per_thousand: ArrayLike) -> Array:
    return np.ceil(np.asarray(per_thousand) * (len(series.power) - 1) / 500).astype(int)


@family.operation(
    each(
        BANDS,
        band_power="log share of the power from {} to {} cycles in 1,000 steps",
        band_contrast="log highest over mean amplitude from {} to {} cycles in 1,000 steps",
    )
)
def bands(series: Series) -> ArrayLike:
    starts, amplitude = _bins(series, [low for low, _ in BANDS]), series.spectrum.amplitude
    # A band too narrow for a short series gets its nearest frequency.
    widths = np.maximum(np.diff(starts, append=len(amplitude)), 1)
    contrast = np.maximum.reduceat(amplitude, starts) * widths / np.add.reduceat(amplitude, starts)
    return np.log10(np.column_stack([np.add.reduceat(series.power, starts) + FLOOR, contrast]))


@family.operation(
    each(
        SPLITS,
        peak_above="log highest peak above {} cycles in 1,000 steps, over the highest below",
        peak_above_mag="log highest amplitude in magnitudes above {} cycles in 1,000 steps",
        peak_above_noise="log highest peak above {} cycles in 1,000 steps, over the noise",
    )
)
def splits(series: Series) -> ArrayLike:
    amplitude, found = series.spectrum.amplitude, []
    noise = np.sort(amplitude[len(amplitude) // 2 :])[len(amplitude) // 4]
    for split in _bins(series, SPLITS):
        above = amplitude[split:].max()
        found.append([above / amplitude[:split].max(), above * series.scatter_mag, above / noise])
    return np.log10(found)


@family.operation(
    each(PERCENTS, power_frequency="log frequency a day below which {}% of the power lies"),
    {
        "power_width": "log ratio of the frequencies below which 75% and 25% of the power lie",
        "spectral_entropy": "entropy of the power spectrum, over its largest possible value",
        "spectral_flatness": "log geometric mean of the power over its arithmetic mean",
        "spectral_centre": "mean log frequency a day, weighted by the power squared",
        "spectral_spread": "deviation of log frequency, weighted by the power squared",
    },
)
def shape(series: Series) -> ArrayLike:
    power = series.power[1:]
    frequency = np.log10(series.spectrum.step_per_day * np.arange(1, len(power) + 1))
    cumulative, logs, squares = power.cumsum(), np.log(power + FLOOR**2), power * power
    below = frequency[cumulative.searchsorted(PERCENTS / 100 * cumulative[-1])]
    centre = squares @ frequency / squares.sum()
    return [
        *below,
        below[3] - below[1],
        -(power @ logs) / np.log(len(power)),
        (logs.mean() + np.log(len(power))) / np.log(10),
        centre,
        np.sqrt(squares @ (frequency - centre) ** 2 / squares.sum()),
    ]


@family.operation(
    each(RANKS, peak_ratio="log amplitude of peak {} over the highest"),
    each(RANKS[:2], peak_offset="log frequency of peak {} over that of the highest"),
    each(RANKS[1:], peaks_frequency="mean log frequency a day of the {} highest peaks"),
    each(RANKS[1:], peaks_spread="deviation of the log frequencies of the {} highest peaks"),
    {
        "peak_frequency": "log frequency a day of the highest peak",
        "peak_height": "log amplitude of the highest peak, in standard deviations",
        "peak_mag": "log amplitude of the highest peak, in magnitudes",
    },
)
def peaks(series: Series) -> ArrayLike:
    height = np.log10(series.spectrum.amplitude[series.peaks])
    frequency = np.log10(series.peaks * series.spectrum.step_per_day)
    means = frequency.cumsum() / np.arange(1, PEAKS + 1)
    variances = np.maximum((frequency**2).cumsum() / np.arange(1, PEAKS + 1) - means**2, 0)
    return [
        *(height[RANKS - 1] - height[0]),
        *(frequency[RANKS[:2] - 1] - frequency[0]),
        *means[RANKS[1:] - 1],
        *np.sqrt(variances[RANKS[1:] - 1]),
        frequency[0],
        height[0],
        height[0] + np.log10(series.scatter_mag),
    ]


@family.operation(
    {
        "harmonic_power": "log power near the main frequency's overtones, over the rest beyond it",
        "stray_power": "log share of the power that is near no multiple of half the main frequency",
        "stray_peak": "log amplitude of the highest such stray peak, over the main one",
        "stray_frequency": "log frequency a day of the highest stray peak",
        "stray_offset": "log frequency of the highest stray peak, over the main one",
    }
)
def strays(series: Series) -> ArrayLike:
    power, main = series.power, 1 / (series.period_days * series.spectrum.step_per_day)
    halves = np.arange(len(power)) * (2 / main)
    # Spots that evolve, or drift in latitude, broaden each harmonic by a few percent.
    reach = np.minimum(0.03 * halves + 3 * series.spectrum.oversampling / main, 0.3)
    stray = np.where(np.abs(halves - np.rint(halves)) > reach, power, 0.0)
    highest, beyond = max(int(stray.argmax()), 1), int(1.25 * main)
    between = stray[beyond:].sum()
    return np.log10(
        [
            (power[beyond:].sum() - between + FLOOR) / (between + FLOOR),
            stray.sum() + FLOOR,
            np.sqrt(stray[highest] / power[series.peaks[0]] + FLOOR),
            highest * series.spectrum.step_per_day,
            highest / main,
        ]
    )
