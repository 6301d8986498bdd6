"""Features of the continuum: red noise, granulation and solar-like oscillations."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from lcplug_core import Array, LightCurve
from lcplug_core.numerics.jit import kernel, subroutine
from lcplug_core.numerics.power_fit import fit_templates
from lcplug_variability.continuum import continuum_of
from lcplug_variability.prewhitening import decompose
from lcplug_variability.series import log_size

PROBES_PER_DAY = {"0p3": 0.3, "1": 1.0, "2": 2.0, "4": 4.0, "8": 8.0, "16": 16.0}
_PROBES = np.array(list(PROBES_PER_DAY.values()))
GIANTS = 48
NU_MAX_PER_DAY = np.geomspace(0.15, 40, GIANTS)
MICROHERTZ_PER_CYCLE_A_DAY = 1e6 / 86400
# How a giant's granulation and oscillations scale with nu_max in microhertz.
_MICROHERTZ = NU_MAX_PER_DAY * MICROHERTZ_PER_CYCLE_A_DAY
_KNEES = np.stack([0.317 * _MICROHERTZ**0.970, 0.948 * _MICROHERTZ**0.992])
_KNEES /= MICROHERTZ_PER_CYCLE_A_DAY
_LEVELS = 2 * math.sqrt(2) / math.pi * (3382e-6 * _MICROHERTZ**-0.609) ** 2 / _KNEES
_HUMP = 2.2 * _LEVELS[1]
_HUMP_WIDTH = 0.28 * _MICROHERTZ**0.88 / MICROHERTZ_PER_CYCLE_A_DAY
# The rivals of a giant: Lorentzians with these knees, and power laws with these indices, of
# which the last is white noise.
RED_KNEES_PER_DAY = NU_MAX_PER_DAY[:24:6].copy()
POWER_LAWS = (1, 2, 3, 4, 0)
# Instruments and spots rule below this, whatever the granulation does.
LOWEST_FITTED_PER_DAY = 0.25
LEAST_MISFIT = 1e-3


@dataclass(frozen=True)
class Humps:
    meanings: ClassVar = {
        **{
            f"{name}_{probe}": meaning.format(frequency)
            for probe, frequency in PROBES_PER_DAY.items()
            for name, meaning in {
                "continuum": "log10 of the continuum's amplitude density at {:g} cycles a day",
                "redness": "log10 of the continuum's power at {:g} cycles a day over white noise",
            }.items()
        },
        "slope_slow": "power-law slope of the continuum from 0.3 to 2 cycles a day",
        "slope_fast": "power-law slope of the continuum from 2 to 8 cycles a day",
        "nu_max": "log10 of the frequency of the best-fitting oscillation hump, in cycles a day",
        "giant_power": "log10 of a giant's fitted power over what scaling laws expect",
        "giant_misfit": "log10 of the mean squared misfit of granulation and hump, in sigmas",
        "giant_gain": "log10 of the misfit of white noise alone over the giant's",
        "giant_over_red": "log10 of the misfit of the best red noise over the giant's",
    }

    def extract(self, curve: LightCurve) -> dict[str, float]:
        parts = decompose(curve)
        found: list[float] = []
        for density in parts.continuum.at(_PROBES).tolist():
            found += (
                log_size(curve, math.sqrt(density)),
                math.log10(density / parts.continuum.white),
            )
        redness = found[1::2]
        # The hump is made of the very peaks that prewhitening removes.
        raw = continuum_of(parts.grid, parts.spectrum)
        used = slice(raw.frequency.searchsorted(LOWEST_FITTED_PER_DAY, "right"), None)
        spectra = templates(raw.frequency[used], parts.grid.step_days)
        scales, misfits = fit_templates(spectra, raw.density[used], raw.bins[used])
        best = _least(misfits[:GIANTS])
        misfit = misfits.item(best) + LEAST_MISFIT
        *red_misfits, flat_misfit = (rival + LEAST_MISFIT for rival in misfits[GIANTS:].tolist())
        return dict(zip(self.meanings, found, strict=False)) | {
            "slope_slow": (redness[2] - redness[0]) / math.log10(2 / 0.3),
            "slope_fast": (redness[4] - redness[2]) / math.log10(8 / 2),
            "nu_max": math.log10(NU_MAX_PER_DAY[best]),
            "giant_power": 2 * log_size(curve, math.sqrt(scales.item(best))),
            "giant_misfit": math.log10(misfit),
            "giant_gain": math.log10(flat_misfit / misfit),
            "giant_over_red": math.log10(min(red_misfits) / misfit),
        }


@kernel
def templates(frequency: Array, exposure_days: float) -> Array:
    """Columns of power density: a giant at each trial nu_max, which is two super-Lorentzians and a
    hump; then each red noise; and last white noise.
    """
    reds = GIANTS + len(RED_KNEES_PER_DAY)
    spectra = np.empty((len(frequency), reds + len(POWER_LAWS)))
    for band, per_day in enumerate(frequency):
        smear = math.pi * per_day * exposure_days
        kept = (math.sin(smear) / smear) ** 2
        for giant in range(GIANTS):
            slow = _LEVELS[0, giant] / (1 + (per_day / _KNEES[0, giant]) ** 4)
            fast = _LEVELS[1, giant] / (1 + (per_day / _KNEES[1, giant]) ** 4)
            distance = (per_day - NU_MAX_PER_DAY[giant]) / _HUMP_WIDTH[giant]
            spectra[band, giant] = kept * (slow + fast + _HUMP[giant] * _bell(distance))
        for number, knee in enumerate(RED_KNEES_PER_DAY):
            spectra[band, GIANTS + number] = 1 / (1 + (per_day / knee) ** 2)
        for number, index in enumerate(POWER_LAWS):
            spectra[band, reds + number] = 1 / per_day**index
    return spectra


@subroutine
def _bell(sigmas: float) -> float:
    """A Gaussian, cut at five sigmas. A power of a short series vectorises; `exp` does not."""
    x = -0.5 * sigmas**2 / 256
    return (1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x / 24)))) ** 256 if abs(sigmas) < 5 else 0.0


@kernel
def _least(misfits: Array) -> int:
    """Templates that are scaled to nothing tie, and rounding must not choose between them."""
    best, least = 0, math.inf
    for number, misfit in enumerate(misfits):
        if misfit < least:
            best, least = number, misfit * (1 - 1e-6)
    return best
