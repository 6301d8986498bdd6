"""Measures one event on the data. Smoothing by a share of its own width costs little depth."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from lcplug_core import Array
from lcplug_dippers.series import GROUP_DAYS

# Noise is averaged over these shares of an event's width, for its depth and for its ends.
DEPTH_SMOOTHING = 0.2
END_SMOOTHING = 0.05
END_NOISES = 1.5
END_SHARE = 0.02
# An event is timed at the middle of its floor, since noise picks the lowest point of a flat one.
FLOOR_SHARE = 0.1


class Shape(NamedTuple):
    time: float
    depth: float
    duration_days: float
    fwhm_days: float
    start: float
    end: float


def measure_shape(time: Array, height: Array, step_days: float, noise: float) -> Shape:
    """`height` is the distance from the continuum, positive into the event."""
    rough = uniform_filter1d(height, max(round(GROUP_DAYS / step_days), 1) | 1, mode="nearest")
    width = np.count_nonzero(rough > rough.max() / 2)
    bottom = uniform_filter1d(height, int(DEPTH_SMOOTHING * width) | 1, mode="nearest")
    peak, points = int(bottom.argmax()), int(END_SMOOTHING * width) | 1
    depth, sides = float(bottom[peak]), uniform_filter1d(height, points, mode="nearest")
    deep = np.r_[peak, np.flatnonzero(bottom > depth / 2)]
    floor = min(max(END_NOISES * noise / points**0.5, END_SHARE * depth), depth / 2)
    rise, fall = _crossings(time, bottom, deep, depth / 2, step_days)
    start, end = _crossings(time, sides, deep, floor, step_days)
    floor_times = time[bottom >= depth - abs(depth) * FLOOR_SHARE]
    middle = float(floor_times[len(floor_times) // 2])
    return Shape(middle, depth, end - start, fall - rise, start, end)


def _crossings(
    time: Array, height: Array, deep: Array, level: float, step_days: float
) -> tuple[float, float]:
    """Where the height first falls to a level, before and after the deep points."""
    below = np.flatnonzero(height <= level)
    before, after = below[below < deep.min()], below[below > deep.max()]
    start, end = time[0] - step_days / 2, time[-1] + step_days / 2
    if len(before):
        start = (time[before[-1]] + time[before[-1] + 1]) / 2
    if len(after):
        end = (time[after[0]] + time[after[0] - 1]) / 2
    return float(start), float(end)
