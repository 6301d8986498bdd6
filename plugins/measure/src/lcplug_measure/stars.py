"""One star's rows: what its file says, its class, and then each measurement in turn."""

import logging
import math
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

import lcplug_core as lcplug
from lcplug_core import LightCurve, Pipeline, SkipCurve, Unread, UsageError
from lcplug_measure.columns import BAND_PREFIX, DATA, LEADING, STARS
from lcplug_measure.series import has_grid
from lcplug_measure.vsx import vsx_type
from lcplug_running import time_system_of
from lcplug_tables import Decision, as_number

Row = dict[str, Any]
TABLES = ("frequencies", "events")
REJECTED = "rejected"
MOST_BANDS = 12
POSITIONS = (("ra_deg", "dec_deg"), ("ra", "dec"), ("raj2000", "dej2000"), ("ra_icrs", "de_icrs"))
# What the classifier says of its own period, which a new one outdates.
OF_PERIOD = re.compile("period|eclipses|cycles")


def measured(pipeline: Pipeline, curve: LightCurve | Unread, classified: Row) -> Row:
    """The star's row, with its rows of the other tables under their names."""
    known = {name: classified[name] for name in classified.keys() & {*STARS, *DATA}}
    row: Row = defaultdict(lambda: math.nan, {"label": "", "also": "", "vetted": "", **known})
    row |= {table: [] for table in TABLES}
    if isinstance(curve, Unread):
        return row
    row |= _described(curve)
    if row["status"] == "error" or row["vetted"] == REJECTED:
        return row
    if (clean := _cleaned(pipeline, curve)) is None:
        return row
    notes, period = [], row["period_days"]
    for step in pipeline.steps["measurements"]:
        try:
            found = dict(step.component.measure(clean, row.copy()))
            notes.append(found.pop("note", ""))
            for table in TABLES:
                row[table] = [*row[table], *found.pop(table, ())]
            row |= _checked(found, step.traits.units, step.component.meanings, pipeline)
        except SkipCurve as reason:
            notes.append(str(reason))
        except UsageError:
            raise
        except Exception as error:
            logging.getLogger("lcplug").debug("%s failed", step.name, exc_info=error)
            row["status"] = "error"
            notes.append(step.failure(error))
    earlier = row["note"].split("; ")
    if (row["period_days"] > 0 or period > 0) and not abs(row["period_days"] / period - 1) < 0.01:
        earlier = [note for note in earlier if not OF_PERIOD.search(note)]
    if row["status"] == "skipped" and row["period_days"] > 0:
        row["status"], earlier[0] = "ok", f"no class: {earlier[0]}"
    row["note"] = "; ".join(dict.fromkeys(filter(None, earlier + notes)))
    row["points"], row["vsx_type"] = len(clean), vsx_type(row, "p_type2_cepheid" in classified)
    row["epoch_jd"] = row["epoch"] + curve.origin.time_zero
    return row


def as_vetted(classified: Row, decision: Decision | None) -> Row:
    """A row of `classify`, with the user's class and period in place of the model's."""
    if decision is None or classified["status"] == "error":
        return classified
    (label, period), row = decision, dict(classified)
    if label == "":
        own = {name: row[name] for name in row.keys() & {"id", "source", "model"}}
        return own | {"status": "skipped", "vetted": REJECTED, "note": "rejected in vetting"}
    if label:
        also = [other for other in row.get("also", "").split() if other != label]
        row |= {"status": "ok", "label": label, "also": " ".join(also)}
        row["probability"] = row.get(f"p_{label}", math.nan)
    if period > 0:
        notes = [note for note in row["note"].split("; ") if not OF_PERIOD.search(note)]
        row |= {"period_days": period, "note": "; ".join(notes)}
    return row | {"vetted": " ".join(["class"] * bool(label) + ["period"] * (period > 0))}


def rows_beside(row: Row, table: str) -> list[Row]:
    leading = {name: row[name] for name in LEADING}
    listed = (
        sorted(row[table], key=lambda event: event["time"]) if table == "events" else row[table]
    )
    return [leading | own for own in listed]


def _checked(
    found: Row, units: Mapping[str, Any], own: Mapping[str, str], pipeline: Pipeline
) -> Row:
    """A measurement may also revise the columns of any row, and fill those of another."""
    kinds = {name: kind for name, (kind, _) in {**STARS, **DATA}.items()}
    for step in pipeline.steps["measurements"] if found.keys() - own.keys() - kinds.keys() else ():
        kinds |= {name: step.traits.units.get(name) for name in step.component.meanings}
    kinds |= {name: units.get(name, float) for name in own}
    return {
        name: str(value) if kinds[name] is str else float(value)
        for name, value in found.items()
        if name in kinds
    }


def _cleaned(pipeline: Pipeline, curve: LightCurve) -> LightCurve | None:
    """A continuous curve's visits, each detrended and on its own level, joined again."""
    if not has_grid(curve):
        return curve if len(curve) else None
    if not (pieces := lcplug.prepare(pipeline, curve).curves):
        return None
    if len(pieces) == 1:
        return pieces[0]
    time, flux = (
        np.concatenate([getattr(p, n) for p in pieces]) for n in ("time", "relative_flux")
    )
    kind: Any = "difference" if curve.kind == "difference" else "relative"
    return replace(curve, time=time, value=flux, error=None, band=None, kind=kind)


def _described(curve: LightCurve) -> Row:
    origin = curve.origin
    row: Row = {
        "time_system": time_system_of(origin) or "unknown",
        "ra_deg": origin.ra_deg,
        "dec_deg": origin.dec_deg,
        "mean_mag": origin.mag,
        "survey": curve.survey,
        "sectors": " ".join(map(str, origin.sectors)),
        "points": len(curve),
        "span_days": curve.span_days,
    }
    for pair in (pair for pair in POSITIONS if all(map(curve.catalogue.get, pair))):
        if math.isnan(row["ra_deg"]):
            row["ra_deg"], row["dec_deg"] = _position(*map(curve.catalogue.__getitem__, pair))
    if not len(curve):
        return row
    bands = np.full(len(curve), "") if curve.band is None else curve.band
    names, counts = (bands[:1], [0]) if curve.band is None else np.unique(bands, return_counts=True)
    for rank, name in enumerate(names[np.argsort(np.negative(counts), kind="stable")][:MOST_BANDS]):
        own = curve.value[bands == name]
        if curve.kind == "mag":
            middle = np.median(own)
            mean = middle - 2.5 * math.log10(np.mean(10 ** np.minimum(0.4 * (middle - own), 30)))
            row |= {} if rank else {"mean_mag": mean}
            row |= {BAND_PREFIX + re.sub(r"\W", "_", name, flags=re.ASCII): mean} if name else {}
        elif not rank and curve.kind == "flux":
            row["mean_flux"] = own.mean()
        row |= {} if rank else {"band": str(name)}
    return row | {"first_time": curve.time[0]}


def _position(ra: str, dec: str) -> tuple[float, float]:
    """Degrees, or hours and degrees with their minutes and seconds."""
    parts = [re.split(r"[\s:hdms]+", text.strip().rstrip("s")) for text in (ra, dec)]
    found = []
    for text, own, per_unit in zip((ra, dec), parts, (15, 1), strict=True):
        size = sum(abs(as_number(part, "a position")) / 60**n for n, part in enumerate(own))
        sign = -1 if text.lstrip().startswith(("-", "\N{MINUS SIGN}")) else 1
        found.append(sign * size * (per_unit if len(own) > 1 else 1))
    return found[0], found[1]
