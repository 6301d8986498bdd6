"""Features of the continuum: red noise, granulation and solar-like oscillations."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from lcplug_core import Array, LightCurve
from lcplug_core.numerics.jit import kernel
from lcplug_variability.prewhitening import continuum_of, decompose
from lcplug_variability.series import log_size

PROBES_PER_DAY = {"0p3": 0.3, "1": 1.0, "2": 2.0, "4": 4.0, "8": 8.0, "16": 16.0}
_PROBES = np.array(list(PROBES_PER_DAY.values()))
NU_MAX_PER_DAY = np.geomspace(0.15, 40, 48)
MICROHERTZ_PER_CYCLE_A_DAY = 1e6 / 86400
# How a giant's granulation and oscillations scale with nu_max in microhertz.
_MICROHERTZ = NU_MAX_PER_DAY * MICROHERTZ_PER_CYCLE_A_DAY
_KNEES = np.stack([0.317 * _MICROHERTZ**0.970, 0.948 * _MICROHERTZ**0.992])
_KNEES /= MICROHERTZ_PER_CYCLE_A_DAY
_LEVELS = 2 * math.sqrt(2) / math.pi * (3382e-6 * _MICROHERTZ**-0.609) ** 2 / _KNEES
_HUMP = 2.2 * _LEVELS[1]
_HUMP_WIDTH = 0.28 * _MICROHERTZ**0.88 / MICROHERTZ_PER_CYCLE_A_DAY
# Instruments and spots rule below this, whatever the granulation does.
LOWEST_FITTED_PER_DAY = 0.25
# No model is exact, so a band of thousands of bins does not get thousands of votes.
MOST_BINS = 60.0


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
        density = parts.continuum.at(_PROBES)
        redness = np.log10(density / parts.white_density).tolist()
        found = {}
        for probe, power, red in zip(PROBES_PER_DAY, density.tolist(), redness, strict=True):
            found[f"continuum_{probe}"] = log_size(curve, math.sqrt(power))
            found[f"redness_{probe}"] = red
        # The hump is made of the very peaks that prewhitening removes.
        raw = continuum_of(parts.grid, parts.spectrum)
        used = raw.frequency > LOWEST_FITTED_PER_DAY
        frequency, power = raw.frequency[used], raw.density[used]
        weight = np.minimum(raw.bins[used], MOST_BINS)
        giants = giant_spectra(frequency, parts.grid.step_days)
        best, scale, misfit = best_template(giants, power, weight)
        red_noises = 1 / (1 + (frequency / NU_MAX_PER_DAY[:24:6, None]) ** 2)
        red_noises = np.concatenate([red_noises, frequency ** -np.array([[1.0], [2], [3], [4]])])
        red_misfit = best_template(red_noises, power, weight)[2]
        flat_misfit = best_template(np.ones((1, len(power))), power, weight)[2]
        return found | {
            "slope_slow": (redness[2] - redness[0]) / math.log10(2 / 0.3),
            "slope_fast": (redness[4] - redness[2]) / math.log10(8 / 2),
            "nu_max": math.log10(NU_MAX_PER_DAY[best]),
            "giant_power": 2 * log_size(curve, math.sqrt(scale)),
            "giant_misfit": math.log10(misfit),
            "giant_gain": math.log10(flat_misfit / misfit),
            "giant_over_red": math.log10(red_misfit / misfit),
        }


@kernel
def giant_spectra(frequency: Array, exposure_days: float) -> Array:
    """The power density of a giant at each trial nu_max: two super-Lorentzians and a hump."""
    spectra = np.empty((len(NU_MAX_PER_DAY), len(frequency)))
    for band in range(len(frequency)):
        smear = math.pi * frequency[band] * exposure_days
        kept = (math.sin(smear) / smear) ** 2
        for row in range(len(spectra)):
            distance = (frequency[band] - NU_MAX_PER_DAY[row]) / _HUMP_WIDTH[row]
            density = _HUMP[row] * math.exp(-0.5 * distance**2) if abs(distance) < 5 else 0.0
            for part in range(2):
                density += _LEVELS[part, row] / (1 + (frequency[band] / _KNEES[part, row]) ** 4)
            spectra[row, band] = density * kept
    return spectra


@kernel
def best_template(templates: Array, power: Array, weight: Array) -> tuple[int, float, float]:
    """Fit `scale * template + white` to band powers. Returns the best row, its scale and misfit.

    Reweighted least squares finds the maximum-likelihood fit for power that scatters
    in proportion to itself.
    """
    best, best_scale, least = 0, 0.0, np.inf
    model = np.empty(len(power))
    for row in range(len(templates)):
        template, scale = templates[row], 0.0
        for band in range(len(power)):
            model[band] = power[band]
        for _ in range(3):
            tt = t1 = ones = tp = p1 = 0.0
            for band in range(len(power)):
                trust = weight[band] / (model[band] * model[band])
                tt += trust * template[band] * template[band]
                t1 += trust * template[band]
                ones += trust
                tp += trust * template[band] * power[band]
                p1 += trust * power[band]
            determinant = tt * ones - t1 * t1
            scale = (tp * ones - t1 * p1) / determinant if determinant > 1e-9 * tt * ones else 0.0
            scale = min(max(scale, 0.0), tp / tt)
            white = max((p1 - scale * t1) / ones, 1e-3 * p1 / ones)
            for band in range(len(power)):
                model[band] = scale * template[band] + white
        misfit = 0.0
        for band in range(len(power)):
            # The squared logarithm of the ratio, near enough, without the cost of a logarithm.
            misfit += weight[band] * (power[band] - model[band]) ** 2 / (power[band] * model[band])
        # Templates that are scaled to nothing tie, and rounding must not choose between them.
        if misfit < least * (1 - 1e-6):
            best, best_scale, least = row, scale, misfit
    return best, best_scale, least / len(power) + 1e-3
