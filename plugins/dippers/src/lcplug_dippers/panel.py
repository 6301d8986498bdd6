"""Shades a young star's dips and bursts in a report."""

from collections.abc import Mapping
from typing import Any

from lcplug_core import Model, Panel, Prepared, SkipCurve
from lcplug_dippers.summary import DipSummary


def events(prepared: Prepared, row: Mapping[str, Any], model: Model) -> Panel | None:
    if not row["label"].endswith(("dipper", "burster")):
        return None
    # A network's segments may overlap, and would show an event twice.
    uncut = dict.fromkeys(curve.uncut for curve in prepared.curves)
    try:
        found = [event for curve in uncut for event in DipSummary().events(curve).found]
    except SkipCurve:
        return None
    dips = sum(event.kind == "dip" for event in found)
    return Panel(
        f"{dips} dips, {len(found) - dips} bursts", [(e.start, e.end, e.kind) for e in found]
    )
