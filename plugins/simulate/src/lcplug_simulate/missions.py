"""How each mission samples a star, and what its instrument adds."""

import math
from dataclasses import dataclass

import numpy as np

from lcplug_core import Array
from lcplug_simulate.sky import Sky

HALF_HOUR_DAYS = 1 / 48
KEPLER_CADENCE_MINUTES = 29.4244
THRUSTER_DAYS = 0.2452


@dataclass(frozen=True)
class Mission:
    """Ranges are drawn from afresh for each star. `noise` is for half an hour.

    Data are sent home every `downlink_days`, which leaves a gap.
    """

    survey: str
    cadences_minutes: tuple[float, ...]
    spans_days: tuple[float, ...]
    downlink_days: float
    gap_days: tuple[float, float]
    noise: tuple[float, float]


MISSIONS = {
    "kepler": Mission(
        "kepler", (KEPLER_CADENCE_MINUTES,), (9.7, 33.5, 33.5, 67, 89, 89, 93, 93, 97, 97),
        31, (0.6, 3), (1.5e-5, 1.5e-3),
    ),
    "kepler_years": Mission(
        "kepler", (KEPLER_CADENCE_MINUTES,), (280, 500, 1000, 1460), 31, (0.6, 5), (1.5e-5, 1e-3)
    ),
    "k2": Mission("k2", (KEPLER_CADENCE_MINUTES,), (70, 75, 78, 80), 45, (0.05, 2), (3e-5, 2e-2)),
    "tess": Mission(
        "tess", (2, 2, 10 / 3, 10), (24, 26, 27, 27, 27, 54), 13.5, (0.8, 7), (3e-5, 8e-3)
    ),
    "tess_ffi": Mission("tess", (30,), (24, 26, 27, 27, 27, 54), 13.5, (0.8, 5), (1e-4, 2e-2)),
}  # fmt: skip


def observed_points(sky: Sky, mission: Mission) -> Array:
    """A mask of the exposures that reach the ground."""
    seen = sky.random.random(sky.size) > sky.log_between(0.002, 0.06)
    spacing = mission.downlink_days
    for centre in np.arange(spacing, sky.span_days - 0.4 * spacing, spacing):
        seen &= np.abs(sky.time - centre) > sky.log_between(*mission.gap_days) / 2
    if mission.survey == "tess" and sky.chance(0.4):  # Scattered light spoils parts of an orbit.
        seen &= (sky.time + sky.between(0, spacing)) % spacing > sky.between(0.5, 3)
    return seen


def systematics(sky: Sky, mission: Mission, size: float) -> Array:
    """Drifts, ramps at downlinks and steps, each at most about `size`."""
    drift = sky.red_noise(sky.log_between(0.7, 20), sky.between(2, 4))
    flux = size * sky.log_between(0.1, 1) * drift
    if sky.chance(0.4):
        since = sky.time % mission.downlink_days
        orbit = (sky.time // mission.downlink_days).astype(int)
        ramps = sky.random.normal(0, 1.5 * size, orbit[-1] + 1)[orbit]
        since = mission.downlink_days - since if sky.chance(0.4) else since
        flux += ramps * np.exp(-since / sky.log_between(0.3, 2))
    if sky.chance(0.15):
        flux += sky.random.normal(0, size) * (sky.time > sky.between(0, sky.span_days))
    return flux


def rough_pipeline(sky: Sky, mission: Mission, noise: float) -> Array:
    """What simpler reductions leave: a bend across the visit or each TESS orbit, and K2's roll."""
    by_orbit = mission.survey == "tess" and sky.chance(0.6)
    length = mission.downlink_days if by_orbit else sky.span_days
    size = min(noise * sky.log_between(0.5, 8 if mission.survey == "k2" else 4), 0.04)
    terms = size * sky.random.normal(0, [0, 1, 0.7, 0.4, 0.25, 0.15, 0.1])
    flux = np.polynomial.legendre.legval(2 * (sky.time % length) / length - 1, terms)
    for firings in (1, 2, 8) if mission.survey == "k2" else ():
        roll = (sky.time / (firings * THRUSTER_DAYS) % 1 - 0.5) * (1 + sky.red_noise(15, 4))
        flux += noise * sky.log_between(0.1, 2.5) * roll
    return flux


def white_noise(sky: Sky, half_hour_noise: float) -> Array:
    """Photon noise, with cosmic rays."""
    sigma = half_hour_noise * math.sqrt(HALF_HOUR_DAYS / sky.step_days)
    noise = sky.random.normal(0, sigma, sky.size)
    struck = sky.random.random(sky.size) < sky.log_between(1e-4, 4e-3)
    signs = np.where(sky.random.random(struck.sum()) < 0.8, 1, -1)
    noise[struck] += sigma * signs * sky.random.lognormal(1.5, 0.5, struck.sum())
    return noise


def scattered_light(sky: Sky, noise: float) -> Array:
    """What a poor background leaves, once an orbit: days of noise, with glints of either sign."""
    orbit, length = sky.between(12.5, 14.5), sky.log_between(0.4, 4)
    phase = (sky.time + sky.between(0, orbit)) % orbit / length
    glare = np.where(phase < 1, np.sin(math.pi * np.minimum(phase, 1)) ** sky.between(0.5, 3), 0)
    glare *= np.exp(sky.between(0, 1) * sky.red_noise(sky.log_between(0.1, 1), 3))
    grain = sky.random.normal(0, math.sqrt(HALF_HOUR_DAYS / sky.step_days), sky.size)
    swell = sky.red_noise(sky.log_between(0.01, 0.3), sky.between(2, 4)) + sky.random.normal()
    return noise * glare * (sky.log_between(0.5, 5) * grain + sky.log_between(1, 30) * swell)


def large_faults(sky: Sky, mission: Mission, noise: float) -> Array:
    """Ramps, steps and glints far above the noise, which hide whatever the star does."""
    size, flux = noise * sky.log_between(4, 40), np.zeros(sky.size)
    spacing = mission.downlink_days
    since, orbit = sky.time % spacing, (sky.time // spacing).astype(int)
    kinds = sky.random.random(3) < 0.35
    kinds[sky.random.integers(3)] = True
    if kinds[0]:
        for side in (since, spacing - since)[: 1 + sky.chance(0.5)]:
            ramps = size * (sky.random.normal() + sky.random.normal(0, 0.4, orbit[-1] + 1))[orbit]
            flux += ramps * np.exp(-side / sky.log_between(0.3, 2.5))
    if kinds[1]:
        # Each firing of the thrusters moves the star on the detector, and it then drifts back.
        between = sky.between(2.2, 6)
        dump = (sky.time // between).astype(int)
        flux += size / 3 * sky.random.normal(0, 1, dump[-1] + 1)[dump] * (sky.time / between % 1)
    if kinds[2]:
        flux += scattered_light(sky, size / 2)
    return flux


def overcorrected(sky: Sky, flux: Array) -> Array:
    """What is left when a pipeline fits a star's smoothed centroid, which its own light moves."""
    reach = max(round(sky.between(0.1, 0.2) / sky.step_days), 2)
    # Savitzky and Golay's weights, for a parabola.
    weights = 3 * (3 * reach * (reach + 1) - 1) - 15 * np.arange(-reach, reach + 1) ** 2
    power = sky.between(0.5, 2.5)
    moved = (1 - np.maximum(1 + flux, 0.3) ** -power) / power
    smooth = np.convolve(np.pad(moved, reach, "edge"), weights / weights.sum(), "valid")
    return moved - sky.between(0.8, 1.05) * smooth


def wild_points(sky: Sky, flux: Array) -> Array:
    """The flux, about one, with a few exposures that failed."""
    failed = sky.random.integers(len(flux), size=sky.random.integers(1, 12))
    spoilt = flux.copy()
    spoilt[failed] *= sky.random.choice([0.01, 0.5, 0.9, 1.1, 2, 5], len(failed))
    return spoilt
