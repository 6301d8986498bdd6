"""Joins the curves of one star, such as its quarters, sectors or fields."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from lcplug_core import Array, LightCurve, Origin
from lcplug_core.numerics.offsets import levelling
from lcplug_core.numerics.robust import median, quantiles
from lcplug_core.numerics.sampling import is_continuous
from lcplug_running.clocks import aligned
from lcplug_tables import SOURCE_SEPARATOR

SIGMAS_TO_LEVEL = 3
# A file with fewer points, or days, may simply have missed the star's range.
POINTS_FOR_AMPLITUDE, DAYS_FOR_AMPLITUDE = 200, 10
FAINTEST_SHARE = 1 / 3
LISTED_IDS = 4
BAND_IN_COLUMN = re.compile(r"([UBVRIJHKugrizy])_?[Mm]ag|[Mm]ag_?([UBVRIJHKugrizy])")


def stitch(curves: Sequence[LightCurve]) -> LightCurve:
    """Join one star's curves. Fluxes are levelled one by one, and magnitudes where offset."""
    if not (pieces := [curve for curve in curves if len(curve)]):
        return curves[0]
    # A piece of unknown amplitude cannot be put on the scale of the others.
    pieces = [piece for piece in pieces if piece.kind != "difference"] or pieces
    dropped = sum((Counter(curve.dropped) for curve in curves), Counter[str]())
    dropped["no_level"] += sum(map(len, curves)) - sum(map(len, pieces))
    times, zero, system, notes = aligned(pieces)
    notes = [*_joined_ids(curves), *notes, *_unequal_amplitudes(pieces)]
    pieces = _with_bands_of_columns(pieces)
    if any(piece.kind != "mag" for piece in pieces) and not _share_a_scale(pieces, times):
        pieces = [piece.with_relative_flux(piece.relative_flux) for piece in pieces]
    time, value = np.concatenate(times), np.concatenate([piece.value for piece in pieces])
    band = np.concatenate([np.full(len(p), "") if p.band is None else p.band for p in pieces])
    if pieces[0].kind == "mag":
        file = np.repeat(np.arange(len(pieces)), list(map(len, pieces)))
        notes += _level(time, value, band, file)
    errors = [piece.error for piece in pieces if piece.error is not None]
    return replace(
        pieces[0],
        id=curves[0].id,
        time=time,
        value=value,
        error=np.concatenate(errors) if len(errors) == len(pieces) else None,
        band=band if any(piece.band is not None for piece in pieces) else None,
        # With no one survey, the sampling chooses the model.
        survey=pieces[0].survey if len({p.survey for p in pieces} - {""}) < 2 else "",
        source=SOURCE_SEPARATOR.join(dict.fromkeys(curve.source for curve in curves)),
        dropped=dropped,
        notes=(*(note for piece in pieces for note in piece.notes), *notes),
        origin=_pooled([p.origin for p in pieces])._replace(time_zero=zero, time_system=system),
    )


def _with_bands_of_columns(pieces: list[LightCurve]) -> list[LightCurve]:
    """A file of `Bmag` and a file of `Vmag` are two bands."""
    found = [BAND_IN_COLUMN.fullmatch(piece.origin.value_column) for piece in pieces]
    bands = [match[1] or match[2] if match else "" for match in found]
    if len(set(bands) - {""}) < 2:
        return pieces
    return [
        replace(piece, band=np.full(len(piece), band)) if band and piece.band is None else piece
        for piece, band in zip(pieces, bands, strict=True)
    ]


def _share_a_scale(pieces: Sequence[LightCurve], times: Sequence[Array]) -> bool:
    """Whether a slow star's fluxes join up as they are, and would not at their own levels."""
    if len(pieces) == 1:
        return True
    if any(p.kind != "flux" or p.band is not None or is_continuous(p.time) for p in pieces):
        return False
    ordered = [pieces[number] for number in np.argsort([time[0] for time in times])]

    def mismatch(fluxes: list[Array]) -> float:
        ends = np.array([(median(one[-3:]), median(other[:3])) for one, other in pairwise(fluxes)])
        return float((np.ptp(ends, axis=1) / np.abs(ends).sum(axis=1)).sum())

    levelled = mismatch([1 + piece.relative_flux for piece in ordered])
    return 2 * mismatch([piece.value for piece in ordered]) < levelled


def _joined_ids(curves: Sequence[LightCurve]) -> list[str]:
    _, *others = dict.fromkeys(curve.id for curve in curves)
    more = ", ..." if others[LISTED_IDS:] else ""
    return [f"joined by position with {', '.join(others[:LISTED_IDS])}{more}"] if others else []


def _level(time: Array, mag: Array, band: Array, file: Array) -> list[str]:
    """Remove the offsets between the files of each band, in place."""
    largest = 0.0
    for name in np.unique(band):
        own = band == name
        for number, shift in levelling(time[own], mag[own], file[own], SIGMAS_TO_LEVEL).items():
            mag[own & (file == number)] -= shift
            largest = max(largest, abs(shift))
    return [f"the joined curves were levelled, by up to {largest:.2g} mag"] if largest else []


def _unequal_amplitudes(pieces: Sequence[LightCurve]) -> list[str]:
    """A neighbour's light may thin the star's changes in one aperture, or be what changes."""
    ranges = [
        float(np.ptp(quantiles(piece.relative_flux, (0.01, 0.99))))
        for piece in pieces
        if piece.band is None and piece.kind != "difference"
        if len(piece) >= POINTS_FOR_AMPLITUDE and piece.span_days >= DAYS_FOR_AMPLITUDE
    ]
    if not ranges or min(ranges) >= FAINTEST_SHARE * max(ranges):
        return []
    return [f"one joined curve's amplitude is {min(ranges) / max(ranges):.0%} of another's"]


def _pooled(origins: Sequence[Origin]) -> Origin:
    """Each number from the first file that states it."""
    stated: dict[str, Any] = {
        name: next(
            (n for origin in origins if not math.isnan(n := getattr(origin, name))), math.nan
        )
        for name, default in Origin._field_defaults.items()
        if isinstance(default, float)
    }
    sectors = tuple(sorted({sector for origin in origins for sector in origin.sectors}))
    return origins[0]._replace(**stated, sectors=sectors)
