"""Gives a curve to lightkurve."""

from typing import Any

from lcplug_core import LcplugError, LightCurve

MISSIONS = {"kepler": ("Kepler", "bkjd"), "k2": ("K2", "bkjd"), "tess": ("TESS", "btjd")}
# The missions' own days are fewer than this; Julian dates, whole or reduced, are more.
MOST_MISSION_DAYS = 20_000


def to_lightkurve(curve: LightCurve) -> Any:
    """The times keep their numbers. Where their zero is unknown they are `jd`, as in lightkurve."""
    try:
        import lightkurve
    except ModuleNotFoundError as error:
        raise LcplugError("this needs lightkurve: pip install lightkurve") from error
    from astropy.time import Time

    mission, form = MISSIONS.get(curve.survey.lower(), ("", "jd"))
    if (curve.time > MOST_MISSION_DAYS).any():
        form = "mjd" if "mjd" in curve.origin.time_column.lower() else "jd"
    is_barycentric = mission or "bjd" in curve.origin.time_column.lower()
    time = Time(curve.time, format=form, scale="tdb" if is_barycentric else "utc")
    flux, error_bars = curve.value, curve.error
    if curve.kind == "mag":
        flux, error_bars = 1 + curve.relative_flux, curve.relative_error
    meta = {"LABEL": curve.id, "OBJECT": curve.id} | ({"MISSION": mission} if mission else {})
    made = lightkurve.LightCurve(time=time, flux=flux, flux_err=error_bars, meta=meta).copy()
    if curve.band is not None:
        made["band"] = curve.band
    return made
