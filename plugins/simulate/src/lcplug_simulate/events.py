"""Stars that are known by single events: transits, flares, outbursts and explosions."""

import math

import numpy as np

from lcplug_core import Array
from lcplug_simulate.sky import PHASE, Signal, Sky
from lcplug_simulate.spots import spot_pattern

# A central transit of the Sun in an orbit of one day; it grows as the cube root of the period.
TRANSIT_DAYS = 0.076
SUBSAMPLES = 7
# The median flare of Davenport et al. 2014, in units of its width at half height: a quartic rise,
# then the sizes and rates of two decays.
FLARE_RISE = (-1.125, -2.246, -0.175, 1.941, 1.0)
FLARE_DECAYS = ((0.689, 1.6), (0.303, 0.2783))


def planet(sky: Sky) -> Signal:
    period = sky.log_between(0.7, max(sky.span_days / 2, 2))
    if sky.chance(0.15):
        period = sky.log_between(max(sky.span_days / 2, 2), min(4 * sky.span_days + 5, 900))
    depth = sky.log_between(2e-4, 4e-3) if sky.chance(0.6) else sky.log_between(4e-3, 0.028)
    flux = transits(sky, period, depth)
    # Half an hour's noise that would leave the transits at ten sigmas.
    ceiling = math.sqrt(float(flux @ flux) * sky.step_days * 48) / 11
    for _ in range(sky.random.integers(1, 3) if sky.chance(0.2) else 0):
        flux += transits(
            sky, period * sky.log_between(0.2, 5) + 0.7, depth * sky.between(0.05, 0.6)
        )
    if sky.chance(0.6):
        flux += sky.log_between(5e-5, 8e-3) * spot_pattern(sky, sky.log_between(3, 35))
    return Signal(flux, max(min(ceiling, depth), 1e-6), period)


def transits(sky: Sky, period: float, depth: float) -> Array:
    """A small planet before a limb-darkened star, averaged over each exposure."""
    size, impact = math.sqrt(depth), sky.between(0, 0.88)
    crossing = TRANSIT_DAYS * period ** (1 / 3) * sky.log_between(0.6, 1.7) / 2
    offset = (sky.time - sky.between(0, sky.span_days) + period / 2) % period - period / 2
    near = np.abs(offset) < crossing * (1 + size) + sky.step_days
    within = (np.arange(SUBSAMPLES) + 0.5) / SUBSAMPLES - 0.5
    apart = np.hypot((offset[near, None] + within * sky.step_days) / crossing, impact)
    covered = np.clip((1 + size - apart) / (2 * size), 0, 1)
    glow = 1 - sky.between(0.3, 0.7) * (1 - np.sqrt(1 - np.minimum(apart, 1 - size) ** 2))
    flux = np.zeros(sky.size)
    flux[near] = -depth * (covered * glow).mean(axis=1)
    return flux


def flare(sky: Sky) -> Signal:
    """Flares that stand well above any spots."""
    centres = sky.moments(sky.log_between(0.02, 1.5), least=1)
    heights = 1 + sky.random.pareto(sky.between(0.7, 1.5), len(centres))
    heights *= sky.log_between(0.015, 2.5) / heights.max()
    widths = sky.log_between(0.002, 0.02) * sky.random.lognormal(0, 0.6, len(centres))
    widths = np.maximum(widths * (heights / heights.max()) ** 0.2, 0.25 * sky.step_days)
    flux = flare_train(sky, centres, heights, widths)
    ceiling = math.sqrt(float(flux @ flux) * sky.step_days * 48) / 14
    if sky.chance(0.7):
        scatter = min(float(flux.max()) * sky.log_between(0.003, 0.08), 0.02)
        flux += scatter * spot_pattern(sky, sky.log_between(0.15, 15))
    return Signal(flux, max(ceiling, 1e-6))


def flare_train(sky: Sky, centres: Array, heights: Array, widths: Array) -> Array:
    flux, within = np.zeros(sky.size), (np.arange(SUBSAMPLES) + 0.5) / SUBSAMPLES - 0.5
    for centre, height, width in zip(centres, heights, widths, strict=True):
        reach = centre + np.array([-width - sky.step_days, 25 * width + sky.step_days])
        near = slice(*np.searchsorted(sky.time, reach))
        since = (sky.time[near, None] + within * sky.step_days - centre) / width
        rise = np.maximum(np.polyval(FLARE_RISE, np.maximum(since, -1)), 0)
        fall = sum(size * np.exp(-rate * np.abs(since)) for size, rate in FLARE_DECAYS)
        flux[near] += height * np.where(since < 0, rise, fall).mean(axis=1)
    return flux


def cv(sky: Sky) -> Signal:
    """A dwarf nova: outbursts that rise in a day and fade in several, some with a long plateau."""
    orbit, recurrence = sky.log_between(0.055, 0.3), sky.log_between(9, 300)
    starts = sky.between(-0.08, 0.9) * min(sky.span_days, 90) + recurrence * np.arange(-40, 40)
    starts += (np.arange(80) != 40) * sky.random.normal(0, 0.2 * recurrence, 80)
    rise, fall, light = sky.log_between(0.12, 0.8), sky.log_between(0.6, 3), np.zeros(sky.size)
    has_plateaus = sky.between(0, 1) * min(recurrence / 40, 1)
    for start in starts[(starts > -30) & (starts < sky.span_days)]:
        since = np.clip(sky.time - start, -30 * rise, None)
        is_long = sky.chance(has_plateaus)
        plateau = sky.between(7, 18) if is_long else sky.between(0, 2)
        shape = np.exp(-np.clip(since, 0, plateau) / sky.between(5, 14))
        shape *= np.exp(-np.maximum(since - plateau, 0) / fall) / (1 + np.exp(-3 * since / rise))
        humps = sky.repeat(np.abs(PHASE - 0.6) - 0.25, 1.03 * orbit) * sky.between(0, 0.5) * is_long
        light += shape * (1 + humps) * (1.6 if is_long else sky.between(0.5, 1))
    light /= light.max() or 1
    flicker = sky.log_between(0.003, 0.04) * sky.red_noise(sky.log_between(0.01, 0.5))
    tide = sky.log_between(0.002, 0.04) * sky.repeat(np.sin(math.tau * PHASE), orbit)
    height = sky.log_between(0.15, 25)
    flux = height * (light + flicker * (0.3 + light) + tide)
    return Signal(np.maximum(flux, -0.8), 0.1 * height)


def transient(sky: Sky) -> Signal:
    """One long rise and fall, as of a supernova or a lensing event, seen around its peak."""
    peak = sky.between(0.25, 0.85) * sky.span_days
    since = sky.time - peak
    if sky.chance(0.75):
        rise = sky.between(10, 22)
        onset = np.clip(since / rise + 1, 0, 1)
        light = np.sin(onset * math.pi / 2) ** sky.between(1.5, 2.5)
        light /= 1 + (np.maximum(since, 0) / sky.log_between(9, 45)) ** 2
    else:
        apart = np.hypot(since / sky.log_between(6, 40), sky.log_between(0.1, 0.7))
        light = (apart**2 + 2) / (apart * np.sqrt(apart**2 + 4)) - 1
    height = sky.log_between(0.3, 6)
    return Signal(height * light / light.max(), 0.12 * height)
