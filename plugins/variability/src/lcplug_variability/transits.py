"""Finds brief dips one by one, however shallow or rare, and the period at which they return."""

import math
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from lcplug_core import Array, LightCurve, once_per_curve
from lcplug_core.numerics.jit import kernel, subroutine
from lcplug_variability.dips import find_dips
from lcplug_variability.series import TINY, fine_grid, log_ratio, log_size

WIDTHS_DAYS = {"1h": 0.045, "3h": 0.125, "7h": 0.3}
EVENTS = 5
# Noise alone makes dips of about this many sigmas, which are not worth a search for their period.
SEARCHED_SIGMAS = 3.8
SHORTEST_PERIOD_DAYS = 0.6
MOST_TURNS_BETWEEN = 30
# No planet hides more of a star than this, but for the smallest stars.
DEEPEST_TRANSIT = 0.035
LONGEST_TRANSIT_DAYS = 0.6


class Transits(NamedTuple):
    """`by_width` has the strongest dip, the strongest bump and the skewness at each width.

    The rest are of the width that suits the dips. `repeat_sigmas` is the significance of all the
    dips at the period but the deepest, and `seen` their number. The last four describe the
    strongest dip: `flatness` is 1 for a box, and `slant` 0 if it is symmetric.
    """

    by_width: list[tuple[float, float, float]]
    sigmas: list[float]
    bump_sigmas: float
    period_days: float
    repeat_sigmas: float
    seen: float
    depth: float
    duration_days: float
    flatness: float
    slant: float
    from_gap_days: float

    @property
    def repeat(self) -> bool:
        return self.repeat_sigmas > max(8, 1.2 * self.bump_sigmas) and self.seen >= 2

    @property
    def could_be_a_planets(self) -> bool:
        is_brief = 0.03 < self.duration_days < LONGEST_TRANSIT_DAYS and self.depth < DEEPEST_TRANSIT
        if self.repeat:
            # Two orbits of a satellite may end alike.
            is_clear = self.seen >= 3 or self.from_gap_days > 0.1
            return is_brief and is_clear and self.duration_days < 0.12 * self.period_days
        is_whole = self.from_gap_days > 0.3 and abs(self.slant) < 0.25
        return is_brief and is_whole and self.sigmas[0] > max(9, 2 * self.bump_sigmas)


@once_per_curve
def find_transits(curve: LightCurve) -> Transits:
    grid, dips = fine_grid(curve), find_dips(curve)
    series, step = grid.spread(dips.capped), grid.step_days
    widths = [max(round(days / step), 2) for days in WIDTHS_DAYS.values()]
    filtered = [box_filter(series, width) for width in widths]
    best = max(range(len(widths)), key=lambda n: filtered[n][1] - 0.5 * filtered[n][3])
    signal, strongest, bump, _ = filtered[best]
    stride = max(widths[best] // 3, 1)
    places = strongest_dips(signal, 3 * widths[best] // stride)
    period, repeat, seen = math.nan, 0.0, 0.0
    if strongest > SEARCHED_SIGMAS:
        period, repeat, seen = best_period(signal, places, SHORTEST_PERIOD_DAYS / step / stride)
    first = places.item(0) * stride
    depth, duration, flatness, slant, free = shape_of(series, first, widths[best])
    return Transits(
        [found[1:] for found in filtered],
        signal[places].tolist(),
        *(bump, period * stride * step, repeat, seen),
        *(depth, duration * step, flatness, slant, free * step),
    )


@once_per_curve
def briefest_transits(curve: LightCurve) -> Transits:
    """The same, but where a spot's minimum passed for the deepest dip, with the spots taken out."""
    if (found := find_transits(curve)).duration_days < LONGEST_TRANSIT_DAYS:
        return found
    block = max(round(LONGEST_TRANSIT_DAYS / 2 / curve.cadence_days), 5)
    if (whole := len(curve) // block * block) < 4 * block:
        return found
    time, flux = (a[:whole].reshape(-1, block) for a in (curve.time, curve.relative_flux))
    trend = np.interp(curve.time, time[:, block // 2], np.median(flux, axis=1))
    flattened = find_transits(curve.with_relative_flux(curve.relative_flux - trend))
    return flattened if flattened.could_be_a_planets and flattened.repeat else found


@dataclass(frozen=True)
class TransitSearch:
    meanings: ClassVar = {
        **{
            f"{name}_{width}": meaning.format(width)
            for width in WIDTHS_DAYS
            for name, meaning in {
                "single_dip": "log10 of the sigmas of the strongest dip of {}",
                "single_dip_over_bump": "log10 of the strongest dip of {} over the strongest bump",
                "dip_lopsidedness": "arsinh of the skewness of means over {}: positive for dips",
            }.items()
        },
        "second_dip": "the second strongest dip over the first",
        "fifth_dip": "the fifth strongest dip over the first",
        "transit_repeat": "log10 of the sigmas of the periodic dips, without the deepest",
        "transit_repeat_over_single": "log10 of those sigmas over the strongest dip's",
        "transit_period": "log10 of the dips' period in days; NaN if they do not repeat",
        "transit_density": "log10 of their duration over a central transit's of the Sun",
        "single_depth": "log10 of the strongest dip's depth",
        "single_duration": "log10 of its duration in days",
        "single_flatness": "its mean depth over its greatest: high for a U, and low for a V",
        "single_slant": "how unlike its two halves are, from 0 to 1",
        "single_from_gap": "its distance in days from a gap or an end, up to 1",
    }

    def extract(self, curve: LightCurve) -> dict[str, float]:
        found, values = find_transits(curve), list[float]()
        for dip, bump, skewness in found.by_width:
            values += log_ratio(max(dip, 1), 1), log_ratio(max(dip, 1), max(bump, 1))
            values.append(math.asinh(skewness))
        first, period = max(found.sigmas[0], 1), found.period_days if found.repeat else math.nan
        values += (
            *(found.sigmas[1] / first, found.sigmas[-1] / first),
            log_ratio(max(found.repeat_sigmas, 1), 1),
            log_ratio(max(found.repeat_sigmas, 1), first),
            math.log10(period),
            log_ratio(found.duration_days, 0.076 * period ** (1 / 3)),
            log_size(curve, found.depth),
            log_ratio(found.duration_days, 1),
            *(found.flatness, abs(found.slant), min(found.from_gap_days, 1)),
        )
        return dict(zip(self.meanings, values, strict=True))


@kernel
def box_filter(series: Array, width: int) -> tuple[Array, float, float, float]:
    """The light lost in boxes a third of their width apart, in sigmas of the ordinary ones; and
    its greatest value, its least, and its skewness. Gaps hold zeros, and give zeros.
    """
    stride = max(width // 3, 1)
    lost, size, count = np.empty((len(series) - width) // stride + 1), 0.0, 0
    for box in range(len(lost)):
        total = 0.0
        for offset in range(width):
            total -= series[np.uint64(box * stride + offset)]
        lost[box], size, count = total, size + abs(total), count + (total != 0)
    sigma = size / max(count, 1)
    # Each round forgets more of the dips themselves.
    for _ in range(4):
        square, inside, limit = 0.0, 0, 2.5 * sigma
        for box in range(len(lost)):
            is_inside = bool(0 < abs(lost[box]) < limit)
            square, inside = square + is_inside * lost[box] ** 2, inside + is_inside
        sigma = 1.05 * math.sqrt(square / max(inside, 1)) + TINY
    deepest = highest = square = cube = 0.0
    for box in range(len(lost)):
        lost[box] = value = lost[box] / sigma
        deepest, highest = max(deepest, value), max(highest, -value)
        square, cube = square + value**2, cube + value**3
    return lost, deepest, highest, cube * math.sqrt(count) / (square**1.5 + TINY)


@kernel
def strongest_dips(signal: Array, apart: int) -> Array:
    places, left = np.empty(EVENTS, np.int64), signal.copy()
    for number in range(EVENTS):
        best = 0
        for box in range(len(left)):
            best = box if left[box] > left[best] else best
        places[number] = best
        left[max(best - apart, 0) : best + apart + 1] = -np.inf
    return places


@kernel
def best_period(signal: Array, places: Array, shortest: float) -> tuple[float, float, float]:
    """Of the periods that join two of the dips: the best, its sigmas and its number of dips."""
    best, sigmas, seen = math.nan, 0.0, 0.0
    for one in range(len(places)):
        for other in range(one):
            apart = abs(places[one] - places[other])
            for turns in range(1, min(int(apart / shortest), MOST_TURNS_BETWEEN) + 1):
                period = apart / turns
                score, count = _repeats(signal, places[other] % period, period)
                if score > sigmas * 1.000001:
                    best, sigmas, seen = period, score, count
    return best, sigmas, seen


@subroutine
def _repeats(signal: Array, place: float, period: float) -> tuple[float, float]:
    total = deepest = count = 0.0
    while place < len(signal) - 0.5:
        value = signal[np.uint64(place + 0.5)]
        total, deepest, count = total + value, max(deepest, value), count + (value != 0)
        place += period
    return (total - deepest) / math.sqrt(max(count - 1, 1)), count


@kernel
def shape_of(series: Array, first: int, width: int) -> tuple[float, float, float, float, float]:
    """Of the dip in this box: depth, duration, flatness, slant, and cells to the nearest gap."""
    reach, last, half = max(width // 4, 1), len(series) - 1, width // 8
    bottom, depth = first, 0.0
    for centre in range(first, min(first + width, last + 1)):
        own = _depth_at(series, centre, half)
        if own > depth:
            bottom, depth = centre, own
    start = stop = bottom
    while start > 0 and _depth_at(series, start - 1, half) > depth / 4:
        start -= 1
    while stop < last and _depth_at(series, stop + 1, half) > depth / 4:
        stop += 1
    free = min(_cells_to_gap(series, start, -1, reach), _cells_to_gap(series, stop, 1, reach))
    total = moment = 0.0
    for cell in range(start, stop + 1):
        total -= series[cell]
        moment -= series[cell] * (cell - (start + stop) / 2)
    cells = stop - start + 1
    slant = 4 * moment / (total + TINY) / cells
    return depth, float(cells), total / cells / (depth + TINY), slant, float(free)


@subroutine
def _cells_to_gap(series: Array, edge: int, direction: int, reach: int) -> int:
    cell, empty = edge, 0
    while 0 < cell < len(series) - 1 and empty <= 2 * reach and abs(cell - edge) < 64 * reach + 50:
        cell += direction
        empty = empty + 1 if series[cell] == 0 else 0
    return abs(cell - edge) - empty


@subroutine
def _depth_at(series: Array, centre: int, half: int) -> float:
    total, start, stop = 0.0, max(centre - half, 0), min(centre + half + 1, len(series))
    for cell in range(start, stop):
        total -= series[cell]
    return total / (stop - start)
