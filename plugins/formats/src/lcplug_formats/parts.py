"""Divides a table of many stars into ranges of rows, which workers can read apart."""

from itertools import pairwise

import numpy as np

from lcplug_core import Array
from lcplug_formats import cells
from lcplug_formats.frame import Frame
from lcplug_formats.plan import Plan
from lcplug_formats.stars import stars_in

FEWEST_STARS = 32
MOST_STARS = 256
# Each part of a row group decodes the group from its start, so there must not be many.
MOST_PARTS_OF_A_GROUP = 16


def parts_of(frame: Frame, plan: Plan) -> list[tuple[range, int]]:
    """Each part and its number of stars. Parts begin with row groups, and split no star."""
    value = next(iter(frame.batches([plan.first.value])))[plan.first.value]
    first, last = _extents(frame, plan) if plan.id else (np.arange(frame.rows),) * 2
    if len(first) == frame.rows and not cells.is_nested(value):
        return []
    # A part may begin with a star if every earlier star has ended.
    free = np.flatnonzero(np.r_[True, np.maximum.accumulate(last)[:-1] < first[1:]])
    wanted = [
        star
        for start, stop in pairwise(np.searchsorted(first, [*frame.groups, frame.rows]).tolist())
        for star in range(start, stop, max(MOST_STARS, (stop - start) // MOST_PARTS_OF_A_GROUP))
    ]
    cuts = [0]
    for star in np.append(free, len(first))[np.searchsorted(free, wanted)].tolist():
        if cuts[-1] + FEWEST_STARS <= star < len(first):
            cuts.append(star)
    rows = np.append(first, frame.rows)
    return [(range(rows[a], rows[b]), b - a) for a, b in pairwise([*cuts, len(first)])]


def _extents(frame: Frame, plan: Plan) -> tuple[Array, Array]:
    """The first and last row of each star, in order of first appearance."""
    first: dict[str, int] = {}
    last: dict[str, int] = {}
    row = 0
    for batch in frame.batches([plan.id]):
        stars, codes = stars_in(batch[plan.id])
        starts = np.unique(codes, return_index=True)[1]
        ends = len(codes) - 1 - np.unique(codes[::-1], return_index=True)[1]
        for star, start, end in zip(stars, starts.tolist(), ends.tolist(), strict=True):
            first.setdefault(star, row + start)
            last[star] = max(last.get(star, 0), row + end)
        row += len(codes)
    return np.fromiter(first.values(), int), np.fromiter(last.values(), int)
