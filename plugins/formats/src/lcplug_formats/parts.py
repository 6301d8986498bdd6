"""Divides a table of many stars into ranges of rows, which workers can read apart."""

from itertools import pairwise

import numpy as np

from lcplug_core import Array
from lcplug_formats import cells
from lcplug_formats.frame import Frame
from lcplug_formats.plan import Plan

FEWEST_STARS = 32
MOST_STARS = 256
# Each part of a row group decodes the group from its start, so there must not be many.
MOST_PARTS_OF_A_GROUP = 16


def parts_of(frame: Frame, plan: Plan) -> list[tuple[range, int]]:
    """Each part and its number of stars. Parts begin with row groups, and split no star."""
    value = next(iter(frame.batches([plan.first.value])))[plan.first.value]
    first, last = _extents(frame, plan.id) if plan.id else (np.arange(frame.rows),) * 2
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


def _extents(frame: Frame, column: str) -> tuple[Array, Array]:
    """The first and last row of each star, in order of first appearance."""
    first: dict[str, int] = {}
    last: dict[str, int] = {}
    row = 0
    for batch in frame.batches([column]):
        stars, lengths = cells.runs(batch[column])
        for star, length in zip(stars, lengths.tolist(), strict=True):
            first.setdefault(star, row)
            row += length
            last[star] = row - 1
    return np.fromiter(first.values(), int), np.fromiter(last.values(), int)
