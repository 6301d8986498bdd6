"""Features of the slow changes: outbursts, single rises and falls, and an instrument's drifts."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from lcplug_core import Array, LightCurve
from lcplug_core.numerics.jit import kernel
from lcplug_core.numerics.robust import quantiles
from lcplug_variability.series import TINY, coarse_grid, log_ratio, log_size

BLOCK_DAYS = 0.25
GAP_DAYS = 0.6
LEVEL, BEND, TIME = range(3)


@dataclass(frozen=True)
class Outbursts:
    meanings: ClassVar = {
        "outburst_height": "log10 of the brightest six hours' height over the faint level",
        "outburst_contrast": "log10 of that height over the usual change in six hours",
        "quiet_time": "share of the time within 15% of that height from the faint level",
        "high_time": "share of the time above half that height",
        "fastest_rise": "log10 of the largest rise in twelve hours, over the range",
        "rise_over_fall": "log10 of the largest rise in twelve hours over the largest fall",
        "rising_time": "share of the days in which the star brightens",
        "travel": "log10 of the daily changes in a month, over the range: low for one hump",
        "high_episodes": "log10 of the rises past half the height in a month, plus one",
        "flicker": "correlation of the roughness with the brightness",
        "uneven_noise": "log10 of the roughness of the roughest tenth of the time over the usual",
        "noisy_excursions": "correlation of the roughness with the distance from the usual level",
        "edge_excursions": "log10 of that distance beside gaps, over its mean elsewhere",
        "gap_steps": "log10 of the largest step across a gap, over the range",
    }

    def extract(self, curve: LightCurve) -> dict[str, float]:
        grid = coarse_grid(curve)
        table = blocks(grid.time, grid.flux, max(BLOCK_DAYS, 4 * grid.step_days))
        if table.shape[1] < 6:
            return dict.fromkeys(self.meanings, math.nan)
        lowest, faint, middle, highest = quantiles(table[LEVEL], (0, 0.15, 0.5, 1))
        usual, rough = quantiles(table[BEND], (0.5, 0.9))
        height, extent = highest - faint, highest - lowest
        months = (table.shape[1] * BLOCK_DAYS + 1) / 30
        quiet, high, episodes, change, rise, fall, rising, travel, edges, step = slow_changes(
            table, faint, middle, height
        )
        values = (
            *(log_size(curve, height), log_ratio(height, change), quiet, high),
            *(log_ratio(rise, extent), log_ratio(rise, fall), rising),
            *(log_ratio(travel / months, extent), math.log10(episodes / months + 1)),
            correlation(table[BEND], table[LEVEL]),
            log_ratio(rough, usual),
            correlation(table[BEND], np.abs(table[LEVEL] - middle)),
            *(log_ratio(edges, 1), log_ratio(step + 0.01 * extent, extent)),
        )
        return dict(zip(self.meanings, values, strict=True))


@kernel
def blocks(time: Array, flux: Array, days: float) -> Array:
    """Rows of the mean flux, the mean second difference and the start of each well-filled block."""
    table, count, start = np.empty((3, len(time) // 3 + 1)), 0, 0
    while start < len(time):
        stop, total, bend = start, 0.0, 0.0
        while stop < len(time) and time[stop] - time[start] < 0.98 * days:
            total += flux[np.uint64(stop)]
            stop += 1
        for point in range(start + 1, stop - 1):
            bend += abs(flux[point - 1] - 2 * flux[point] + flux[point + 1])
        if stop - start >= 3:
            table[LEVEL, count], table[BEND, count] = (
                total / (stop - start),
                bend / (stop - start - 2),
            )
            table[TIME, count], count = time[start], count + 1
        start = stop
    return table[:, :count].copy()


@kernel
def slow_changes(table: Array, faint: float, middle: float, height: float) -> tuple[float, ...]:
    level, time, count = table[LEVEL], table[TIME], table.shape[1]
    quiet = high = episodes = change = rise = fall = rising = days = travel = step = 0.0
    at_edges = edges = inside = 0.0
    is_low, today, yesterday = True, 0.0, math.nan
    for block in range(count):
        share = (level[block] - faint) / (height + TINY)
        quiet, high = quiet + (abs(share) < 0.15), high + (share > 0.5)
        episodes += is_low and share > 0.5
        is_low = share < 0.25 or (is_low and share <= 0.5)
        follows_gap = block == 0 or time[block] - time[block - 1] > GAP_DAYS
        if follows_gap or block == count - 1 or time[block + 1] - time[block] > GAP_DAYS:
            at_edges, edges = at_edges + abs(level[block] - middle), edges + 1
        else:
            inside += abs(level[block] - middle)
        if block:
            size = abs(level[block] - level[block - 1])
            # The root keeps an outburst's own edges from setting the usual change.
            change, step = change + math.sqrt(size), max(step, size * follows_gap)
        if block > 1 and time[block] - time[block - 2] < GAP_DAYS + 2 * BLOCK_DAYS:
            rise = max(rise, level[block] - level[block - 2])
            fall = max(fall, level[block - 2] - level[block])
        today += level[block] / 4
        if block % 4 == 3:
            if not math.isnan(yesterday):
                travel, rising = travel + abs(today - yesterday), rising + (today > yesterday)
                days += 1
            today, yesterday = 0.0, today
    contrast = at_edges / edges / (inside / max(count - edges, 1) + TINY)
    return (
        quiet / count, high / count, episodes, (change / count) ** 2, rise, fall,
        rising / max(days, 1), travel, contrast, step,
    )  # fmt: skip


@kernel
def correlation(one: Array, other: Array) -> float:
    x = y = xx = yy = xy = 0.0
    for index in range(len(one)):
        x, y = x + one[index] / len(one), y + other[index] / len(one)
    for index in range(len(one)):
        xx, yy = xx + (one[index] - x) ** 2, yy + (other[index] - y) ** 2
        xy += (one[index] - x) * (other[index] - y)
    return xy / (math.sqrt(xx * yy) + TINY**2)
