"""Running medians, and Gaussian smoothing that gaps and ends do not bend."""

import math

import numpy as np

from lcplug_core.numerics import Array
from lcplug_core.numerics.jit import kernel

# Not quite whole, or evenly spaced points would fall on the edges and rounding would place them.
BINS_PER_SIGMA = 5.0001
REACH_SIGMAS = 4.0
# Points that span far less than the kernel say nothing of a slope.
SLOPE_DOUBT = 1e-5


def window_medians(values: Array, starts: Array, stops: Array, sample: int) -> Array:
    """The upper median of each window, evenly thinned if it has `sample` values or more."""
    windows = _windows(values, starts, stops, sample)
    windows.sort()
    return windows[:, sample // 2].astype(np.float64)


@kernel
def _windows(values: Array, starts: Array, stops: Array, sample: int) -> Array:
    """A row for each window, padded at both ends so that its median sorts to the middle."""
    windows = np.empty((len(starts), sample), np.float32)
    for row in range(len(starts)):
        every = (stops[row] - starts[row]) // sample + 1
        count = (stops[row] - starts[row] - 1) // every + 1
        for column in range(sample):
            index = column - (sample // 2 - count // 2)
            padding = -np.inf if index < 0 else np.inf
            inside = 0 <= index < count
            windows[row, column] = values[starts[row] + index * every] if inside else padding
    return windows


def gaussian_smooth(
    time: Array, values: Array, sigma_days: float, weights: Array | None = None
) -> Array:
    """At each sorted time, the straight line that fits best under a Gaussian window.

    Away from gaps and ends this is the convolution. The sums are taken over narrow bins, so the
    cost follows the number of points, whatever the width or the span. Weights must be positive.
    """
    place = (time - time[0]) / sigma_days
    return _smooth(place, np.array(values), np.ones(len(time)) if weights is None else weights)


@kernel
def _smooth(place: Array, values: Array, weights: Array) -> Array:
    # For each bin: its weight, mean place and value, variance of place, and their covariance.
    bins, stops, count, start = np.empty((len(place), 5)), np.empty(len(place), np.int64), 0, 0
    while start < len(place):
        stop, total, along, level, square, product = start, 0.0, 0.0, 0.0, 0.0, 0.0
        while stop < len(place) and place[stop] - place[start] < 1 / BINS_PER_SIGMA:
            offset, weight = place[stop] - place[start], weights[stop]
            total, along, level = (
                total + weight,
                along + weight * offset,
                level + weight * values[stop],
            )
            square, product = square + weight * offset**2, product + weight * offset * values[stop]
            stop += 1
        along, level = along / total, level / total
        bins[count, 0], bins[count, 1], bins[count, 2] = total, place[start] + along, level
        bins[count, 3], bins[count, 4] = square / total - along**2, product / total - along * level
        stops[count], count, start = stop, count + 1, stop
    smooth, start = np.empty(len(place)), 0
    for index in range(count):
        first, last = place[start], place[stops[index] - 1]
        early, slope = _line_at(bins[:count], index, first), 0.0
        if last > first:
            slope = (_line_at(bins[:count], index, last) - early) / (last - first)
        for point in range(start, stops[index]):
            smooth[point] = early + slope * (place[point] - first)
        start = int(stops[index])
    return smooth


@kernel
def _line_at(bins: Array, near: int, place: float) -> float:
    reach = int(REACH_SIGMAS * BINS_PER_SIGMA) + 1
    total = along = level = square = product = 0.0
    for index in range(max(near - reach, 0), min(near + reach + 1, len(bins))):
        offset = bins[index, 1] - place
        weight = bins[index, 0] * math.exp(-0.5 * offset**2)
        total += weight
        along += weight * offset
        level += weight * bins[index, 2]
        square += weight * (offset**2 + bins[index, 3])
        product += weight * (offset * bins[index, 2] + bins[index, 4])
    along, level = along / total, level / total
    slope = (product / total - along * level) / (square / total - along**2 + SLOPE_DOUBT)
    return level - slope * along
