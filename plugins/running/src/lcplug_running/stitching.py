"""Joins the curves of one star, such as its quarters or sectors."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lcplug_core import LightCurve
from lcplug_tables import SOURCE_SEPARATOR

MOST_DAYS_APART = 200 * 365


def stitch(curves: Sequence[LightCurve]) -> LightCurve:
    """Join one star's curves. Fluxes are levelled one by one; magnitudes share a scale."""
    pieces = [curve for curve in curves if len(curve)] or list(curves[:1])
    # A piece of unknown amplitude cannot be put on the scale of the others.
    pieces = [piece for piece in pieces if piece.kind != "difference"] or pieces
    dropped = sum((Counter(curve.dropped) for curve in curves), Counter[str]())
    dropped["no_level"] += sum(map(len, curves)) - sum(map(len, pieces))
    if len(pieces) > 1 and any(piece.kind != "mag" for piece in pieces):
        pieces = [piece.with_relative_flux(piece.relative_flux) for piece in pieces]
    notes = [note for piece in pieces for note in piece.notes]
    starts = [piece.time[0] for piece in pieces if len(piece)]
    if starts and max(starts) - min(starts) > MOST_DAYS_APART:
        notes.append("the joined files start over 200 years apart: do their times share a zero?")
    errors = [piece.error for piece in pieces if piece.error is not None]
    bands = [np.full(len(piece), "") if piece.band is None else piece.band for piece in pieces]
    return replace(
        pieces[0],
        time=np.concatenate([piece.time for piece in pieces]),
        value=np.concatenate([piece.value for piece in pieces]),
        error=np.concatenate(errors) if len(errors) == len(pieces) else None,
        band=np.concatenate(bands) if any(p.band is not None for p in pieces) else None,
        source=SOURCE_SEPARATOR.join(dict.fromkeys(curve.source for curve in curves)),
        dropped=dropped,
        notes=tuple(notes),
    )
