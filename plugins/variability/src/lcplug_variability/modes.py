"""Features of the prewhitened sinusoids."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from lcplug_core import Array, LightCurve
from lcplug_core.numerics.jit import kernel, subroutine
from lcplug_variability.prewhitening import SIGNIFICANT_CONTRAST, decompose
from lcplug_variability.series import TINY, log_ratio, log_size

# Gravity modes lie between these, and pressure modes above.
GRAVITY_PER_DAY = (0.3, 4.5)
LEFT_AFTER = (1, 2, 4, 8)
# The groups that a sinusoid may belong to, beside the dominant one.
OTHER, HARMONIC, CLOUD, NEIGHBOUR, GRAVITY, PRESSURE = range(6)


@dataclass(frozen=True)
class Modes:
    meanings: ClassVar = {
        "mode_frequency": "log10 of the dominant sinusoid's frequency in cycles a day",
        "mode_amplitude": "log10 of the dominant sinusoid's amplitude",
        "mode_contrast": "log10 of the dominant sinusoid's amplitude over the noise near it",
        "mode_share": "the dominant sinusoid's share of the variance",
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
        "left_over_noise": "log10 of the scatter that the sinusoids leave, over the white noise",
        "harmonic_power": "share of the other sinusoids' power at harmonics of half the dominant",
        "harmonic_cloud": "share of the other sinusoids' power within 6% of harmonics 1 to 4",
        "neighbour_power": "power within 30% of the dominant frequency, over the dominant's",
        "neighbour_spread": "fractional spread in frequency of the power near the dominant",
        "gravity_modes": "number of significant unrelated modes at 0.3 to 4.5 cycles a day",
        "pressure_modes": "number of significant unrelated modes above 4.5 cycles a day",
        "gravity_power": "share of all sinusoids' power in unrelated slow modes",
        "pressure_power": "share of all sinusoids' power in unrelated fast modes",
    }

    def extract(self, curve: LightCurve) -> dict[str, float]:
        parts = decompose(curve)
        top, left, scatter = parts.dominant, parts.left.tolist(), parts.scatter
        frequency, amplitude = parts.frequency.tolist(), parts.amplitude.tolist()
        contrast, merit = parts.contrast.tolist(), parts.merit.tolist()
        groups, free, spread = group_modes(
            *(parts.frequency, parts.amplitude, parts.contrast, top),
            *(parts.grid.span_days, 1 / parts.grid.step_days),
        )
        count, power = groups.tolist()
        own, rest, near = (
            p + TINY**2 for p in (amplitude[top] ** 2, power[OTHER], power[NEIGHBOUR])
        )
        found = {
            "mode_frequency": math.log10(frequency[top]),
            "mode_amplitude": log_size(curve, amplitude[top]),
            "mode_contrast": log_ratio(contrast[top], 1),
            "mode_share": own / 2 / (scatter + TINY) ** 2,
            "best_contrast": log_ratio(max(contrast), 1),
            "left_after_all": log_ratio(left[-1], scatter),
            "left_over_noise": log_ratio(left[-1], parts.white_scatter),
            "harmonic_power": power[HARMONIC] / rest,
            "harmonic_cloud": power[CLOUD] / rest,
            "neighbour_power": near / own,
            "neighbour_spread": math.sqrt(spread / (near + own)),
            "gravity_modes": count[GRAVITY],
            "pressure_modes": count[PRESSURE],
            "gravity_power": power[GRAVITY] / (own + rest),
            "pressure_power": power[PRESSURE] / (own + rest),
        }
        for removed in LEFT_AFTER:
            found[f"left_after_{removed}"] = log_ratio(left[:removed][-1], scatter)
        ranked = sorted(free.tolist(), key=merit.__getitem__, reverse=True)[:2]
        runners = [(frequency[mode], amplitude[mode], contrast[mode]) for mode in ranked]
        runners += [(frequency[top], 0.0, 0.0)] * 2
        for rank, (per_day, size, over_noise) in zip("23", runners, strict=False):
            found[f"mode_frequency_{rank}"] = math.log10(per_day / frequency[top])
            found[f"mode_amplitude_{rank}"] = log_ratio(size, amplitude[top])
            found[f"mode_contrast_{rank}"] = log_ratio(over_noise, 1)
        return found


@kernel
def group_modes(
    frequency: Array, amplitude: Array, contrast: Array, top: int, span_days: float, rate: float
) -> tuple[Array, Array, float]:
    """Rows of each group's size and power; the modes unrelated to the `top` one; and the summed
    squares of its neighbours' amplitudes times their offsets. `rate` is in cells a day.
    """
    groups, free = np.zeros((2, PRESSURE + 1)), np.empty(len(frequency), np.int64)
    frees, spread = 0, 0.0
    for mode in range(len(frequency)):
        per_day, power, other = frequency[mode], amplitude[mode] ** 2, mode != top
        ratio, base = per_day / frequency[top], frequency[top] / 2
        # A harmonic may be seen as its mirror about the Nyquist frequency.
        harmonic = other and (
            _is_multiple(per_day, base, span_days) or _is_multiple(rate - per_day, base, span_days)
        )
        near_harmonic = abs(ratio / min(max(np.rint(ratio), 1), 4) - 1) < 0.06
        neighbour = other and abs(ratio - 1) < 0.3
        unrelated = other and not harmonic and per_day * span_days > 2
        significant = (unrelated or not other) and contrast[mode] > SIGNIFICANT_CONTRAST
        for group, belongs in (
            (OTHER, other),
            (HARMONIC, harmonic),
            (CLOUD, harmonic or (other and near_harmonic)),
            (NEIGHBOUR, neighbour),
            (GRAVITY, significant and GRAVITY_PER_DAY[0] < per_day <= GRAVITY_PER_DAY[1]),
            (PRESSURE, significant and per_day > GRAVITY_PER_DAY[1]),
        ):
            groups[0, group] += belongs
            groups[1, group] += belongs * power
        spread += neighbour * power * (ratio - 1) ** 2
        free[frees] = mode
        frees += unrelated
    return groups, free[:frees], spread


@subroutine
def _is_multiple(frequency: float, base: float, span_days: float) -> bool:
    order = max(np.rint(frequency / base), 1)
    tolerance = min(0.4 / span_days + 2e-4 * frequency, 0.05 * base)
    return bool(order <= 24 and abs(frequency - order * base) < tolerance)
