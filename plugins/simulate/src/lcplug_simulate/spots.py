"""Rotating spotted stars, and stars with nothing to show."""

import math

import numpy as np

from lcplug_core import Array
from lcplug_simulate.sky import Signal, Sky

LIMB_DARKENING = 0.6
SPOT_STEPS_PER_TURN = 48


def rotational(sky: Sky) -> Signal:
    longest = min(45, max(sky.span_days / 1.1, 4))
    period = sky.log_between(0.2, 2) if sky.chance(0.25) else sky.log_between(2, longest)
    scatter = sky.log_between(1.5e-4, 0.06 if period < 10 else 0.015)
    flux = scatter * spot_pattern(sky, period)
    if sky.chance(0.5 if period < 4 else 0.15):
        flux += flares(sky, scatter * sky.log_between(0.05, 0.7))
    if sky.chance(0.08):
        flux += (
            scatter * sky.between(0.1, 0.6) * spot_pattern(sky, period * sky.log_between(0.2, 4))
        )
    return Signal(flux, scatter * (2.0 if period < 5 else 1.2), period)


def non_variable(sky: Sky) -> Signal:
    return Signal(np.zeros(sky.size), math.inf)


def instrumental(sky: Sky) -> Signal:
    """Nothing of the star: `observing.simulate` adds an instrument's faults, large."""
    return Signal(np.zeros(sky.size), math.inf)


def spot_pattern(sky: Sky, period_days: float) -> Array:
    """Small spots that grow and fade on a differentially rotating star, with unit scatter."""
    lifetime = sky.log_between(1.5 * period_days + 8, 12 * period_days + 500)
    shear = min(sky.log_between(0.004, 0.09) * period_days / math.tau, 0.2)
    tilt = math.acos(sky.between(0, 0.92))
    count = min(int(sky.log_between(2, 14) * (1 + sky.span_days / (2 * lifetime))), 150)
    coarse = max(int(period_days / SPOT_STEPS_PER_TURN / sky.step_days), 1)
    time = np.arange(0, sky.size + coarse, coarse) * sky.step_days
    flux = np.zeros(len(time))
    for number in range(count):
        latitude = sky.between(0.1, 1.1) * (1 if number < 2 or sky.chance(0.5) else -1)
        peak = sky.between(-lifetime / 2, sky.span_days + lifetime / 2)
        alive = slice(*np.searchsorted(time, [peak - 2 * lifetime, peak + 3 * lifetime]))
        age = (time[alive] - peak) / lifetime
        area = sky.random.lognormal(0, 0.6) * np.exp(-(np.maximum(-1.7 * age, age) ** 2))
        turns = time[alive] / period_days * (1 - shear * (math.sin(latitude) ** 2 - 0.3))
        longitude = (math.tau * ((turns + sky.between(0, 1)) % 1)).astype(np.float32)
        facing = math.sin(tilt) * math.cos(latitude) * np.cos(longitude)
        facing = np.maximum(facing + math.cos(tilt) * math.sin(latitude), 0)
        flux[alive] -= area * facing * (1 - LIMB_DARKENING * (1 - facing))
    flux = np.interp(sky.time, time, flux)
    return (flux - flux.mean()) / (flux.std() or 1)


def flares(sky: Sky, height: float) -> Array:
    centres = sky.moments(sky.log_between(0.05, 1))
    heights = height * np.minimum(0.3 + sky.random.pareto(1.3, len(centres)), 25)
    falls = sky.random.lognormal(math.log(0.025), 0.6, len(centres))
    return sky.pulses(centres, heights, falls / 6, falls, 1)
