"""Gives a curve to lightkurve."""

import math
from typing import Any

from lcplug_core import LcplugError, LightCurve
from lcplug_formats.times import MOST_MISSION_DAYS, ZERO_OF_MISSION

MISSIONS = {"kepler": "Kepler", "k2": "K2", "tess": "TESS"}
FORMAT_OF_ZERO = {0: "jd", 2400000.5: "mjd", 2454833: "bkjd", 2457000: "btjd"}


def to_lightkurve(curve: LightCurve) -> Any:
    """Times keep their numbers, unless lightkurve has no format with their zero."""
    try:
        import lightkurve
    except ModuleNotFoundError as error:
        raise LcplugError("this needs lightkurve: pip install lightkurve") from error
    from astropy.time import Time

    mission, zero = MISSIONS.get(curve.survey.lower()), curve.origin.time_zero
    if math.isnan(zero):
        is_own = not (curve.time > MOST_MISSION_DAYS).any()
        zero = ZERO_OF_MISSION.get(curve.survey.lower(), 0) if is_own else 0
    place, _, scale = curve.origin.time_system.lower().partition("_")
    time = Time(
        curve.time + (0 if zero in FORMAT_OF_ZERO else zero),
        format=FORMAT_OF_ZERO.get(zero, "jd"),
        scale=scale or ("tdb" if mission or place == "bjd" else "utc"),
    )
    flux, error_bars = curve.value, curve.error
    if curve.kind == "mag":
        flux, error_bars = 1 + curve.relative_flux, curve.relative_error
    meta = {"LABEL": curve.id, "OBJECT": curve.id} | ({"MISSION": mission} if mission else {})
    made = lightkurve.LightCurve(time=time, flux=flux, flux_err=error_bars, meta=meta).copy()
    if curve.band is not None:
        made["band"] = curve.band
    return made
