"""Stars with discs: dust that dims them, accretion that brightens them, or flickering."""

import math

import numpy as np

from lcplug_simulate.sky import Signal, Sky
from lcplug_simulate.spots import spot_pattern


def dipper(sky: Sky) -> Signal:
    period = sky.log_between(0.8, min(12, sky.span_days / 3))
    if sky.chance(0.55):  # A warp at the disc's inner edge passes once a turn.
        turns = np.arange(-1, sky.span_days / period + 1) + sky.between(0, 1)
        centres = period * (turns + sky.random.normal(0, sky.between(0.02, 0.09), len(turns)))
        width, spread = period * sky.between(0.07, 0.22), sky.between(0.25, 0.7)
    else:
        centres = sky.moments(sky.log_between(0.1, 1.6), least=3)
        width, spread, period = sky.log_between(0.1, 1.2), sky.between(0.5, 1.0), math.nan
    rises, falls = width * sky.random.lognormal(0, 0.35, (2, len(centres)))
    heights = sky.random.lognormal(0, spread, len(centres))
    dust = sky.pulses(centres, heights, rises, falls, sky.between(1.3, 2.2))
    dust *= np.exp(sky.between(0.1, 0.45) * sky.red_noise(width * sky.between(0.2, 0.8), 2.8))
    dust *= np.exp(sky.between(0, 0.5) * sky.red_noise(10, 3))
    flux = np.exp(-sky.log_between(0.04, 1.3) * dust / dust.max()) - 1
    scatter = float(flux.std())
    spin = sky.log_between(1, 9) if math.isnan(period) else period
    flux += min(scatter * sky.log_between(0.08, 1.1), 0.06) * spot_pattern(sky, spin) * (1 + flux)
    flux += (
        scatter * sky.log_between(0.08, 0.8) * sky.red_noise(sky.log_between(0.4, 15)) * (1 + flux)
    )
    return Signal(flux, 0.25 * scatter, period)


def burster(sky: Sky) -> Signal:
    width = sky.log_between(0.06, 1.2)
    centres = sky.moments(sky.log_between(0.08, 0.6) / width**0.7, least=3)
    rises = width * sky.random.lognormal(0, 0.5, len(centres))
    falls = rises * sky.random.lognormal(0.15, 0.3, len(centres))
    heights = sky.random.lognormal(0, sky.between(0.4, 0.9), len(centres))
    accretion = sky.pulses(centres, heights, rises, falls, sky.between(1, 2))
    accretion += sky.between(0.05, 0.5) * accretion.std()
    accretion *= np.exp(sky.between(0.15, 0.45) * sky.red_noise(width * sky.between(0.2, 1), 2.3))
    accretion *= np.exp(sky.between(0, 0.5) * sky.red_noise(sky.log_between(2, 12), 3))
    scatter = sky.log_between(0.008, 0.25)
    flux = scatter * accretion / accretion.std()
    flux += min(scatter * sky.log_between(0.05, 0.6), 0.03) * spot_pattern(
        sky, sky.log_between(1.5, 10)
    )
    flux += min(scatter * sky.log_between(0.1, 0.7), 0.06) * sky.red_noise(
        sky.log_between(2, 20), 2.5
    )
    return Signal(flux, 0.2 * scatter)


def irregular(sky: Sky) -> Signal:
    """Variability with no preferred sign or period, as in discs, blazars and novae at rest."""
    if sky.chance(0.55):  # Plain red noise, up to a random walk, at any size.
        flux = sky.red_noise(
            sky.log_between(0.03, 60), 2.0 if sky.chance(0.6) else sky.between(1, 2.6)
        )
        scatter = sky.log_between(2e-4, 0.15)
        return Signal(np.maximum(scatter * flux, -0.9), 0.6 * scatter)
    flux = sky.red_noise(sky.log_between(0.1, 20), sky.between(1.4, 2.8))
    if sky.chance(0.4):  # Dust and accretion at once, with neither winning.
        dust, accretion = (np.log1p(np.maximum(star(sky).flux, -0.9)) for star in (dipper, burster))
        mixes = [
            share * dust / dust.std() + (1 - share) * accretion / accretion.std() + 0.3 * flux
            for share in np.linspace(0.15, 0.85, 8)
        ]
        flux = min(
            mixes, key=lambda mix: abs(np.percentile(mix, [4, 50, 96]) @ [1, -2, 1]) / mix.std()
        )
    flux = flux / flux.std() + sky.between(0, 1) * spot_pattern(sky, sky.log_between(2, 12))
    scatter = sky.log_between(0.01, 0.3)
    return Signal(np.maximum(scatter * (flux - np.median(flux)) / flux.std(), -0.9), 0.25 * scatter)
