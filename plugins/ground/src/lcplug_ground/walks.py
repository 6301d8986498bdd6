"""Changes with no period: a damped random walk, a smoother one, and the structure function."""

import math
from dataclasses import dataclass
from itertools import pairwise, product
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
_PAIRS, _ROWS = len(TIMESCALES_DAYS) * len(STRENGTHS), 11
# Where each row of the filter's state starts.
_MISFIT, _LOG_SIZE, _PRODUCT, _STRENGTH, _FADING, _TURN = range(0, 6 * _PAIRS, _PAIRS)
_LEVEL, _SLOPE, _LEVEL_VAR, _BOTH, _SLOPE_VAR = range(6 * _PAIRS, _ROWS * _PAIRS, _PAIRS)
# For each pair: one, and the logs of its timescale and its strength.
_MOMENTS = np.array([np.ones(_PAIRS), *np.log(list(product(TIMESCALES_DAYS, STRENGTHS))).T])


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
    weight = 1 / nights.variance
    mag = mag - mag.dot(weight) / weight.sum()
    white = (mag * mag).dot(weight) + TINY
    found = []
    for smooth in (0.0, 1.0):
        filtered = _filtered(nights.time, mag, nights.variance, smooth)
        misfit, log_size = filtered.reshape(2, -1)
        misfit += TINY
        log_misfit = np.log(misfit)
        odds = len(mag) / 2 * (math.log(white) - log_misfit) - log_size / 2
        belief = np.exp(odds - (highest := odds.max()))
        total, log_days, log_strength = _MOMENTS.dot(belief).tolist()
        timescale, strength = math.exp(log_days / total), math.exp(log_strength / total)
        noise = math.sqrt(math.exp(belief.dot(log_misfit) / total) / len(mag))
        mean_odds = highest + math.log(total / odds.size)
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
def _filtered(time: Array, mag: Array, variance: Array, smooth: float) -> Array:
    """A Kalman filter's chi-squared for each timescale and strength, then its log determinant for
    each, less the noise's.
    """
    # Rows of a constant length cannot overlap, so the compiler vectorises the filter.
    state = np.zeros(_ROWS * _PAIRS)
    for pair in range(_PAIRS):
        state[_STRENGTH + pair] = STRENGTHS[pair % len(STRENGTHS)]
        state[_LEVEL_VAR + pair] = state[_SLOPE_VAR + pair] = state[_STRENGTH + pair]
        state[_PRODUCT + pair] = 1.0
    for night in range(len(time)):
        days = (time[night] - time[max(night - 1, 0)]) * (math.sqrt(3) if smooth else 1.0)
        for scale in range(len(TIMESCALES_DAYS)):
            step = days / TIMESCALES_DAYS[scale]
            fading = math.exp(-min(step, 40.0))
            for pair in range(scale * len(STRENGTHS), (scale + 1) * len(STRENGTHS)):
                state[_FADING + pair], state[_TURN + pair] = fading, fading * step * smooth
        seen, noise = mag[night], variance[night]
        for k in range(_PAIRS):
            turn, strength = state[_TURN + k], state[_STRENGTH + k]
            a, d = state[_FADING + k] + turn, state[_FADING + k] - turn
            level, slope = state[_LEVEL + k], state[_SLOPE + k]
            x, y, q = a * level + turn * slope, d * slope - turn * level, state[_BOTH + k]
            p, r = state[_LEVEL_VAR + k] - strength, state[_SLOPE_VAR + k] - strength
            xx = a * a * p + 2 * a * turn * q + turn * turn * r + strength
            xy = (a * d - turn * turn) * q + turn * (d * r - a * p)
            yy = turn * turn * p - 2 * d * turn * q + d * d * r + strength
            inverse, surprise = 1 / (xx + noise), seen - x
            state[_MISFIT + k] += surprise * surprise * inverse
            state[_PRODUCT + k] *= (xx + noise) / noise
            state[_LEVEL + k] = x + xx * inverse * surprise
            state[_SLOPE + k] = y + xy * inverse * surprise
            state[_LEVEL_VAR + k], state[_BOTH + k] = xx - xx * xx * inverse, xy - xx * xy * inverse
            state[_SLOPE_VAR + k] = yy - xy * xy * inverse
        # A logarithm for every night would cost more than the filter.
        if night % 32 == 31 or night == len(time) - 1:
            for k in range(_PAIRS):
                state[_LOG_SIZE + k] += math.log(state[_PRODUCT + k])
                state[_PRODUCT + k] = 1.0
    return state[: 2 * _PAIRS]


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
