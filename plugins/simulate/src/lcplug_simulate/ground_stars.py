"""The classes of the `ground` model, at the amplitudes that surveys from the ground can see.

Each gives its magnitudes in V, about zero, and its period.
"""

import math
from collections.abc import Callable

import numpy as np

from lcplug_core import Array, magnitudes
from lcplug_simulate import binaries, pulsators
from lcplug_simulate import ground_aperiodic as aperiodic
from lcplug_simulate.ground_aperiodic import Star, wandering
from lcplug_simulate.sky import PHASE, SparseSky

PLACEMENT_TRIES = 6
LEAST_ECLIPSES = 6


def rrab(sky: SparseSky) -> Star:
    return _in_magnitudes(*pulsators.fundamental(sky))


def rrc(sky: SparseSky) -> Star:
    return _in_magnitudes(*pulsators.overtone(sky, (0.24, 0.42), 0))


def rrd(sky: SparseSky) -> Star:
    return _in_magnitudes(*pulsators.overtone(sky, (0.345, 0.425), 1))


def eb_contact(sky: SparseSky) -> Star:
    """W UMa stars, and the beta Lyrae stars whose light also never stands still."""
    period = sky.log_between(0.22, 0.9) if sky.chance(0.65) else sky.log_between(0.6, 20)
    if sky.chance(0.15):  # Giants touch in far wider orbits.
        period = sky.log_between(8, 200)
    profile = binaries.contact_orbit(sky)
    profile *= max(1, sky.between(0.15, 0.3) / np.ptp(profile))
    profile += sky.random.normal(0, 0.02) * np.ptp(profile) * np.sin(math.tau * PHASE)
    wobble = sky.log_between(1e-3, 0.02) * sky.red_noise(1500, 4)
    mag, period = _in_magnitudes(sky.repeat(profile, period, wobble), period)
    return mag + sky.log_between(0.001, 0.012) * wandering(sky, period, 200), period


def eb_detached(sky: SparseSky) -> Star:
    # A sparse look may miss nearly every eclipse, and then shows no such star.
    for _ in range(PLACEMENT_TRIES):
        period = sky.log_between(0.4, 6) if sky.chance(0.75) else sky.log_between(0.08, 50)
        profile = binaries.detached_orbit(sky, max(period, 0.5))
        profile *= max(1, sky.between(0.12, 0.4) / (np.ptp(profile) or 1))
        flux = sky.repeat(profile, period)
        if len(np.unique(sky.time[flux < 0.4 * profile.min()] // 1)) >= LEAST_ECLIPSES:
            break
    mag, period = _in_magnitudes(flux, period)
    return mag + sky.log_between(0.001, 0.02) * wandering(sky, period, 200), period


def rotational(sky: SparseSky) -> Star:
    if sky.chance(0.2):  # Chemical spots last for ever.
        period, size = sky.log_between(0.6, 10), sky.log_between(0.008, 0.04)
        sizes = size * np.array([1, sky.between(0, 0.5)])
        return sky.sinusoids(np.array([1, 2]) / period, sizes), period
    period, size = sky.log_between(0.35, 40), sky.log_between(0.008, 0.08)
    lifetime = sky.log_between(6 * period + 60, 3000)
    lasting = sky.sinusoids(np.array([1 / period]), np.array([sky.between(0, 2)]))
    mag = lasting + wandering(sky, period, lifetime)
    mag += sky.between(0.1, 0.4) * wandering(sky, period / 2, lifetime)
    mag += sky.between(0.1, 1) * sky.red_noise(sky.log_between(200, 2000), 3)
    return size * mag / math.sqrt(1 + lasting.var()), period


def delta_scuti(sky: SparseSky) -> Star:
    if sky.chance(0.35):
        signal = pulsators.high_amplitude_delta_scuti(sky)
        return _in_magnitudes(signal.flux, signal.period_days)
    frequency = float(np.clip(sky.random.lognormal(math.log(9), 0.55), sky.between(3.8, 5.5), 60))
    size = sky.log_between(0.012, 0.13) * min(1, 7 / frequency)
    shape = (sky.between(0.03, 0.12) + size, 0.0), (sky.random.normal(2.5, 0.35), 0.0)
    mag, period = _pulsating(sky, 1 / frequency, 2 * size, *shape)
    others = frequency * sky.random.lognormal(0.1, 0.2, sky.random.geometric(0.35) - 1)
    return mag + sky.sinusoids(others, size * sky.random.uniform(0.05, 0.8, len(others))), period


def cepheid(sky: SparseSky) -> Star:
    if sky.chance(0.55):
        signal = pulsators.cepheid(sky)
        return _in_magnitudes(signal.flux, signal.period_days)
    # First overtones are small and round. Some beat with the fundamental mode.
    period, amplitude = sky.log_between(0.7, 5.5), sky.between(0.17, 0.48)
    r21, phi21 = sky.between(0.03, 0.24), sky.random.normal(2.5 + 0.25 * period, 0.3)
    mag, period = _pulsating(sky, period, amplitude, (r21, r21**2), (phi21, 2.1 * phi21))
    beat = amplitude * sky.between(0.1, 0.6) * sky.chance(0.15)
    return mag + sky.sinusoids(
        np.array([sky.between(0.7, 0.73) / period]), np.array([beat])
    ), period


def type2_cepheid(sky: SparseSky) -> Star:
    """BL Herculis, W Virginis and RV Tauri stars, in order of period."""
    period = sky.log_between(1, 3) if sky.chance(0.25) else sky.log_between(7, 55)
    r21 = sky.between(0.2, 0.42) if period < 3 or period > 20 else sky.between(0.05, 0.25)
    phi21 = sky.random.normal(3.1 if period < 3 else 4.6 if period < 17 else 3.4, 0.35)
    jitter = period / 2000 * sky.between(0.5, 3)
    wobble = jitter * sky.red_noise(30 * period, 3)
    shape = (r21, r21 * sky.between(0.2, 0.5)), (phi21, sky.random.normal(2.1 * phi21, 0.4))
    mag, period = _pulsating(sky, period, sky.between(0.45, 1.3), *shape, wobble)
    mag += 1.5 * jitter * sky.red_noise(2 * period, 3)
    if period < 20:
        return mag, period
    # Deep and shallow minima alternate, and the period is that of the pair.
    alternate = sky.sinusoids(np.array([0.5 / period]), np.array([sky.between(0.15, 0.6)]))
    return mag + alternate * (mag - mag.min()), 2 * period


def anomalous_cepheid(sky: SparseSky) -> Star:
    period = sky.log_between(0.8, 2.1)
    r21, phi21 = sky.between(0.33, 0.52), sky.random.normal(2.6 + 0.15 * period, 0.15)
    shape = (r21, 1.2 * r21**2), (phi21, 2.1 * phi21)
    return _pulsating(sky, period, sky.between(0.5, 1.3), *shape)


def lpv(sky: SparseSky) -> Star:
    if sky.chance(0.3):  # A Mira.
        period, wobble = sky.log_between(110, 550), 0.03 * sky.red_noise(1000, 3)
        shape = np.sin(math.tau * PHASE) + sky.between(0, 0.25) * np.sin(2 * math.tau * PHASE)
        cycle = sky.repeat(shape, period, wobble) + sky.between(0.05, 0.25) * sky.red_noise(
            period, 4
        )
        return sky.between(0.7, 2.8) * cycle, period
    # Semiregular giants: modes that last a few cycles, often with a long secondary period.
    period = sky.log_between(*((14, 70), (14, 70), (40, 250), (200, 900))[sky.random.choice(4)])
    mag = wandering(sky, period, sky.log_between(0.4 * period, 1500))
    mag += sky.between(0.1, 0.8) * wandering(sky, period * sky.between(0.5, 0.75), 3 * period)
    mag += sky.log_between(0.2, 1.5) * sky.red_noise(period * sky.log_between(0.15, 6), 3)
    if period < 120 and sky.chance(0.5):
        mag += sky.log_between(0.4, 2) * wandering(sky, period * sky.between(7, 13), 6000)
    size = min(0.034 * (period / 25) ** 0.8, 0.18) * sky.random.lognormal(0, 0.4)
    return size * mag, period


# Each class, and how far its amplitude depends on colour: 1 for a pulsator, 0 if grey.
CLASSES: dict[str, tuple[Callable[[SparseSky], Star], float]] = {
    star.__name__: (star, colour)
    for colour, stars in (
        (1.0, (rrab, rrc, rrd, delta_scuti, cepheid, type2_cepheid, anomalous_cepheid, lpv)),
        (0.1, (eb_contact, eb_detached)),
        (0.6, (rotational, aperiodic.irregular, aperiodic.non_variable)),
        (0.7, (aperiodic.agn, aperiodic.yso)),
        (0.2, (aperiodic.cv,)),
        (0.0, (aperiodic.supernova, aperiodic.microlensing)),
        (-0.8, (aperiodic.be_star,)),
    )
    for star in stars
}


def _in_magnitudes(flux: Array, period_days: float) -> Star:
    return magnitudes(np.maximum(flux, -0.98)), period_days


def _pulsating(
    sky: SparseSky,
    period_days: float,
    amplitude_mag: float,
    ratios: tuple[float, float],
    phases: tuple[float, float],
    wobble: Array | float = 0.0,
) -> Star:
    profile = pulsators.radial(sky, amplitude_mag, ratios, phases, 0.5)
    return _in_magnitudes(sky.repeat(profile, period_days, wobble), period_days)
