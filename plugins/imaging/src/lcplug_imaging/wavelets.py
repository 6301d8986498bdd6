"""The continuous wavelet transform with a Morse wavelet, by a bank of filters on the FFT."""

from collections.abc import Hashable
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from lcplug_core import Array, require_positive
from lcplug_imaging.arrays import (
    Values,
    averaged,
    averaging,
    bars,
    beside,
    library,
    modulus,
    windows,
)
from lcplug_imaging.series import Square

NYQUIST = 0.5
# A filter's band ends where its response falls below this.
FAINTEST = 1e-4
MOST_SCALES = 2048
# Keeps the workings in a processor's cache.
SCALES_AT_ONCE = 16


@dataclass(frozen=True)
class Cwt(Square):
    """The modulus of the transform: time runs to the right, and frequency falls from the top.

    The scales go down `octaves` from the Nyquist frequency, with `voices` in each. A sine has its
    own amplitude on its ridge. The series is mirrored at its ends.
    """

    voices: int = 12
    octaves: int = 8
    gamma: float = 3.0
    time_bandwidth: float = 60.0

    def __post_init__(self) -> None:
        super().__post_init__()
        require_positive(self, "voices", "octaves", "gamma", "time_bandwidth")
        if self.voices * self.octaves > MOST_SCALES:
            raise ValueError(f"voices times octaves must be at most {MOST_SCALES}")

    def frequencies_per_day(self, step_days: float) -> Array:
        """The frequency of each row of the image."""
        peaks = self._peaks()
        return np.exp(np.log(peaks) @ averaging(len(peaks), self.pixels)) / step_days

    def transform(self, series: Values) -> Values:
        return self.finish(self.groundwork(series))

    def groundwork_key(self) -> Hashable:
        # A subclass that draws in its own way must not be bypassed.
        if (type(self).transform, type(self).series) != (Cwt.transform, Cwt.series):
            return None
        return Cwt(self.pixels, self.voices, self.octaves, self.gamma, self.time_bandwidth)

    def finish(self, moduli: Values) -> Values:
        if (scales := moduli.shape[1]) < self.pixels:
            return moduli[:, beside(moduli, windows, scales, self.pixels)[0]]
        return averaged(moduli.mT, self.pixels).mT

    def _peaks(self) -> Array:
        return NYQUIST * 2.0 ** -(np.arange(1, self.voices * self.octaves + 1) / self.voices)

    def groundwork(self, series: Values) -> Values:
        """The moduli, with a row for each scale and a column for each pixel."""
        xp, (count, size) = library(series), series.shape
        spectrum = xp.fft.rfft(xp.concatenate((series, xp.flip(series, (1,))), axis=1))
        bins, *bank = beside(series, _bank, self, size)
        spectrum, parts = spectrum[:, bins], []
        for filters in bank:
            scales, length = filters.shape
            waves = xp.fft.ifft(spectrum[:, None, :length] * filters)
            moduli = modulus(waves[..., : length // 2])
            if moduli.shape[2] > self.pixels:
                moduli = moduli.reshape(count, scales, self.pixels, -1).mean(axis=3)
            parts.append(moduli)
        return xp.concatenate(parts, axis=1)


@dataclass(frozen=True)
class WaveletSpectrum(Cwt):
    """The transform's root mean square over time, drawn as a bar for each frequency."""

    def finish(self, moduli: Values) -> Values:
        xp = library(moduli)
        strength = xp.sqrt(averaged((moduli**2).mean(axis=2), self.pixels))
        strength = strength / xp.amax(strength, axis=1, keepdims=True).clip(min=1e-30)
        return bars(xp.zeros_like(strength), xp.sqrt(strength), self.pixels)


def morse(ratio: Array, gamma: float, time_bandwidth: float) -> Array:
    """The wavelet's response at a `ratio` to its peak frequency, where it is one."""
    beta = time_bandwidth / gamma
    with np.errstate(divide="ignore"):
        return np.exp(beta * np.log(ratio) + beta / gamma * (1 - ratio**gamma))


def _bank(cwt: Cwt, size: int) -> list[Array]:
    """The bins of the spectrum to take, then the filters on them, in groups of one length.

    A scale needs an inverse transform only as long as its filter. Most pass only low frequencies,
    and so cost just one point for each pixel.
    """
    frequency = np.arange(size + 1) / (2 * size)
    responses = morse(frequency / cwt._peaks()[:, None], cwt.gamma, cwt.time_bandwidth)
    responses[responses < FAINTEST] = 0
    ends = (np.sign(responses) * np.arange(size + 1)).argmax(axis=1) + 1
    lengths = 2 * cwt.pixels * np.ceil(ends / (2 * cwt.pixels)).astype(int)
    bins = np.arange(lengths.max())
    responses = np.pad(responses, ((0, 0), (0, len(bins))))
    bank = [np.minimum(bins, size)]
    for (length, _), scales in groupby(
        range(len(ends)), lambda n: (lengths[n], n // SCALES_AT_ONCE)
    ):
        # This delay puts each point at the middle of the stretch that it stands for.
        delay = np.exp(1j * np.pi * bins[:length] * (1 / length - 0.5 / size))
        bank.append((responses[list(scales), :length] * delay * length / size).astype(np.complex64))
    return bank
