"""Features of the prewhitened sinusoids."""

import math
from dataclasses import dataclass
from typing import ClassVar

from lcplug_core import LightCurve
from lcplug_core.numerics.grid import EvenGrid
from lcplug_variability.prewhitening import SIGNIFICANT_CONTRAST, Mode, decompose
from lcplug_variability.series import TINY, log_ratio, log_size

# Gravity modes lie between these, and pressure modes above.
GRAVITY_PER_DAY = (0.3, 4.5)
LEFT_AFTER = (1, 2, 4, 8)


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
        modes, left = list(parts.modes), parts.left.tolist()
        top = modes.pop(parts.dominant)
        harmonic = [mode for mode in modes if _is_harmonic(mode, top.frequency / 2, parts.grid)]
        free = [m for m in modes if m not in harmonic and m.frequency * parts.grid.span_days > 2]
        cloud = [m for m in modes if m in harmonic or _offset(m, top, orders=4) < 0.06]
        neighbours = [mode for mode in modes if _offset(mode, top) < 0.3]
        significant = [mode for mode in (top, *free) if mode.contrast > SIGNIFICANT_CONTRAST]
        pressure = [mode for mode in significant if mode.frequency > GRAVITY_PER_DAY[1]]
        gravity = [m for m in significant if GRAVITY_PER_DAY[0] < m.frequency <= GRAVITY_PER_DAY[1]]
        own, rest, near = (_power(group) + TINY**2 for group in ([top], modes, neighbours))
        spread = sum((mode.amplitude * _offset(mode, top)) ** 2 for mode in neighbours)
        found = {
            "mode_frequency": math.log10(top.frequency),
            "mode_amplitude": log_size(curve, top.amplitude),
            "mode_contrast": log_ratio(top.contrast, 1),
            "mode_share": own / 2 / (parts.scatter + TINY) ** 2,
            "best_contrast": log_ratio(max(mode.contrast for mode in parts.modes), 1),
            "left_after_all": log_ratio(left[-1], parts.scatter),
            "left_over_noise": log_ratio(left[-1], parts.white_scatter),
            "harmonic_power": _power(harmonic) / rest,
            "harmonic_cloud": _power(cloud) / rest,
            "neighbour_power": near / own,
            "neighbour_spread": math.sqrt(spread / (near + own)),
            "gravity_modes": len(gravity),
            "pressure_modes": len(pressure),
            "gravity_power": _power(gravity) / (own + rest),
            "pressure_power": _power(pressure) / (own + rest),
        }
        for count in LEFT_AFTER:
            found[f"left_after_{count}"] = log_ratio(left[:count][-1], parts.scatter)
        free.sort(key=lambda mode: -mode.merit)
        absent = Mode(top.frequency, 0.0, 0.0)
        for rank, mode in zip((2, 3), [*free, absent, absent], strict=False):
            found[f"mode_frequency_{rank}"] = math.log10(mode.frequency / top.frequency)
            found[f"mode_amplitude_{rank}"] = log_ratio(mode.amplitude, top.amplitude)
            found[f"mode_contrast_{rank}"] = log_ratio(mode.contrast, 1)
        return found


def _power(modes: list[Mode]) -> float:
    return sum([mode.amplitude**2 for mode in modes])


def _offset(mode: Mode, top: Mode, orders: int = 1) -> float:
    """The fractional distance from the nearest of the dominant's first few harmonics."""
    ratio = mode.frequency / top.frequency
    return abs(ratio / min(max(round(ratio), 1), orders) - 1)


def _is_harmonic(mode: Mode, base: float, grid: EvenGrid) -> bool:
    """Whether it is a multiple of a frequency, or mirrors one about the Nyquist frequency."""
    for frequency in (mode.frequency, 1 / grid.step_days - mode.frequency):
        order = round(frequency / base) or 1
        tolerance = min(0.4 / grid.span_days + 2e-4 * frequency, 0.05 * base)
        if order <= 24 and abs(frequency - order * base) < tolerance:
            return True
    return False
