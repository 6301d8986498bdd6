"""Counts the cycles across long gaps, and says when more than one count fits."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from lcplug_core import Array
from lcplug_core.numerics.jit import kernel
from lcplug_measure.noise import Noise

BINS = 4096
TRIALS_PER_WIDTH = 6
FINALISTS = 40
NEIGHBOURS = np.array([[-1], [0], [1]])
MOST_WORK = 4e8
DOUBTFUL_SHARE = 0.005
IN_DOUBT = "the number of cycles across the gaps is in doubt, which the period's error allows for"


class Count(NamedTuple):
    """`spread_days` is the scatter of the periods that fit, or zero if only one count does."""

    period_days: float
    spread_days: float


def count_cycles(
    time: Array,
    values: Array,
    noise: Noise,
    shape: Callable[[Array], Array],
    period_days: float,
    reach_days: float,
    width: float,
    excess: float,
) -> Count:
    """Scan the periods within `reach_days` of one, with a known `shape` of the phase.

    Time zero is phase zero. `width` is that of the shape's sharpest part, in cycles, and `excess`
    is the factor by which the star keeps time worse than its noise explains.
    """
    frequency, furthest = 1 / period_days, float(np.abs(time).max())
    step = width / TRIALS_PER_WIDTH / furthest
    side = math.ceil(min(reach_days / period_days, 0.3) * frequency / step) + 1
    if 2 * side * len(time) > MOST_WORK:
        return Count(period_days, reach_days / 4)
    table = shape(np.arange(BINS) / BINS)
    model = table[(time * frequency % 1 * BINS).astype(int) % BINS]
    # The noise is taken to be white, at the strength that it has for this shape.
    precision = model @ noise.weigh(model) / (model @ model + 1e-300)
    slopes, pulls = np.roll(table, -1) - np.roll(table, 1), noise.weigh(values)
    likelihoods = partial(_log_likelihoods, time, pulls, precision, table, slopes)
    trials = frequency + step * np.arange(-side, side + 1)
    odds = likelihoods(trials)
    places = np.flatnonzero((odds[1:-1] >= odds[:-2]) & (odds[1:-1] > odds[2:])) + 1
    if not len(places):
        return Count(period_days, reach_days / 4)
    peaks, heights = _vertices(trials[places], step, odds[places + NEIGHBOURS])
    # In a bright star, rival counts differ by less than a parabola through three trials errs.
    best = np.argsort(-heights, kind="stable")[:FINALISTS]
    close = likelihoods((peaks[best] + NEIGHBOURS * step / 8).ravel()).reshape(3, -1)
    peaks[best], heights[best] = _vertices(peaks[best], step / 8, close)
    belief, found = np.exp((heights - heights.max()) / excess**2), float(peaks[heights.argmax()])
    belief /= belief.sum()
    others = np.abs(peaks - found) * furthest > 1.6 * width
    spread = math.sqrt(belief @ (peaks - found) ** 2) / found**2
    return Count(1 / found, spread if belief[others].sum() > DOUBTFUL_SHARE else 0.0)


def _vertices(middles: Array, step: float, rows: Array) -> tuple[Array, Array]:
    """The places and heights of the tops of parabolas, from rows before, at and after them."""
    slope, bend = (rows[2] - rows[0]) / 2, np.minimum(rows[0] - 2 * rows[1] + rows[2], -1e-300)
    shift = np.clip(slope, bend, -bend) / -bend
    return middles + shift * step, rows[1] + slope * shift + bend * shift**2 / 2


@kernel
def _log_likelihoods(
    time: Array, pulls: Array, precision: float, table: Array, slopes: Array, frequencies: Array
) -> Array:
    """At each frequency, with the shape free to slide a little."""
    found = np.empty(len(frequencies))
    for trial in range(len(frequencies)):
        match = power = drag = stiffness = 0.0
        for point in range(len(time)):
            place = np.uint64(np.int64(np.floor(time[point] * frequencies[trial] * BINS)) % BINS)
            match += pulls[point] * table[place]
            power += table[place] ** 2
            drag += (pulls[point] - precision * table[place]) * slopes[place]
            stiffness += slopes[place] ** 2
        slide = drag**2 / (precision * stiffness + 1e-300)
        # A slide is believed only while it is small, so it may not gain much.
        found[trial] = match - precision * power / 2 + min(slide / 2, 0.02 * precision * power)
    return found
