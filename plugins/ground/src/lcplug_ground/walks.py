"""Changes with no period: a damped random walk, a smoother one, and the structure function."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np

from lcplug_core import Array, LightCurve, once_per_curve
from lcplug_core.numerics.jit import kernel
from lcplug_ground.nights import nights_of
from lcplug_ground.points import TINY, amplitude_unit, tamed

TIMESCALES_DAYS = np.geomspace(1.5, 3000, 10)
# The walk's variance over that of the noise.
STRENGTHS = np.geomspace(0.1, 3000, 8)
LAGS_DAYS = np.array([0.4, 4, 20, 100, 400, 2000])
MOST_PAIRS = 20_000
LEAST_PAIRS = 6


@dataclass(frozen=True)
class Walk:
    """`odds` are log odds against white noise. `scatter` and `noise` are in magnitudes."""

    odds: float
    timescale_days: float
    scatter: float
    noise: float


@once_per_curve
def walks_of(curve: LightCurve) -> tuple[Walk, Walk]:
    """A damped random walk, and a Matérn 3/2 process, whose slope changes smoothly."""
    nights = nights_of(curve)
    mag = tamed(nights.mag) if len(nights.mag) > 8 else nights.mag
    mag = mag - mag @ (1 / nights.variance) / (1 / nights.variance).sum()
    white = mag**2 @ (1 / nights.variance) + TINY
    found = []
    for smooth in (0.0, 1.0):
        misfit, log_size = _filtered(
            nights.time, mag, nights.variance, TIMESCALES_DAYS, STRENGTHS, smooth
        )
        misfit += TINY
        odds = len(mag) / 2 * np.log(white / misfit) - log_size / 2
        belief = np.exp(odds - odds.max())
        total = belief.sum()
        timescale = math.exp(belief.sum(axis=1) @ np.log(TIMESCALES_DAYS) / total)
        strength = math.exp(belief.sum(axis=0) @ np.log(STRENGTHS) / total)
        noise = math.sqrt(math.exp(np.vdot(belief, np.log(misfit)) / total) / len(mag))
        mean_odds = odds.max() + math.log(total / odds.size)
        found.append(Walk(mean_odds, timescale, noise * math.sqrt(strength), noise))
    return found[0], found[1]


@dataclass(frozen=True)
class RandomWalk:
    meanings: ClassVar = {
        "walk_odds": "log odds of a damped random walk against white noise, compressed by asinh",
        "walk_gain": "those log odds for each night",
        "log_walk_days": "log10 of the walk's damping time",
        "log_walk_scatter": "log10 of the walk's scatter in magnitudes",
        "log_walk_rate": "log10 of how far it walks in a day",
        "log_walk_to_noise": "log10 of its scatter over that of the white noise beside it",
        "log_jitter": "log10 of that white noise in magnitudes",
        "log_jitter_to_errors": "log10 of that white noise over a night's error bar",
        "smooth_odds": "log odds, by asinh, of a smooth (Matérn 3/2) wandering against the walk",
        "log_smooth_days": "log10 of the smooth wandering's timescale",
        "log_smooth_rate": "log10 of its typical slope in magnitudes a day",
        "log_nightly_to_errors": "log10 of the scatter of the nights over a night's error bar",
        **{
            f"log_change_{days:.0f}d": f"log10 of the mean change in {low:g} to {days:g} days"
            for low, days in pairwise(LAGS_DAYS)
        },
        **{
            f"change_share_{days:.0f}d": f"that in {low:g} to {days:g} days, over the scatter"
            for low, days in pairwise(LAGS_DAYS)
        },
        "fading_share": "share of the change within 100 days that is a fading",
        "change_skew": "skewness of the changes within 100 days: negative for sudden brightening",
        "drift_share": "share of the variance that a straight line explains",
    }

    def extract(self, curve: LightCurve) -> dict[str, float]:
        nights, (walk, smooth), unit = nights_of(curve), walks_of(curve), amplitude_unit(curve)
        mag, time = nights.mag - nights.mag.mean(), nights.time - nights.time.mean()
        scatter = math.sqrt(mag @ mag / len(mag)) + TINY
        changes, fading, skew = _structure(time, mag, LAGS_DAYS)
        sizes = (
            walk.timescale_days,
            walk.scatter * unit,
            walk.scatter * unit * math.sqrt(2 / walk.timescale_days),
            walk.scatter / walk.noise,
            walk.noise * unit,
            walk.noise / nights.error,
        )
        smooth_rate = smooth.scatter * unit / smooth.timescale_days
        values: tuple[Any, ...] = (
            math.asinh(walk.odds),
            walk.odds / len(mag),
            *map(math.log10, sizes),
            math.asinh(smooth.odds - walk.odds),
            *map(math.log10, (smooth.timescale_days, smooth_rate, scatter / nights.error)),
            *np.log10(changes * unit + TINY),
            *changes / scatter,
            fading,
            skew,
            (mag @ time / scatter) ** 2 / (len(mag) * (time @ time) + TINY),
        )
        return dict(zip(self.meanings, values, strict=True))


@kernel
def _filtered(
    time: Array, mag: Array, variance: Array, timescales: Array, strengths: Array, smooth: float
) -> tuple[Array, Array]:
    """A Kalman filter's chi-squared and log determinant, less the noise's, for each pair."""
    count = len(strengths)
    misfit, log_size = np.zeros((len(timescales), count)), np.zeros((len(timescales), count))
    state = np.empty((6, count))
    level, slope, level_var, both, slope_var = state[0], state[1], state[2], state[3], state[4]
    product = state[5]
    for scale in range(len(timescales)):
        for k in range(count):
            level[k] = slope[k] = both[k] = 0.0
            level_var[k] = slope_var[k] = strengths[k]
            product[k] = 1.0
        rate = (math.sqrt(3) if smooth else 1.0) / timescales[scale]
        for night in range(len(time)):
            step = (time[night] - time[max(night - 1, 0)]) * rate
            fading = math.exp(-min(step, 40.0))
            turn = fading * step * smooth
            a, d = fading + turn, fading - turn
            for k in range(count):
                x, y = a * level[k] + turn * slope[k], d * slope[k] - turn * level[k]
                p, q, r = level_var[k] - strengths[k], both[k], slope_var[k] - strengths[k]
                xx = a * a * p + 2 * a * turn * q + turn * turn * r + strengths[k]
                xy = (a * d - turn * turn) * q + turn * (d * r - a * p)
                yy = turn * turn * p - 2 * d * turn * q + d * d * r + strengths[k]
                total = xx + variance[night]
                inverse, surprise = 1 / total, mag[night] - x
                misfit[scale, k] += surprise * surprise * inverse
                product[k] *= total / variance[night]
                level[k], slope[k] = x + xx * inverse * surprise, y + xy * inverse * surprise
                level_var[k], both[k] = xx - xx * xx * inverse, xy - xx * xy * inverse
                slope_var[k] = yy - xy * xy * inverse
            # A logarithm for every night would cost more than the filter.
            if night % 32 == 31 or night == len(time) - 1:
                for k in range(count):
                    log_size[scale, k] += math.log(product[k])
                    product[k] = 1.0
    return misfit, log_size


@kernel
def _structure(time: Array, mag: Array, lags: Array) -> tuple[Array, float, float]:
    """The mean size of the changes in each range of lags, and the lopsidedness of the quicker."""
    sums, counts = np.zeros(len(lags) - 1), np.zeros(len(lags) - 1)
    stride = 1 + len(time) ** 2 // (2 * MOST_PAIRS)
    fading = squares = cubes = 0.0
    for first in range(0, len(time), stride):
        place = 0
        for later in range(first + 1, len(time)):
            while place < len(sums) and time[later] - time[first] > lags[place + 1]:
                place += 1
            if place == len(sums):
                break
            change = mag[later] - mag[first]
            sums[place] += abs(change)
            counts[place] += 1
            if place < 3:
                fading += max(change, 0.0)
                squares, cubes = squares + change**2, cubes + change**3
    quick, pairs = sums[0] + sums[1] + sums[2], counts[0] + counts[1] + counts[2]
    for place in range(len(sums)):
        sums[place] = sums[place] / counts[place] if counts[place] >= LEAST_PAIRS else np.nan
    return sums, fading / quick, cubes * math.sqrt(pairs) / squares**1.5
