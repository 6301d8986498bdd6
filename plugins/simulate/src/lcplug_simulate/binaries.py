"""Binaries from their geometry: two discs on a Kepler orbit, with tides and reflection."""

import math

import numpy as np

from lcplug_core import Array
from lcplug_simulate.pulsators import delta_scuti, gamma_dor
from lcplug_simulate.sky import PHASE, Signal, Sky
from lcplug_simulate.spots import flares, spot_pattern

# The orbit of two suns with a period of a day, in solar radii.
ORBIT_AT_ONE_DAY = 5.3
# A limb-darkened disc, as nested uniform ones: their radii and shares of the light.
LAYERS = ((1.0, 0.62), (0.85, 0.25), (0.55, 0.13))


def eb_detached(sky: Sky) -> Signal:
    period = sky.log_between(0.7, max(min(sky.span_days / 1.2, 120), 3))
    if sky.chance(0.05):
        period = sky.log_between(0.15, 0.7)
    elif sky.chance(0.12):  # Only one eclipse or two are seen.
        period = min(sky.span_days, 100) * sky.between(0.7, 2)
    profile = detached_orbit(sky, period)
    flux = sky.repeat(profile, period) * (sky.log_between(0.03, 1) if sky.chance(0.3) else 1)
    # Anything shallower would pass for a planet.
    flux *= max(1, sky.log_between(0.006, 0.04) / (np.ptp(flux) or 1))
    depth = float(np.ptp(flux))
    if sky.chance(0.6):
        spin = period * sky.between(0.97, 1.05) if period < 9 else sky.log_between(3, 30)
        flux += min(sky.log_between(2e-4, 0.025), 0.6 * depth) * spot_pattern(sky, spin)
        flux += flares(sky, 0.002) * sky.chance(0.15)
    elif sky.chance(0.4):
        pulsation = (gamma_dor if sky.chance(0.5) else delta_scuti)(sky).flux
        flux += pulsation * min(1, depth * sky.log_between(0.005, 0.12) / pulsation.std())
    return Signal(flux, depth / (5 if period < sky.span_days / 6 else 10), period)


def eb_contact(sky: Sky) -> Signal:
    if sky.chance(0.7):
        period = sky.log_between(0.22, 0.55) if sky.chance(0.7) else sky.log_between(0.5, 1.6)
        profile = contact_orbit(sky)
    else:  # Ellipsoidal variables: tides without eclipses.
        period, tide = sky.log_between(0.22, min(4, sky.span_days / 3)), sky.log_between(2e-3, 0.05)
        unequal = sky.log_between(0.05, 0.45) * np.cos(math.tau * PHASE + sky.random.normal(0, 0.5))
        third = sky.between(0, 0.08) * np.cos(3 * math.tau * PHASE)
        profile = -tide * (np.cos(2 * math.tau * PHASE) + unequal + third)
    oconnell = (
        sky.random.normal(0, sky.log_between(0.004, 0.05))
        * np.ptp(profile)
        * np.sin(math.tau * PHASE)
    )
    flux = sky.repeat(
        profile + oconnell, period, sky.log_between(1e-4, 2e-3) * sky.red_noise(30, 4)
    )
    flux += flux.std() * sky.log_between(0.001, 0.12) * spot_pattern(sky, period)
    flux *= sky.log_between(0.03, 1) if sky.chance(0.3) else 1
    return Signal(flux, 0.6 * flux.std(), period)


def detached_orbit(sky: Sky, period: float) -> Array:
    radii = sky.log_between(0.9, 4.5 if sky.chance(0.85) else 16) / (
        ORBIT_AT_ONE_DAY * period ** (2 / 3)
    )
    radii = min(radii, sky.between(0.25, 0.52))
    twins = sky.chance(0.2)
    size_ratio = sky.between(0.9, 1) if twins else sky.log_between(0.1, 1)
    glow_ratio = min(size_ratio ** sky.between(0.7, 2.2) * sky.between(0.8, 1.1), 1.2)
    if not twins and sky.chance(0.2):  # An evolved companion is large and cool.
        size_ratio, glow_ratio = sky.between(0.7, 1.5), sky.log_between(0.05, 0.6)
    eccentricity = sky.between(0, min(0.7, 0.8 - 2 * radii)) if period > 4 and radii < 0.3 else 0.0
    eccentricity *= sky.chance(min(period / 15, 0.9))
    tilt = math.acos(radii * sky.between(0, 0.85) * (1 - eccentricity))
    tide = 0.8 * min(size_ratio, 1) * (radii / (1 + size_ratio)) ** 3 * sky.between(0.6, 1.6)
    return _orbit(sky, radii, size_ratio, glow_ratio, tilt, eccentricity, tide)


def contact_orbit(sky: Sky) -> Array:
    size_ratio = sky.log_between(0.1, 1) ** 0.46
    glow_ratio = sky.between(0.75, 1.1) if sky.chance(0.85) else sky.between(0.35, 0.75)
    if sky.chance(0.15):
        size_ratio, glow_ratio = sky.between(0.9, 1), sky.between(0.98, 1.02)
    tilt, tide = math.acos(sky.between(0, 0.95)), sky.between(0.085, 0.15)
    return _orbit(sky, sky.between(0.7, 0.8), size_ratio, glow_ratio, tilt, 0.0, tide)


def _orbit(
    sky: Sky,
    radii: float,
    size_ratio: float,
    glow_ratio: float,
    tilt: float,
    eccentricity: float,
    tide: float,
) -> Array:
    """Relative flux round an orbit of unit size. Ratios are the second star's over the first's."""
    anomaly = mean_anomaly = math.tau * PHASE
    for _ in range(8):
        error = anomaly - eccentricity * np.sin(anomaly) - mean_anomaly
        anomaly = anomaly - error / (1 - eccentricity * np.cos(anomaly))
    distance = 1 - eccentricity * np.cos(anomaly)
    angle = np.arctan2(
        math.sqrt(1 - eccentricity**2) * np.sin(anomaly), np.cos(anomaly) - eccentricity
    )
    toward = np.cos(angle + (sky.between(0, math.tau) if eccentricity else 0)) * math.sin(tilt)
    apart = distance * np.sqrt(1 - toward**2)
    first, second = radii / (1 + size_ratio), radii * size_ratio / (1 + size_ratio)
    share = 1 / (1 + glow_ratio * size_ratio**2)
    hidden = np.where(
        toward > 0,
        share * _covered(apart, first, second),
        (1 - share) * _covered(apart, second, first),
    )
    tides = tide * (1 - 2 * toward**2) / distance**3
    reflection = 0.5 * (second**2 * share - first**2 * (1 - share)) * -toward / distance**2
    flux = (1 - hidden) * (1 + tides + reflection)
    return flux / np.median(flux) - 1


def _covered(apart: Array, behind: float, front: float) -> Array:
    """The share of a limb-darkened star's light that a disc in front of it hides."""
    hidden = np.zeros(len(apart))
    apart = np.maximum(apart, 1e-9)
    for scale, light in LAYERS:
        radius, area = scale * behind, 0.0
        for one, other in ((radius, front), (front, radius)):
            half = np.arccos(np.clip((apart**2 + one**2 - other**2) / (2 * apart * one), -1, 1))
            area = area + one**2 * (half - np.sin(2 * half) / 2)
        hidden += light * area / (math.pi * radius**2)
    return hidden
