"""Features of the prewhitened sinusoids."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from lcplug_core import Array, LightCurve
from lcplug_variability.prewhitening import SIGNIFICANT_CONTRAST, Decomposition, decompose
from lcplug_variability.series import TINY, log_ratio, log_size

# Gravity modes lie between these, and pressure modes above.
GRAVITY_PER_DAY = (0.3, 4.5)
LEFT_AFTER = (1, 2, 4, 8)


@dataclass(frozen=True)
class Modes:
    meanings: ClassVar = {
        "mode_frequency": "log10 of the dominant sinusoid's frequency in cycles a day",
        "mode_amplitude": "log10 of its amplitude",
        "mode_contrast": "log10 of its amplitude over the noise around it",
        "mode_share": "its share of the variance",
        "best_contrast": "log10 of the highest contrast of any sinusoid",
        **{
            f"{name}_{rank}": meaning.format(rank)
            for rank in (2, 3)
            for name, meaning in {
                "mode_frequency": "log10 of unrelated mode {}'s frequency over the dominant's",
                "mode_amplitude": "log10 of unrelated mode {}'s amplitude over the dominant's",
                "mode_contrast": "log10 of unrelated mode {}'s amplitude over the noise",
            }.items()
        },
        **{f"left_after_{n}": f"log10 of the scatter left by {n} sinusoids" for n in LEFT_AFTER},
        "left_after_all": "log10 of the share of the scatter that all the sinusoids leave",
        "left_over_noise": "log10 of that scatter over the white noise",
        "harmonic_power": "share of the other sinusoids' power at harmonics of half the dominant",
        "harmonic_cloud": "share of their power within 6% of the dominant's first four harmonics",
        "neighbour_power": "power within 30% of the dominant frequency, over the dominant's",
        "neighbour_spread": "root-mean-square fractional distance of that power from it",
        "gravity_modes": "number of significant unrelated modes at 0.3 to 4.5 cycles a day",
        "pressure_modes": "number of significant unrelated modes above 4.5 cycles a day",
        "gravity_power": "share of all sinusoids' power in those gravity modes",
        "pressure_power": "share of all sinusoids' power in those pressure modes",
    }

    def extract(self, curve: LightCurve) -> dict[str, float]:
        parts = decompose(curve)
        top, frequency, amplitude = parts.dominant, parts.frequency, parts.amplitude
        power = amplitude**2 + TINY**2
        others = np.where(np.arange(len(power)) == top, 0, power)
        ratio = frequency / frequency[top]
        harmonic = is_harmonic(parts, frequency[top] / 2)
        neighbours = others * (np.abs(ratio - 1) < 0.3)
        cloud = (np.abs(ratio / np.clip(np.rint(ratio), 1, 4) - 1) < 0.06) | harmonic
        free = ~harmonic & (frequency * parts.grid.span_days > 2)
        significant = (free | (others == 0)) & (parts.contrast > SIGNIFICANT_CONTRAST)
        pressure = significant & (frequency > GRAVITY_PER_DAY[1])
        gravity = significant & (frequency > GRAVITY_PER_DAY[0]) & ~pressure
        total, rest, near = power.sum(), others.sum() + TINY**2, neighbours.sum() + TINY**2
        found = {
            "mode_frequency": math.log10(frequency[top]),
            "mode_amplitude": log_size(curve, amplitude[top]),
            "mode_contrast": log_ratio(parts.contrast[top], 1),
            "mode_share": power[top] / 2 / (parts.scatter + TINY) ** 2,
            "best_contrast": log_ratio(parts.contrast.max(), 1),
            "left_after_all": log_ratio(parts.left[-1], parts.scatter),
            "left_over_noise": log_ratio(parts.left[-1], parts.white_scatter),
            "harmonic_power": others @ harmonic / rest,
            "harmonic_cloud": others @ cloud / rest,
            "neighbour_power": near / power[top],
            "neighbour_spread": math.sqrt(neighbours @ (ratio - 1) ** 2 / (near + power[top])),
            "gravity_modes": np.count_nonzero(gravity),
            "pressure_modes": np.count_nonzero(pressure),
            "gravity_power": power @ gravity / total,
            "pressure_power": power @ pressure / total,
        }
        for count in LEFT_AFTER:
            found[f"left_after_{count}"] = log_ratio(parts.left[:count][-1], parts.scatter)
        ranked = np.argsort(-amplitude * free * np.minimum(parts.contrast / 6, 1) ** 2).tolist()
        for rank, mode in zip((2, 3), ranked, strict=False):
            found[f"mode_frequency_{rank}"] = math.log10(ratio[mode])
            found[f"mode_amplitude_{rank}"] = log_ratio(
                amplitude[mode] * free[mode], amplitude[top]
            )
            found[f"mode_contrast_{rank}"] = log_ratio(parts.contrast[mode] * free[mode], 1)
        return found


def is_harmonic(parts: Decomposition, base: float) -> Array:
    """Which sinusoids are multiples of a frequency, or mirror one about the Nyquist frequency."""
    candidates = np.stack([parts.frequency, 1 / parts.grid.step_days - parts.frequency])
    order = np.maximum(np.rint(candidates / base), 1)
    tolerance = np.minimum(0.4 / parts.grid.span_days + 2e-4 * candidates, 0.05 * base)
    return ((np.abs(candidates - order * base) < tolerance) & (order <= 24)).any(axis=0)
