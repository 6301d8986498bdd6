"""Leaves out the times that the user distrusts."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from lcplug_core import LightCurve, Unread, UsageError

Ranges = list[tuple[float, float]]
JULIAN_DATE = 2_000_000


def ranges_of(mask: Any) -> Ranges:
    """From `START:STOP,...`, or pairs. An end that is left out is open."""
    if mask is None:
        return []
    try:
        if isinstance(mask, str):
            mask = [part.split(":") for part in mask.split(",") if part.strip()]
        pairs = [mask] if np.shape(mask) == (2,) else mask
        ranges = [(_time(start, -math.inf), _time(stop, math.inf)) for start, stop in pairs]
    except TypeError, ValueError:
        raise UsageError("give a mask as ranges of days, such as 1347:1349.5,1360:") from None
    for start, stop in ranges:
        if not start < stop:
            raise UsageError(f"the mask's range {start:.10g}:{stop:.10g} must end after it starts")
    return ranges


def _time(given: Any, otherwise: float) -> float:
    return otherwise if given is None or not str(given).strip() else float(given)


def masked(curves: Sequence[LightCurve | Unread], ranges: Ranges) -> list[LightCurve | Unread]:
    return [_masked(c, ranges) if ranges and isinstance(c, LightCurve) else c for c in curves]


def _masked(curve: LightCurve, ranges: Ranges) -> LightCurve:
    hidden = np.zeros(len(curve), bool)
    for start, stop in ranges:
        time = curve.time
        if any(JULIAN_DATE < end < math.inf for end in (start, stop)):
            time = time + np.nan_to_num(curve.origin.time_zero)
            if len(curve) and time[0] < JULIAN_DATE:
                note = "not masked: the mask has Julian dates, and the zero of its times is unknown"
                return curve.select(~np.zeros_like(hidden), notes=(*curve.notes, note))
        hidden |= (start <= time) & (time <= stop)
    if not (count := int(hidden.sum())):
        return curve
    notes, dropped = (*curve.notes, f"{count} points masked"), {**curve.dropped, "masked": count}
    return curve.select(~hidden, notes=notes, dropped=dropped)
