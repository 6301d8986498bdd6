"""Coherent pulsators: RR Lyrae, Cepheids, delta Scuti, gamma Doradus and their hybrids."""

import math
from collections.abc import Sequence

import numpy as np

from lcplug_core import Array
from lcplug_simulate.sky import PHASE, Signal, Sky
from lcplug_simulate.spots import spot_pattern

# Frequencies in cycles a day and relative amplitudes, as measured on one real star.
Modes = tuple[Array, Array]
FUNDAMENTAL_PER_OVERTONE = 0.744
# The amplitude at which a minor component is made, before it is scaled to its host.
FAINT = 1e-3


def rr_lyrae(sky: Sky) -> Signal:
    flux, period = fundamental(sky) if sky.chance(0.65) else overtone(sky, (0.23, 0.44), 0.2)
    # TESS's large pixels dilute many of these faint stars.
    flux *= sky.log_between(0.15, 1) if sky.chance(0.3) else 1
    return Signal(flux, 0.6 * flux.std(), period)


def fundamental(sky: Sky) -> tuple[Array, float]:
    """The flux and period of an RRab star, often with the Blazhko effect."""
    period = float(np.clip(sky.random.normal(0.57, 0.08), 0.36, 0.9))
    amplitude = float(np.clip(2.1 - 2.3 * period + sky.random.normal(0, 0.13), 0.15, 1.25))
    r21 = min(0.56, 0.25 + 0.4 * amplitude) * sky.between(0.85, 1.05)
    r31 = min(0.37, 0.03 + 0.48 * amplitude) * sky.between(0.8, 1.05)
    phi21 = 1.55 + 1.5 * period + sky.random.normal(0, 0.1)
    profile = radial(sky, amplitude, (r21, r31), (phi21, 2.15 * phi21), sky.between(0.5, 0.7))
    blazhko = sky.between(0.03, 0.35) if sky.chance(0.45) else 0.0
    beat = math.tau * (sky.time / sky.log_between(12, 250) + sky.between(0, 1))
    wobble = blazhko * sky.between(0, 0.2) * np.sin(beat + sky.between(0, math.tau))
    return sky.repeat(profile, period, wobble) * (1 + blazhko * np.sin(beat)), period


def overtone(
    sky: Sky, periods_days: tuple[float, float], double_mode_share: float
) -> tuple[Array, float]:
    """The flux and period of an RRc star or, with the fundamental mode too, an RRd."""
    period, amplitude = sky.between(*periods_days), sky.between(0.2, 0.52)
    ratios = sky.between(0.04, 0.22), sky.between(0.03, 0.1)
    phases = sky.random.normal(3.15, 0.25), sky.random.normal(1.8 + 14 * period, 0.4)
    wobble = sky.log_between(0.001, 0.02) * sky.red_noise(20, 4)
    flux = sky.repeat(radial(sky, amplitude, ratios, phases, 0.6), period, wobble)
    double = sky.chance(double_mode_share)
    ratio, size = (FUNDAMENTAL_PER_OVERTONE, sky.between(0.1, 0.35)) if double else (1.63, 0.01)
    other = sky.sinusoids(np.array([ratio / period]), np.array([amplitude * size]))
    return flux + other * (1 + 2 * flux), period


def cepheid(sky: Sky) -> Signal:
    period = sky.log_between(1.2, max(min(45, sky.span_days / 1.5), 2))
    # The Hertzsprung progression: the second overtone resonates at ten days.
    resonance = math.log10(period / 10)
    if period < 5 and sky.chance(0.25):
        amplitude, r21, phi21 = sky.between(0.2, 0.4), sky.between(0.07, 0.2), sky.between(2.5, 3.3)
    else:
        amplitude = sky.between(0.3, 1.0)
        r21 = (0.42 if resonance < 0 else 0.32) * (1 - 0.75 * math.exp(-((resonance / 0.16) ** 2)))
        r21 *= sky.between(0.75, 1.15)
        phi21 = 2.5 + 1.2 * math.exp(resonance / 0.3) if resonance < 0 else 2.5 + 0.7 * resonance
    ratios = r21, max(1.2 * r21**2, 0.04) * sky.between(0.7, 1.2)
    profile = radial(sky, amplitude, ratios, (phi21, 2.1 * phi21), sky.between(0.35, 0.55))
    # Type II Cepheids repeat less well than classical ones.
    jitter = sky.log_between(0.003, 0.03) if sky.chance(0.25) else 0.0005
    flux = sky.repeat(profile, period, 0.3 * jitter * sky.red_noise(period, 4))
    flux *= 1 + jitter * sky.red_noise(period, 4)
    return Signal(flux, 0.15 * flux.std(), period)


def delta_scuti(sky: Sky, measured: Sequence[Modes] = ()) -> Signal:
    if sky.chance(0.15):
        signal = high_amplitude_delta_scuti(sky)
    else:
        signal = _pressure_modes(sky, measured, sky.log_between(1e-4, 3e-2))
    if sky.chance(0.08):  # One small mode, and nothing else.
        frequency, amplitude = sky.log_between(6, 22), sky.log_between(2e-4, 8e-3)
        flux = sky.sinusoids(np.array([frequency]), np.array([amplitude]))
        return Signal(flux, float(flux.std()), 1 / frequency)
    # Most show some slow modes or rotation too, without being called hybrids.
    share = sky.between(0.1, 1) ** 2 * min(1, 0.004 / signal.flux.std())
    spotted = sky.chance(0.3)
    slow = (
        spot_pattern(sky, sky.log_between(0.4, 5)) if spotted else _gravity_modes(sky, FAINT).flux
    )
    share *= (1.5 if spotted else 1) * sky.chance(0.85)
    flux = signal.flux + slow * share * signal.flux.std() / (slow.std() or 1)
    return Signal(flux, signal.noise_ceiling, signal.period_days)


def gamma_dor(sky: Sky) -> Signal:
    slow = _gravity_modes(sky, sky.log_between(2.5e-4, 3e-2))
    fast = _pressure_modes(sky, (), FAINT).flux
    share = sky.log_between(0.005, 0.12) if sky.chance(0.25) else 0.0
    flux = slow.flux + fast * share * slow.flux.std() / fast.std()
    return Signal(flux, slow.noise_ceiling, slow.period_days)


def hybrid(sky: Sky, measured: Sequence[Modes] = ()) -> Signal:
    """Clear pressure modes, under gravity modes that are about as strong or stronger."""
    fast = _pressure_modes(sky, measured, sky.log_between(2e-4, 8e-3))
    slow = _gravity_modes(sky, FAINT)
    ratio = sky.log_between(1, 4) * fast.flux.std() / slow.flux.std()
    ceilings = fast.noise_ceiling, ratio * slow.noise_ceiling
    period = fast.period_days if ceilings[0] > ceilings[1] else slow.period_days
    return Signal(fast.flux + ratio * slow.flux, 0.6 * min(ceilings), period)


def radial(
    sky: Sky, amplitude_mag: float, ratios: Sequence[float], phases: Sequence[float], decay: float
) -> Array:
    """Relative flux from a sine series in magnitudes, given its second and third terms."""
    orders = np.arange(1, 15)
    sizes = np.r_[1, ratios[0], ratios[1] * decay ** np.arange(12)]
    offsets = np.r_[0, phases[0], phases[1] + sky.random.normal(2.8, 0.1) * np.arange(12)]
    magnitude = np.sin(math.tau * np.outer(PHASE, orders) + offsets) @ sizes
    flux = 10 ** (-0.4 * amplitude_mag * magnitude / np.ptp(magnitude))
    return flux / flux.mean() - 1


def high_amplitude_delta_scuti(sky: Sky) -> Signal:
    period, amplitude = sky.log_between(0.05, 0.2), sky.log_between(0.06, 0.6)
    r21 = min(0.42, 0.06 + amplitude * sky.between(0.5, 1.0))
    phi21 = sky.random.normal(2.4, 0.2)
    flux = sky.repeat(radial(sky, amplitude, (r21, r21**2), (phi21, 2.1 * phi21), 0.45), period)
    overtone = np.array([amplitude * sky.log_between(0.003, 0.25)])
    flux += sky.sinusoids(np.array([1 / (0.772 * period)]), overtone) * (1 + 3 * flux)
    return Signal(flux, 0.5 * flux.std(), period)


def _pressure_modes(sky: Sky, measured: Sequence[Modes], amplitude: float) -> Signal:
    if measured and sky.chance(0.5):
        frequencies, sizes = measured[int(sky.random.integers(len(measured)))]
        fast = frequencies > 5
        frequencies = frequencies[fast] * sky.between(0.95, 1.05)
        sizes = sizes[fast] * sky.random.lognormal(0, 0.3, len(frequencies))
    else:
        # Radial orders a large separation apart, each with its non-radial modes.
        centre = float(np.clip(sky.random.lognormal(math.log(16), 0.5), 5.5, 65))
        separation, count = 0.22 * centre ** sky.between(0.85, 1), int(sky.log_between(1.3, 60))
        # A large, lone, slow mode would be a contact binary's light curve.
        count += 2 * (centre < 14 and amplitude > 0.006)
        orders = np.rint(sky.random.normal(0, sky.between(0.5, 1.8), count))
        frequencies = centre + separation * (orders + sky.random.uniform(-0.5, 0.5, count))
        frequencies = 4.7 + np.abs(frequencies - 4.7)
        sizes = sky.random.lognormal(0, sky.between(0.8, 1.7), count)
    # Large amplitudes belong to the slower, evolved stars.
    amplitude *= min(1, 15 / frequencies[sizes.argmax()]) ** 0.7
    return _multimode(sky, frequencies, sizes, amplitude, sky.between(0, 3))


def _gravity_modes(sky: Sky, amplitude: float) -> Signal:
    """High radial orders, evenly spaced in period in the frame that turns with the star."""
    spin = sky.between(0.4, 2.3) if sky.chance(0.75) else sky.between(0.02, 0.4)
    buoyancy_days = sky.between(0.042, 0.056) * (2.3 if sky.chance(0.12) else 1)
    middle, width = sky.between(18, 55), sky.between(3, 14)
    orders = np.unique(
        np.clip(np.rint(sky.random.normal(middle, width, int(sky.log_between(5, 40)))), 10, 110)
    )
    turning = 1 / (buoyancy_days * (orders + sky.between(0, 1)))
    prograde = spin + turning * (1 + 0.414 / (1 + 2 * spin / turning))
    sizes = sky.random.lognormal(0, sky.between(0.5, 1.3), len(orders))
    groups = [(prograde, sizes)]
    for other, odds in (
        (2 * prograde * sky.between(0.97, 1.0), 0.5),  # Quadrupole modes.
        (spin * (1 - 0.12 * turning / turning.max()), 0.3 * (spin > 0.4)),  # Rossby modes.
        (turning * 1.414 + 0.3 * spin, 0.5 * (spin < 0.6)),  # Zonal modes.
    ):
        if sky.chance(odds):
            groups.append((other, sky.random.permutation(sizes) * sky.log_between(0.05, 0.9)))
    frequencies, sizes = (np.concatenate(column) for column in zip(*groups, strict=True))
    # The response of the surface makes large maxima taller than the minima are deep.
    bend = min(sky.log_between(1.5, 16), 0.3 / amplitude)
    return _multimode(sky, frequencies, sizes, amplitude, bend)


def _multimode(sky: Sky, frequencies: Array, sizes: Array, amplitude: float, bend: float) -> Signal:
    seen = sizes * np.abs(np.sinc(frequencies * sky.step_days))
    amplitudes = amplitude * sizes / max(seen.max(), 0.2 * sizes.max())
    amplitudes *= min(1, 1.6 * seen.max() / math.sqrt(seen @ seen))
    flux = sky.sinusoids(frequencies, amplitudes)
    strongest = float(seen.max() * amplitudes[0] / sizes[0])
    ceiling = strongest * min(math.sqrt(sky.span_days / 27), 2) * 0.9
    return Signal(flux + bend * flux**2, ceiling, 1 / frequencies[seen.argmax()])
