"""Features of the dominant cycle: its shape, and how well one cycle matches the next."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from lcplug_core import LightCurve
from lcplug_core.numerics.sinusoids import phasors
from lcplug_variability.cycles import cycle_shape, cycle_sums, dominant_cycle, envelope, steadiness
from lcplug_variability.prewhitening import decompose
from lcplug_variability.series import TINY, log_ratio, moments

BLOCK_CYCLES = (2, 8)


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
        amplitudes = cycle.amplitudes.tolist()
        whole, halves = amplitudes[1::2], [*map(abs, amplitudes[::2])]
        first = abs(whole[0]) + TINY
        found = {f"harmonic_{k}": log_ratio(abs(whole[k - 1]), first) for k in (2, 3, 4)}
        for order in (2, 3):
            shape = whole[order - 1] / first * (whole[0].conjugate() / first) ** order
            found[f"pointed_{order}"], found[f"leaning_{order}"] = shape.real, shape.imag
            found[f"phase_{order}"] = math.atan2(shape.imag, shape.real) % math.tau
        mean, rising, extent, minima, maxima = cycle_shape(cycle.amplitudes)
        variance, white = moments(cycle.flux)[0] ** 2 + TINY**2, parts.white_scatter**2
        misfit = max(variance - cycle.explained, 0)
        noise = parts.continuum.noise_amplitude(
            np.array([cycle.frequency / 2, 2 * cycle.frequency])
        )
        found |= {
            "alternation_contrast": log_ratio(halves[0], noise.item(0)),
            "harmonic_contrast": log_ratio(abs(whole[1]), noise.item(1)),
            "alternation_place": (minima - maxima) / (minima + maxima + TINY),
            "high_harmonics": log_ratio(math.hypot(abs(whole[4]), abs(whole[5])), first),
            "alternation": log_ratio(halves[0], first),
            "alternation_detail": log_ratio(math.hypot(*halves[1:]), first),
            "unequal_minima": minima / (extent + TINY),
            "unequal_maxima": maxima / (extent + TINY),
            "rise_share": rising,
            "cycle_skewness": moments(mean)[1],
            "cycle_misfit": math.log10(misfit / variance + 1e-5),
            "cycle_misfit_signal": math.log10(
                min(max(misfit - white, 0) / max(variance - white, 0.05 * variance), 1) + 1e-3
            ),
        }
        time, step = parts.grid.time, parts.grid.step_days
        # A cycle of few cells is not measured alone, but with its neighbours.
        unit = math.ceil(8 * step * cycle.frequency) / cycle.frequency
        sums = cycle_sums(time, cycle.flux, *phasors(time, cycle.frequency), unit)
        for cycles in BLOCK_CYCLES:
            swing, drift = steadiness(sums, cycles, 0.7 * cycles * unit / step)
            found[f"amplitude_swing_{cycles}"], found[f"drift_{cycles}"] = swing, drift
        blocks, tops, bottoms, found["envelope_correlation"] = envelope(sums, 0.8 * unit / step)
        found["envelope_asymmetry"] = log_ratio(tops, bottoms) if blocks > 2 else math.nan
        return found
