"""Stars whose convection drives their variability: red giants and long-period variables."""

import math

import numpy as np

from lcplug_core import Array
from lcplug_simulate.sky import PHASE, Signal, Sky

MICROHERTZ_PER_CYCLE_A_DAY = 1e6 / 86400
# Offset within a radial order, and power, of the modes of degree 0, 1 and 2.
DEGREES = ((0.0, 1.0), (0.5, 1.5), (-0.12, 0.6))


def solar_like(sky: Sky) -> Signal:
    """Granulation that scales with nu_max, under a comb of damped modes."""
    draw = sky.between(0, 1)
    low, high = (25, 50) if draw < 0.3 else (1.5, 25) if draw < 0.55 else (45, 270)
    microhertz = sky.log_between(low, high)
    nu_max = microhertz / MICROHERTZ_PER_CYCLE_A_DAY
    scatter = 3382e-6 * microhertz**-0.609 * sky.random.lognormal(-0.1, 0.25)
    knees = np.array([0.317 * microhertz**0.970, 0.948 * microhertz**0.992])
    knees *= sky.random.lognormal(0, 0.1, 2) / MICROHERTZ_PER_CYCLE_A_DAY
    levels = 2 * math.sqrt(2) / math.pi * scatter**2 / knees
    spacing = 0.263 * microhertz**0.772 / MICROHERTZ_PER_CYCLE_A_DAY
    width = 0.28 * microhertz**0.88 / MICROHERTZ_PER_CYCLE_A_DAY * sky.between(0.8, 1.2)
    hump, offset = levels[1] * sky.log_between(1, 4.5), sky.between(0, 1)
    damping = max(sky.between(0.01, 0.03), 0.5 / sky.span_days) / spacing
    activity = levels[0] * sky.log_between(0.01, 10)

    def density(frequency: Array) -> Array:
        comb = np.zeros(len(frequency))
        for place, power in DEGREES:
            detuning = (frequency / spacing - offset - place + 0.5) % 1 - 0.5
            half_width = damping * (3 if place == 0.5 else 1)  # Mixed modes spread the dipoles.
            comb += power / 3.1 * half_width / math.pi / (half_width**2 + detuning**2)
        envelope = hump * np.exp(-0.5 * np.minimum(((frequency - nu_max) / width) ** 2, 60))
        granulation = (levels / (1 + (frequency[:, None] / knees) ** 4)).sum(axis=1)
        return granulation + envelope * comb + activity / (1 + (frequency / 0.07) ** 3)

    flux = sky.noise(density)
    return Signal(flux, min(1.3 * scatter, math.sqrt(24 * hump)))


def lpv(sky: Sky) -> Signal:
    if sky.chance(0.25):  # A Mira.
        period, amplitude = sky.between(120, 450), sky.between(0.4, 1.6)
        shape = np.sin(math.tau * PHASE) + sky.between(0, 0.25) * np.sin(2 * math.tau * PHASE)
        magnitude = -amplitude * sky.repeat(shape, period)
    else:
        period = sky.log_between(18, 180)
        amplitude = 0.012 * (period / 25) ** 1.3 * sky.random.lognormal(0, 0.4)
        magnitude = np.zeros(sky.size)
        for ratio, size in ((1, 1), (sky.between(0.5, 0.75), sky.between(0.1, 0.6)), (9, 0.5)):
            # Modes are re-excited every few cycles; the last is the long secondary period.
            knots = np.arange(-1, sky.span_days / (4 * period) + 2) * 4 * period
            swell = np.interp(sky.time, knots, sky.random.lognormal(0, 0.3, len(knots)))
            wave = sky.sinusoids(np.array([1 / (ratio * period)]), np.array([amplitude * size]))
            magnitude += swell * wave
    magnitude += min(0.1 * amplitude, 0.3 * magnitude.std()) * sky.red_noise(period / 10, 3.5)
    # Any smaller change, seen for under a cycle or two, could as well be spots or a drift.
    magnitude *= max(1, sky.between(0.05, 0.1) / np.ptp(magnitude))
    flux = 10 ** (-0.4 * (magnitude - np.median(magnitude))) - 1
    return Signal(flux, min(0.03 * flux.std(), 1e-3), period)
