"""The classes of the `ground` model that need no period. Each gives magnitudes, and any spin."""

import math

import numpy as np

from lcplug_core import Array
from lcplug_simulate.sky import SparseSky

Star = tuple[Array, float]
PLACEMENT_TRIES = 8
LEAST_EVENT_NIGHTS = 3


def wandering(sky: SparseSky, period_days: float, lifetime_days: float) -> Array:
    """A wave of about unit scatter that forgets its amplitude and phase in a lifetime."""
    angle = math.tau * sky.time / period_days
    first, second = (sky.red_noise(lifetime_days, 4) for _ in range(2))
    return first * np.cos(angle) + second * np.sin(angle)


def agn(sky: SparseSky) -> Star:
    """A quasar's damped random walk, or the quicker one of a small black hole or a blazar."""
    if sky.chance(0.18):
        timescale, slope = sky.log_between(15, 80), sky.between(1.9, 2.2)
        size = sky.log_between(0.07, 0.25)
    elif sky.chance(0.65):
        timescale, slope = sky.log_between(80, 2000), sky.between(1.9, 2.7)
        size = sky.log_between(0.05, 0.35)
    else:
        timescale, slope = sky.log_between(30, 1000), sky.between(1.6, 2.0)
        size = sky.log_between(0.25, 1.0)
    seen = min(1, sky.span_days / (3 * timescale)) ** 0.4
    return size * seen * sky.red_noise(timescale, slope), math.nan


def yso(sky: SparseSky) -> Star:
    """Spots, flickering accretion and dust, all within days, and slower changes on top."""
    period, size = sky.log_between(0.9, 14), sky.log_between(0.03, 0.45)
    spots = sky.log_between(0.1, 1.5) * wandering(sky, period, period * sky.log_between(2, 60))
    flicker = sky.red_noise(sky.log_between(0.4, 6), sky.between(1.7, 2.6))
    lopsided = sky.random.choice([-1, 0, 1, 1]) * sky.between(0.15, 0.8) + 1e-3
    quick = np.expm1(lopsided * (spots + flicker) / math.sqrt(1 + spots.var())) / lopsided
    slow = sky.log_between(0.15, 1.3) * sky.red_noise(sky.log_between(20, 600))
    mag = quick / quick.std() + slow
    return np.clip(size * mag / mag.std(), -2.5, 4), math.nan


def cv(sky: SparseSky) -> Star:
    """A dwarf nova, whose disc flickers between outbursts that rise in a day."""
    recurrence, height = sky.log_between(15, 1500), sky.between(1.6, 4)
    height += sky.between(0, 1) * math.log10(recurrence / 15)
    count = max(sky.random.poisson(sky.span_days / recurrence), 1)
    starts = sky.random.uniform(0, sky.span_days, count)
    # It would not be known as one if no outburst had been seen.
    starts[0] = sky.random.choice(sky.time) - sky.between(0.3, 3)
    light, long_share = np.zeros(sky.size), min(recurrence / 300, 0.8)
    for start in starts:
        near = slice(*np.searchsorted(sky.time, [start - 3, start + 70]))
        since, is_long = sky.time[near] - start, sky.chance(long_share)
        plateau = sky.between(7, 22) if is_long else sky.between(0.3, 3)
        faded = 0.11 * np.clip(since, 0, plateau) + sky.between(0.4, 1.1) * np.maximum(
            since - plateau, 0
        )
        faded += 4 * np.maximum(-since, 0) + (0 if is_long else sky.between(0.2, 1))
        light[near] += 10 ** (0.4 * (height - faded))
    flicker = sky.log_between(0.04, 0.3) * sky.red_noise(sky.log_between(0.02, 2))
    flicker += sky.log_between(0.02, 0.25) * sky.red_noise(sky.log_between(10, 500))
    return -2.5 * np.log10(10 ** (0.4 * flicker) + light), math.nan


def supernova(sky: SparseSky) -> Star:
    """Type Ia, Ib or Ic, a type II with its plateau, or a slow luminous one, on a host galaxy."""
    draw, stretch = sky.between(0, 1), sky.log_between(0.8, 1.35)
    if draw < 0.55:
        days = [-19.0, -15, -10, -5, 0, 6, 15, 30, 60, 300]
        faded = [7, 2.6, 0.85, 0.17, 0, 0.15, 0.7, 1.45, 2.35, 6.5]
    elif draw < 0.85:
        end, fall = sky.between(70, 120), sky.between(0.2, 1.6)
        days = [-10, -8, -5, 0, 10, end, end + 20, 400]
        faded = [7, 1.6, 0.4, 0, 0.05, fall, fall + sky.between(1, 2.2), 6.5]
    else:
        days = [-45, -35, -20, -8, 0, 15, 60, 150, 600]
        faded = [7, 2.2, 0.6, 0.1, 0, 0.1, 0.8, 2, 7]
        stretch *= sky.log_between(0.6, 2)
    contrast = sky.between(0.4, 2.5) if sky.chance(0.65) else sky.between(2.5, 6)
    for _ in range(PLACEMENT_TRIES):
        peak = sky.random.choice(sky.time) if sky.span_days > 400 else sky.between(-5, -days[1])
        since = (sky.time - peak - sky.between(-10, 5) * (sky.span_days > 400)) / stretch
        mag = np.interp(since, days, faded, left=30)
        mag += np.maximum(since - days[-1], 0) * 0.01
        if _nights(sky, mag < min(contrast, 1.5)) >= LEAST_EVENT_NIGHTS:
            break
    # It cools as it fades.
    mag += sky.blueness * sky.between(1, 3) * np.clip(since / 25, -0.2, 1.2)
    return -2.5 * np.log10(1 + np.expm1(0.921 * contrast) * 10 ** (-0.4 * mag)), math.nan


def microlensing(sky: SparseSky) -> Star:
    """A point lens with blended light, and sometimes the skew that the Earth's motion gives."""
    for _ in range(PLACEMENT_TRIES):
        crossing = float(np.clip(sky.random.lognormal(math.log(24), 0.85), 2, 250))
        impact = sky.between(0.01, 1.1) if sky.chance(0.7) else sky.log_between(0.01, 0.3)
        along = (sky.time - sky.random.choice(sky.time)) / crossing + sky.between(-1, 1) * impact
        sway = sky.between(0, 0.15) * sky.chance(0.25)
        apart = np.hypot(along + sway * sky.sinusoids(np.array([1 / 365.25]), np.ones(1)), impact)
        light = (apart**2 + 2) / (apart * np.sqrt(apart**2 + 4)) - 1
        mag = -2.5 * np.log10(1 + light * min(sky.log_between(0.15, 2), 1))
        if _nights(sky, mag < mag.min() / 3) > LEAST_EVENT_NIGHTS:
            break
    return mag, math.nan


def be_star(sky: SparseSky) -> Star:
    """A disc that builds up in weeks or months, and clears more slowly."""
    mag = sky.log_between(0.1, 1) * sky.red_noise(sky.log_between(150, 900), 4)
    count = sky.random.poisson(sky.span_days / sky.log_between(200, 2500))
    if count:
        rises = sky.log_between(8, 200) * sky.random.lognormal(0, 0.3, count)
        starts, heights = (
            sky.random.uniform(0, sky.span_days, count),
            sky.random.uniform(1, 4, count),
        )
        discs = sky.pulses(starts, heights, rises, rises * sky.between(1.3, 5), sky.between(1, 2))
        mag += discs * (1 if sky.chance(0.2) else -1)
    mag *= sky.log_between(0.02, 0.2) / mag.std() * min(1, sky.span_days / 600) ** 0.7
    return mag + sky.log_between(0.002, 0.012) * sky.red_noise(sky.log_between(0.3, 20)), math.nan


def irregular(sky: SparseSky) -> Star:
    """What fits no other class: the deep fades of R CrB stars, or changes with no memory."""
    if sky.chance(0.5):
        return sky.log_between(0.1, 0.6) * sky.red_noise(sky.log_between(0.02, 0.3)), math.nan
    fades = np.maximum(sky.red_noise(sky.log_between(15, 200), 3) - sky.between(0.2, 1.3), 0)
    fades *= sky.log_between(1, 6) / (fades.max() or 1)
    return fades + sky.log_between(0.02, 0.15) * sky.red_noise(sky.log_between(3, 30), 3), math.nan


def non_variable(sky: SparseSky) -> Star:
    return np.zeros(sky.size), math.nan


def _nights(sky: SparseSky, chosen: Array) -> int:
    return len(np.unique(sky.time[chosen] // 1))
