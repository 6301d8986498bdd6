"""Divides rows by the names that observers gave their star, of which it may have several."""

import re
from collections.abc import Iterator

import numpy as np

from lcplug_core import Array
from lcplug_core.numerics.offsets import FEWEST_POINTS
from lcplug_core.numerics.robust import median
from lcplug_formats import cells
from lcplug_formats.frame import Columns, Frame, taken
from lcplug_formats.plan import Plan


def by_name(columns: Columns, frame: Frame, plan: Plan) -> Iterator[tuple[str, Columns, list[str]]]:
    """Each star's commonest name, its rows, and any note."""
    names, codes = cells.coded(columns[plan.name])
    sizes = np.bincount(codes)
    commonest_first = np.argsort(-sizes, kind="stable").tolist()
    owners: dict[str, int] = {}
    for code in commonest_first:
        owners.setdefault(_plain(names[code]), code)
    owners.pop("", None)  # A row with no name is the commonest star's.
    usual = next(iter(owners.values()), 0)
    codes = np.array([owners.get(_plain(name), usual) for name in names], np.intp)[codes]
    if len(owners) < 2:
        yield names[usual] if names else "", columns, []
        return
    time, value = (
        cells.numbers(columns[name], frame.decimal_comma).astype(np.float64)
        for name in (plan.first.time, plan.first.value)
    )
    order = np.argsort(time)
    order = order[np.isfinite(time + value)[order]]
    main, *others = owners.values()
    own, notes = order[codes[order] == main], []
    for code in others:
        other = order[codes[order] == code]
        if _agree(time[own], value[own], time[other], value[other]):
            notes.append(f"the rows of '{names[code]}' agree with this star's, and were joined")
            codes[codes == code] = main
    for code in dict.fromkeys(codes.tolist()):
        yield names[code], taken(columns, codes == code), notes if code == main else []


def _plain(name: str) -> str:
    return re.sub(r"[\s_]", "", name.upper())


def _agree(time: Array, value: Array, other_time: Array, other_value: Array) -> bool:
    """Whether the second series follows the first more closely than another star could."""
    if min(len(time), len(other_time)) < 2 * FEWEST_POINTS:
        return False
    differences = np.abs(other_value - np.interp(other_time, time, value))
    spread = min(median(np.abs(v - median(v))) for v in (value, other_value))
    return median(differences) < 0.7 * spread
