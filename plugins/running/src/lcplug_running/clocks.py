"""Puts the times of one star's curves on one zero, and in one system."""

import math
from collections.abc import Sequence

import numpy as np

from lcplug_core import Array, LcplugError, LightCurve, Origin

MOST_DAYS_APART = 100 * 365
# Best first.
PLACES = ("BJD", "HJD", "JD", "")
TT_AHEAD_OF_TAI_SECONDS = 32.184
SECONDS_PER_AU = 499.004784


class NotJoined(LcplugError):
    """Curves that must stay apart, for the reason that is its message."""


def time_system_of(origin: Origin) -> str:
    """Such as `BJD_TDB - 2457000`; empty if the file does not say."""
    system = origin.time_system or ("JD" if math.isfinite(origin.time_zero) else "")
    return f"{system} - {origin.time_zero:.10g}" if origin.time_zero > 0 else system


def aligned(curves: Sequence[LightCurve]) -> tuple[list[Array], float, str, list[str]]:
    """Each curve's times, their zero and system, and what was assumed. None may be empty."""
    stated = [curve for curve in curves if not math.isnan(curve.origin.time_zero)]
    zero = stated[0].origin.time_zero if stated else math.nan
    shifts = np.nan_to_num([curve.origin.time_zero - zero for curve in curves])
    times = [curve.time + shift for curve, shift in zip(curves, shifts, strict=True)]
    if len(stated) < len(curves):
        if np.ptp([time[0] for time in times]) > MOST_DAYS_APART:
            raise NotJoined("not stitched: the files' times have different zeros, not all stated")
        notes = ["files that state no zero of time were given the others'"] if stated else []
        return times, zero, curves[0].origin.time_system, notes
    systems = [curve.origin.time_system for curve in curves]
    best = min(systems, key=lambda system: (PLACES.index(_place(system)), "TDB" not in system))
    positions = (curve.origin for curve in curves if not math.isnan(curve.origin.ra_deg))
    if (star := next(positions, None)) is None and len(set(map(_place, systems)) - {""}) > 1:
        note = f"times in {' and '.join(sorted(set(systems) - {''}))} may differ by eight minutes"
        return times, zero, "", [note]
    direction = _direction(star.ra_deg, star.dec_deg) if star else np.zeros(3)
    for number, system in enumerate(systems):
        if system and system != best:
            julian = times[number] + zero
            ahead = _seconds_to_barycentric(julian, system, direction)
            ahead -= _seconds_to_barycentric(julian, best, direction)
            times[number] = times[number] + ahead / 86400
    return times, zero, best, []


def _place(system: str) -> str:
    return place if (place := system.partition("_")[0]) in PLACES else ""


def _direction(ra_deg: float, dec_deg: float) -> Array:
    ra, dec = math.radians(ra_deg), math.radians(dec_deg)
    return np.array([math.cos(ra) * math.cos(dec), math.sin(ra) * math.cos(dec), math.sin(dec)])


def _seconds_to_barycentric(julian: Array, system: str, direction: Array) -> Array:
    """What makes these dates BJD in TDB, to within a tenth of a second."""
    import erfa

    place, _, scale = system.partition("_")
    days = np.unique(np.r_[np.floor(julian), np.ceil(julian)])
    from_sun, from_barycentre, _ = erfa.ufunc.epv00(days, 0.0)
    earth = from_barycentre["p"] - (from_sun["p"] if place == "HJD" else 0)
    seconds = np.zeros(len(days)) if place == "BJD" else earth @ direction * SECONDS_PER_AU
    scale = scale or ("TDB" if place == "BJD" else "UTC")
    if scale == "TCB":
        seconds += erfa.tcbtdb(days, 0.0)[1] * 86400
    if scale in ("TAI", "UTC"):
        seconds += TT_AHEAD_OF_TAI_SECONDS
    if scale == "UTC":
        seconds += erfa.ufunc.dat(*erfa.jd2cal(days, 0.0))[0]
    return np.interp(julian, days, seconds)
