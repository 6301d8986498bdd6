"""Columns of true and false that mark bad points.

In NumPy a true `mask` hides its point, and in lightkurve and most training sets it keeps it.
"""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from lcplug_core import Array, UnreadableError
from lcplug_formats import cells
from lcplug_formats.names import key, time_columns, value_columns
from lcplug_formats.rows import Rows

GOOD = re.compile(r"(is)?(good|valid|keep)(mask)?")
BAD = re.compile(r"(is)?(bad|invalid|masked|rejected)(mask)?")
EITHER = re.compile(r"(time|flux|mag|data|quality)?mask")
RENAME = "rename it 'good' if the true points are to be kept, or 'bad' if they are to be dropped"


def is_mask(name: str) -> bool:
    return any(form.fullmatch(key(name)) for form in (GOOD, BAD, EITHER))


def flagged(rows: Rows) -> list[Array]:
    """The rows that a column marks as bad. One whose sense is in doubt gives a note."""
    found = []
    for name in filter(is_mask, rows.plan.extras):
        words = set(map(cells.plain_word, cells.coded(rows[name])[0])) - {""}
        if not words <= cells.YES | cells.NO:
            continue
        if not EITHER.fullmatch(key(name)):
            found.append(cells.among(rows[name], cells.YES if BAD.match(key(name)) else cells.NO))
        elif words & cells.YES and words & cells.NO:
            rows.notes.append(f"'{name}' was not applied; {RENAME}")
    return found


def settled(arrays: Mapping[str, Any]) -> dict[str, Any]:
    """A file's arrays, with each mask of the points named for its sense."""
    named, times = dict(arrays), time_columns(list(arrays))
    others = [name for name in arrays if not is_mask(name)]
    values = [arrays[name] for name in (value_columns(others) if times else others)]
    for name in filter(is_mask, arrays):
        shape = arrays[name].shape
        alike = [a for a in values if a.shape == shape or (len(shape) == 1 and shape[0] in a.shape)]
        # Any other is of something else, such as an aperture's pixels.
        if not alike or arrays[name].dtype.kind not in "biuf":
            continue
        if np.unique(mask := arrays[name][()]).tolist() != [0, 1]:
            continue
        if not times or alike[0].shape != shape:
            raise UnreadableError(
                f"'{name}' marks some points, but is no column beside the times and values; "
                "remove the bad points before saving"
            )
        if EITHER.fullmatch(key(name)):
            named[_sense(name, mask == 1, alike[0][()])] = named.pop(name)
    return named


def _sense(name: str, mask: Array, value: Array) -> str:
    """Only the bad side of a mask can be all padding."""
    if value.dtype.kind in "fiu":
        is_padding = ~np.isfinite(value) | (value == 0)
        if is_padding[mask].all() != is_padding[~mask].all():
            return "bad" if is_padding[mask].all() else "good"
    raise UnreadableError(f"'{name}' may mark the good points or the bad ones; {RENAME}")
