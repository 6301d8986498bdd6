"""The building blocks of every simulated star, as seen through exposures of finite length."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lcplug_core import Array

PROFILE_POINTS = 4096
SPARSE_NOISE_STEPS = 8000
PHASE = np.arange(PROFILE_POINTS) / PROFILE_POINTS


@dataclass(frozen=True, eq=False)
class Signal:
    """A star's relative flux in every exposure, and its period if it has one.

    `noise_ceiling` is the most white noise, in half an hour, that leaves its class visible.
    """

    flux: Array
    noise_ceiling: float
    period_days: float = math.nan


@dataclass(frozen=True)
class Sky:
    """Back-to-back exposures, and the source of chance."""

    random: np.random.Generator
    size: int
    step_days: float

    @cached_property
    def time(self) -> Array:
        return np.arange(self.size) * self.step_days

    @property
    def span_days(self) -> float:
        return self.size * self.step_days

    def between(self, low: float, high: float) -> float:
        return float(self.random.uniform(low, high))

    def log_between(self, low: float, high: float) -> float:
        return math.exp(self.between(math.log(low), math.log(high)))

    def chance(self, share: float) -> bool:
        return bool(self.random.random() < share)

    def sinusoids(self, frequencies: Array, amplitudes: Array) -> Array:
        smeared = amplitudes * np.sinc(frequencies * self.step_days)
        flux = np.zeros(self.size)
        for frequency, amplitude in zip(frequencies, smeared, strict=True):
            cycles = self.time * frequency + self.random.random()
            # Reduced phases suit single precision, whose sine is many times faster.
            flux += amplitude * np.sin((math.tau * (cycles - np.floor(cycles))).astype(np.float32))
        return flux

    def repeat(self, profile: Array, period_days: float, wobble: Array | float = 0.0) -> Array:
        """Repeat a profile given at `PHASE`. `wobble` shifts each exposure, in cycles."""
        orders = np.arange(PROFILE_POINTS // 2 + 1)
        smeared = np.fft.irfft(
            np.fft.rfft(profile) * np.sinc(orders * self.step_days / period_days)
        )
        phase = (self.time / period_days + self.random.random() + wobble) % 1
        return np.interp(phase, np.r_[PHASE, 1], np.r_[smeared, smeared[0]])

    def noise(self, density: Callable[[Array], Array]) -> Array:
        """Gaussian noise with this one-sided power density, a function of cycles a day."""
        length = 1 << (2 * self.size).bit_length()
        frequency = np.fft.rfftfreq(length, self.step_days)[1:]
        size = np.sqrt(density(frequency) * length / (4 * self.step_days))
        size *= np.sinc(frequency * self.step_days)
        real, imaginary = self.random.normal(size=(2, len(size))) * size
        return np.fft.irfft(np.r_[0, real + 1j * imaginary])[: self.size]

    def red_noise(self, timescale_days: float, slope: float = 2.0) -> Array:
        """Noise that is flat at long timescales and a power law at short, with unit scatter."""
        flux = self.noise(lambda f: 1 / (1 + (math.tau * f * timescale_days) ** slope))
        return (flux - flux.mean()) / flux.std()

    def pulses(
        self, centres: Array, heights: Array, rises: Array, falls: Array, shape: float
    ) -> Array:
        """Add up pulses that fade as `exp(-(time / width) ** shape)` on either side."""
        flux, reach = np.zeros(self.size), 7 ** (1 / shape)
        for centre, height, rise, fall in zip(centres, heights, rises, falls, strict=True):
            near = slice(
                *np.searchsorted(self.time, [centre - reach * rise, centre + reach * fall])
            )
            offset = self.time[near] - centre
            flux[near] += height * np.exp(-(np.maximum(-offset / rise, offset / fall) ** shape))
        return flux

    def moments(self, per_day: float, least: int = 0) -> Array:
        """Random times at a mean rate."""
        count = max(self.random.poisson(per_day * self.span_days), least)
        return self.random.uniform(0, self.span_days, count)


@dataclass(frozen=True)
class SparseSky(Sky):
    """Exposures of `step_days` at any sorted times from zero. It has no `noise` of any density.

    `blueness` is the log of a pulsator's amplitude in each exposure's band, over that in V.
    """

    epochs: Array
    blueness: Array | float = 0.0

    @cached_property
    def time(self) -> Array:
        return self.epochs

    @property
    def span_days(self) -> float:
        return float(self.epochs[-1])

    def red_noise(self, timescale_days: float, slope: float = 2.0) -> Array:
        """Drawn on an even grid, in a time from which gaps that erase all memory are cut."""
        time = np.cumsum(np.minimum(np.diff(self.time, prepend=0) / timescale_days, 4))
        step = max(min(0.25, time[-1] / 500), time[-1] / SPARSE_NOISE_STEPS)
        grid = Sky(self.random, int(time[-1] / step) + 2, step)
        return np.interp(time, grid.time, grid.red_noise(1, slope))
