"""Features of the dominant cycle: its shape, and how well one cycle matches the next."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from lcplug_core import Array, LightCurve, once_per_curve
from lcplug_core.numerics.jit import kernel
from lcplug_variability.prewhitening import decompose
from lcplug_variability.series import TINY, log_ratio, moments, running_mean
from lcplug_variability.sinusoids import fit_harmonics, phasors

# Harmonics of half the dominant frequency, since that is a binary's orbital frequency.
HALF_HARMONICS = 12
PROFILE_BINS = 96
_WAVES = np.exp(
    2j * np.pi * np.outer(np.arange(PROFILE_BINS) / PROFILE_BINS, np.arange(1, HALF_HARMONICS + 1))
)
BLOCK_CYCLES = (2, 8)


@dataclass(frozen=True, eq=False)
class Cycle:
    """A Fourier series over two dominant periods, fitted once slower changes are removed."""

    frequency: float
    flux: Array
    amplitudes: Array
    explained: float

    @property
    def profile(self) -> Array:
        return np.einsum("ij,j->i", _WAVES, self.amplitudes).real


@once_per_curve
def dominant_cycle(curve: LightCurve) -> Cycle:
    parts = decompose(curve)
    grid, frequency = parts.grid, float(parts.frequency[parts.dominant])
    # A mean over an even number of whole cycles holds none of the cycle itself.
    pairs = max(1, round(0.5 * frequency))
    flux = parts.flux - running_mean(grid, parts.flux, grid.cells(pairs / frequency))
    return Cycle(frequency, flux, *fit_harmonics(grid.time, flux, frequency / 2, HALF_HARMONICS))


@dataclass(frozen=True)
class Harmonics:
    meanings: ClassVar = {
        **{
            f"harmonic_{order}": f"log10 of harmonic {order}'s amplitude over the first's"
            for order in (2, 3, 4)
        },
        **{
            f"{name}_{order}": meaning.format(order)
            for order in (2, 3)
            for name, meaning in {
                "pointed": "harmonic {}'s part in phase with the first: how sharp the extremes are",
                "leaning": "harmonic {}'s part in quadrature: how far the cycle leans in time",
                "phase": "harmonic {}'s phase relative to the first, in radians",
            }.items()
        },
        "high_harmonics": "log10 of harmonics 5 and 6 over the first",
        "alternation": "log10 of the term at half the frequency over the first: unequal cycles",
        "alternation_detail": "log10 of the other half-integer terms over the first",
        "alternation_contrast": "log10 of the term at half the frequency over the noise there",
        "harmonic_contrast": "log10 of the second harmonic over the noise there",
        "alternation_place": "1 where only the minima alternate, -1 where only the maxima do",
        "unequal_minima": "difference of successive minima over the range",
        "unequal_maxima": "difference of successive maxima over the range",
        "rise_share": "share of the cycle spent brightening",
        "cycle_skewness": "skewness of the mean cycle",
        "cycle_misfit": "log10 of the share of the variance that a fixed cycle leaves",
        "cycle_misfit_signal": "log10 of the signal's share that a fixed cycle leaves (Cody's Q)",
        **{
            f"{name}_{cycles}": meaning.format(cycles)
            for cycles in BLOCK_CYCLES
            for name, meaning in {
                "amplitude_swing": "log10 of the scatter in amplitude of blocks of {} cycles",
                "drift": "log10 of the change in amplitude and phase between blocks of {} cycles",
            }.items()
        },
        "envelope_asymmetry": "log10 of the scatter of cycles' maxima over that of their minima",
        "envelope_correlation": "correlation of maxima with minima: negative for beating",
    }

    def extract(self, curve: LightCurve) -> dict[str, float]:
        parts, cycle = decompose(curve), dominant_cycle(curve)
        whole, halves = cycle.amplitudes[1::2].tolist(), np.abs(cycle.amplitudes[::2]).tolist()
        first = abs(whole[0]) + TINY
        found = {f"harmonic_{k}": log_ratio(abs(whole[k - 1]), first) for k in (2, 3, 4)}
        for order in (2, 3):
            shape = whole[order - 1] / first * (whole[0].conjugate() / first) ** order
            found[f"pointed_{order}"], found[f"leaning_{order}"] = shape.real, shape.imag
            found[f"phase_{order}"] = math.atan2(shape.imag, shape.real) % math.tau
        profile = cycle.profile
        from_minimum = np.concatenate([profile, profile, profile])[int(profile.argmin()) :]
        one, other = from_minimum[PROFILE_BINS // 4 :][:PROFILE_BINS].reshape(2, -1)
        peaks = from_minimum[:PROFILE_BINS].reshape(2, -1).max(axis=1).tolist()
        mean, extent = one + other, max(peaks) - float(from_minimum[0]) + TINY
        variance, white = moments(cycle.flux)[0] ** 2 + TINY**2, parts.white_scatter**2
        misfit = max(variance - cycle.explained, 0)
        minima, maxima = float(one.min() - from_minimum[0]), abs(peaks[0] - peaks[1])
        noise = parts.noise_amplitude(cycle.frequency * np.array([0.5, 2.0]))
        found |= {
            "alternation_contrast": log_ratio(halves[0], noise[0]),
            "harmonic_contrast": log_ratio(abs(whole[1]), noise[1]),
            "alternation_place": (minima - maxima) / (minima + maxima + TINY),
            "high_harmonics": log_ratio(math.hypot(abs(whole[4]), abs(whole[5])), first),
            "alternation": log_ratio(halves[0], first),
            "alternation_detail": log_ratio(math.hypot(*halves[1:]), first),
            "unequal_minima": minima / extent,
            "unequal_maxima": maxima / extent,
            "rise_share": (mean.argmax() - mean.argmin()) % len(mean) / len(mean),
            "cycle_skewness": moments(mean)[1],
            "cycle_misfit": math.log10(misfit / variance + 1e-5),
            "cycle_misfit_signal": math.log10(
                min(max(misfit - white, 0) / max(variance - white, 0.05 * variance), 1) + 1e-3
            ),
        }
        time, step = parts.grid.time, parts.grid.step_days
        # A cycle of few cells is not measured alone, but with its neighbours.
        unit = math.ceil(8 * step * cycle.frequency) / cycle.frequency
        real, imaginary, count, high, low = cycle_sums(
            time, cycle.flux, *phasors(time, cycle.frequency), unit
        )
        for cycles in BLOCK_CYCLES:
            swing, drift = steadiness(real, imaginary, count, cycles, 0.7 * cycles * unit / step)
            found[f"amplitude_swing_{cycles}"], found[f"drift_{cycles}"] = swing, drift
        full = count > 0.8 * unit / step
        high, low = high[full], low[full]
        tops, bottoms, both = moments(high)[0], moments(low)[0], moments(high + low)[0]
        covariance = (both**2 - tops**2 - bottoms**2) / 2
        return found | {
            "envelope_asymmetry": log_ratio(tops, bottoms) if len(high) > 2 else math.nan,
            "envelope_correlation": covariance / (tops * bottoms + TINY**2),
        }


@kernel
def cycle_sums(time: Array, flux: Array, cosine: Array, sine: Array, unit: float) -> Array:
    """Rows for blocks `unit` days long: the two Fourier sums, the count, the top and the bottom."""
    sums = np.zeros((5, int(time[-1] / unit) + 1))
    for point in range(len(time)):
        block = min(int(time[point] / unit), sums.shape[1] - 1)
        sums[0, block] += flux[point] * cosine[point]
        sums[1, block] += flux[point] * sine[point]
        sums[2, block] += 1
        sums[3, block] = max(sums[3, block], flux[point])
        sums[4, block] = min(sums[4, block], flux[point])
    return sums


@kernel
def steadiness(
    real: Array, imaginary: Array, count: Array, join: int, least: float
) -> tuple[float, float]:
    """How the sinusoid differs among runs of `join` blocks that hold `least` points or more."""
    runs = pairs = total = square = change = last_x = last_y = 0.0
    follows = False
    for start in range(0, len(count) - join + 1, join):
        x = y = points = 0.0
        for block in range(start, start + join):
            x += real[block]
            y += imaginary[block]
            points += count[block]
        if points >= least:
            x, y = x / points, y / points
            runs += 1
            total += math.sqrt(x * x + y * y)
            square += x * x + y * y
            if follows:
                pairs += 1
                change += (x - last_x) ** 2 + (y - last_y) ** 2
            last_x, last_y = x, y
        follows = points >= least
    if pairs == 0 or total == 0:
        return math.nan, math.nan
    swing = math.sqrt(max(square * runs / total**2 - 1, 0.0))
    return math.log10(swing + 1e-3), math.log10(math.sqrt(change / pairs * runs / square) + 1e-3)
