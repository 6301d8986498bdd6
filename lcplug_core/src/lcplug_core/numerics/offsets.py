"""The offset between two instruments' measurements of one star, apart from its own changes."""

import math
from typing import NamedTuple

import numpy as np

from lcplug_core.numerics import Array
from lcplug_core.numerics.robust import median, quantiles, robust_sigma

FEWEST_POINTS = 5
MOST_POINTS = 30_000
# Of the median of Gaussian noise, against the mean.
MEDIAN_ERROR = math.sqrt(math.pi / 2)
# Less than this says too little of what the star does by itself.
SHORTEST_STRETCH_DAYS = 10.0
BLOCKS = 3
FEWEST_SWINGS = 4


class Offset(NamedTuple):
    """How much higher the second series lies. The error is infinite where that cannot be told."""

    size: float = 0.0
    error: float = math.inf

    def exceeds(self, sigmas: float) -> bool:
        return abs(self.size) > sigmas * self.error


def offset(time: Array, value: Array, other_time: Array, other_value: Array) -> Offset:
    """From the days that two sorted series share, or else from their levels if those are steady."""
    if min(len(time), len(other_time)) < FEWEST_POINTS:
        return Offset()
    start, stop = max(time[0], other_time[0]), min(time[-1], other_time[-1])
    own, other = ((t >= start) & (t <= stop) for t in (time, other_time))
    if min(np.count_nonzero(own), np.count_nonzero(other)) < FEWEST_POINTS:
        return _apart(time, value, other_time, other_value)
    paired = _paired(time, value, other_time[other], other_value[other])
    # Neighbours in time are no nearer in phase if the star is fast, and then levels tell more.
    levels = _of_levels(value[own], other_value[other])
    is_better = levels.error < paired.error and abs(levels.size - paired.size) < 2 * paired.error
    return levels if is_better and _are_mingled(time[own], other_time[other]) else paired


def _nearest(time: Array, wanted: Array) -> Array:
    """For each wanted time, the index of the nearest among two or more sorted ones."""
    after = np.clip(np.searchsorted(time, wanted), 1, len(time) - 1)
    return after - (wanted - time[after - 1] < time[after] - wanted)


def _paired(time: Array, value: Array, other_time: Array, other_value: Array) -> Offset:
    """Each point against its nearest in time. Those that share a partner count once."""
    partners, firsts = np.unique(_nearest(time, other_time), return_index=True)
    if len(partners) < FEWEST_POINTS:
        return Offset()
    lasts = np.r_[firsts[1:], len(other_time)]
    differences = np.add.reduceat(other_value, firsts) / (lasts - firsts) - value[partners]
    size = median(differences)
    return Offset(size, _error_of_median(differences - size))


def _error_of_median(deviations: Array) -> float:
    # The scatter of a few points is often too low by chance, and that of rounded ones is zero.
    scatter = max(robust_sigma(deviations), float(np.abs(deviations).mean()) / 2)
    return MEDIAN_ERROR * scatter / math.sqrt(len(deviations)) * (1 + 8 / len(deviations))


def _of_levels(value: Array, other_value: Array) -> Offset:
    """The mean of the middle values moves least when a star spends its time at two levels."""
    levels, errors = [], []
    for values in (value, other_value):
        ordered, ends = np.sort(values), len(values) // 10
        levels.append(float(ordered[ends : len(values) - ends].mean()))
        errors.append(_error_of_median(values - levels[-1]))
    return Offset(levels[1] - levels[0], math.hypot(*errors))


def _are_mingled(time: Array, other_time: Array) -> bool:
    turns = len(np.unique(np.searchsorted(time, other_time)))
    return 4 * turns > min(len(time), len(other_time))


def _apart(time: Array, value: Array, other_time: Array, other_value: Array) -> Offset:
    """The star may have gone on drifting between the two, as fast as it does within either."""
    apart, errors = abs(median(other_time) - median(time)), []
    for days, values in ((time, value), (other_time, other_value)):
        span = float(days[-1] - days[0])
        if span < SHORTEST_STRETCH_DAYS or len(days) < BLOCKS * FEWEST_POINTS:
            return Offset()
        if _swings(values) < FEWEST_SWINGS:
            return Offset()
        levels = [float(block.mean()) for block in np.array_split(values, BLOCKS)]
        errors.append(float(np.std(levels)) * max(apart / span, 1))
    levels_apart = _of_levels(value, other_value)
    is_fast = all(_is_unrelated(values) for values in (value, other_value))
    return levels_apart if is_fast else Offset(levels_apart.size, levels_apart.error + max(errors))


def _swings(values: Array) -> int:
    """How often the values pass from their lowest third to their highest, or back."""
    low, high = quantiles(values, (1 / 3, 2 / 3))
    return int(np.count_nonzero(np.diff(values[(values <= low) | (values >= high)] >= high)))


def _is_unrelated(values: Array) -> bool:
    """Whether each point says nothing of the next, so that no slow change can be at work."""
    return bool(np.mean(np.diff(values) ** 2) > 1.4 * values.var())


def levelling(time: Array, value: Array, group: Array, sigmas: float) -> dict[int, float]:
    """The clear offsets of numbered groups, each from those that have more points."""
    if len(time) > MOST_POINTS:
        some = np.random.default_rng(0).choice(len(time), MOST_POINTS, replace=False)
        time, value, group = time[some], value[some], group[some]
    order = np.argsort(time, kind="stable")
    time, value, group = time[order], value[order].astype(np.float64), group[order]
    sizes = np.bincount(group)
    largest, *others = np.argsort(-sizes, kind="stable").tolist()
    settled, found = group == largest, {}
    for number in (number for number in others if sizes[number] >= FEWEST_POINTS):
        own = group == number
        shift = offset(time[settled], value[settled], time[own], value[own])
        if shift.exceeds(sigmas):
            value[own] -= shift.size
            found[number] = shift.size
        settled |= own
    return found
