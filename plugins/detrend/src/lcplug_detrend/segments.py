"""Cuts a curve into segments."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from lcplug_core import Array, LightCurve, SkipCurve, require_positive
from lcplug_core.numerics.jit import kernel

_STRIDE = 8


def pieces_between_gaps(time: Array, gap_days: float) -> list[slice]:
    starts = _after_gaps(time, float(gap_days)).tolist()
    return [slice(start, stop) for start, stop in pairwise([0, *starts, len(time)])]


@kernel
def _after_gaps(time: Array, gap_days: float) -> Array:
    starts, count, point = np.empty(len(time), np.int64), 0, 0
    while point < len(time) - 1:
        # No gap lies among points that together span less than one.
        if point + _STRIDE < len(time) and time[point + _STRIDE] - time[point] <= gap_days:
            point += _STRIDE
        else:
            starts[count] = point = point + 1
            count += time[point] - time[point - 1] > gap_days
    return starts[:count]


@dataclass(frozen=True)
class SplitAtGaps:
    """Makes visits that lie far apart into segments, so that empty years cost nothing."""

    gap_days: float = 35.0
    shortest_days: float = 3.0

    def __post_init__(self) -> None:
        require_positive(self, "gap_days")

    def detrend(self, curve: LightCurve) -> list[LightCurve]:
        pieces = pieces_between_gaps(curve.time, self.gap_days)
        spans = [curve.time.item(p.stop - 1) - curve.time.item(p.start) for p in pieces]
        kept = [p for p, span in zip(pieces, spans, strict=True) if span >= self.shortest_days]
        left_out = len(curve) - sum(piece.stop - piece.start for piece in kept)
        if not kept:
            raise SkipCurve(
                f"too short: {max(spans):.4g} d without a long gap, "
                f"where {self.shortest_days:g} d are needed; "
                "--stitch or --star joins a star's files"
            )
        if left_out:
            note = f"left out {left_out} points in visits shorter than {self.shortest_days:g} d"
            curve = replace(curve, notes=(*curve.notes, note))
        return [curve] if len(pieces) == 1 else [curve.select(piece) for piece in kept]
