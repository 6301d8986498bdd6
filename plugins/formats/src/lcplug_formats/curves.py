"""Makes a light curve of one star's rows."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from lcplug_core import (
    FRACTION_PER_UNIT,
    MAG_PER_FRACTION,
    Array,
    LightCurve,
    Origin,
    UnreadableError,
    ValueKind,
)
from lcplug_core.numerics.robust import median
from lcplug_core.numerics.sampling import is_continuous
from lcplug_formats import cells, dates, differences, fillers, keywords, masks, splits
from lcplug_formats.frame import FAULT, FAULTS, Columns, taken
from lcplug_formats.products import Flag, Series
from lcplug_formats.rows import Rows
from lcplug_formats.surveys import CADENCES_SECONDS, MISSION_BITS
from lcplug_formats.times import JULIAN_DATES, Times, refuse_rounded, times_of
from lcplug_formats.unnamed import kind_by_level

LONGEST_SPAN_DAYS = 200_000
FEWEST_CADENCES = 100
SAME_STAR_DEG = 30 / 3600
# Clocks at the Earth and at the barycentre drift apart by up to 17 minutes.
CLOCKS_AGREE_DAYS = 0.02
FAULT_NOTES = {
    "malformed": "rows that are cut off or have the wrong number of cells were dropped",
    "commented_out": "rows that start with a comment mark were dropped",
}


def curve_of(rows: Rows, series: Mapping[str, Series], star_id: str, product: str) -> LightCurve:
    """`series` are the star's, by band."""
    plan = rows.plan
    _check_rival_columns(rows)
    pieces = [_points(rows, label, one) for label, one in series.items()]
    points, kind, origin = pieces[0]
    if len(pieces) > 1:
        names = {name for piece, *_ in pieces for name in piece}
        points = {name: np.concatenate([_of(p, name) for p, *_ in pieces]) for name in names}
    # lightkurve's `normalize(unit="ppm")` leaves values about a million, not about zero.
    if kind in FRACTION_PER_UNIT and _level(points["value"]) * FRACTION_PER_UNIT[kind] > 0.5:
        kind = "flux"
    rows.notes += [note for fault, note in FAULT_NOTES.items() if rows.dropped[fault]]
    if plan.product.note and kind == "flux":
        rows.notes.append(plan.product.note)
    curve = LightCurve(
        points["time"],
        points["value"],
        points.get("error"),
        band=points.get("band"),
        kind=kind,
        id=star_id,
        survey=rows.survey,
        dropped=rows.dropped,
        notes=rows.notes,
        origin=origin._replace(product=product, **_of_the_star(rows)),
    )
    return _in_days(curve, origin.time_column)


def _of_the_star(rows: Rows) -> dict[str, Any]:
    """What the header says of the star, and before that what its rows do."""
    if not (rows.frame.keywords or rows.plan.star_columns):
        return {}
    found = keywords.of_the_star(rows.frame.keywords)
    for field, name in rows.plan.star_columns.items():
        column = rows[name] if field == "sectors" else rows[name][:: len(rows) // 16 + 1]
        if field == "sectors":
            found[field] = tuple(sorted(int(n) for n in cells.coded(column)[0] if n.isdecimal()))
        elif np.isfinite(level := _level(cells.numbers(column, rows.frame.decimal_comma))):
            found[field] = level
    if not (0 <= found["ra_deg"] <= 360 and abs(found["dec_deg"]) <= 90):
        found |= {"ra_deg": np.nan, "dec_deg": np.nan}
    return found


def _check_rival_columns(rows: Rows) -> None:
    for other in rows.plan.other_ids:
        if 1 < len(cells.coded(rows[other])[0]) <= len(rows) / 2:
            raise UnreadableError(
                f"'{other}' may name stars; settle it with --id-column (a name, or none)"
            )
    _check_one_position(rows)
    name = rows.plan.first.time
    for other in rows.plan.other_times:
        if dates.are_clocks(rows[other]):
            continue
        aside = replace(rows, notes=[], faults=[])
        lag = times_of(aside, other).days - times_of(aside, name).days
        lag = lag[np.isfinite(lag)]
        if len(lag) and np.ptp(lag) > CLOCKS_AGREE_DAYS:
            raise UnreadableError(
                f"'{name}' and '{other}' may each be the time, and they disagree; "
                "settle it with --time-column"
            )


def _check_one_position(rows: Rows) -> None:
    """A few fixed positions are several stars. An asteroid's are all different."""
    plan = rows.plan
    if plan.id or plan.options.id_column or not {"ra_deg", "dec_deg"} <= plan.star_columns.keys():
        return
    names = plan.star_columns["ra_deg"], plan.star_columns["dec_deg"]
    ra, dec = (rows.numbers(name).astype(np.float64) for name in names)
    east = ((ra - _level(ra) + 180) % 360 - 180) * np.cos(np.radians(dec))
    apart = np.hypot(east, dec - _level(dec)) / SAME_STAR_DEG
    if np.mean(apart > 1) > 0.2 and 5 * len(np.unique(np.round(apart))) < len(apart):
        raise UnreadableError(
            f"'{names[0]}' and '{names[1]}' hold several stars' positions; add a column that "
            "names each row's star, or give --id-column none"
        )


def _points(rows: Rows, label: str, series: Series) -> tuple[Columns, ValueKind, Origin]:
    plan = rows.plan
    if FAULT in rows.columns and np.count_nonzero(rows[FAULT]):
        rows.faults += [(reason, rows[FAULT] == code) for code, reason in FAULTS.items()]
    times = times_of(rows, series.time)
    series, value, error, kind = _measured(rows, series, times)
    rows.faults += [("limit", bad) for bad in splits.limits(rows, series.value)]
    rows.faults += [("quality", _fails(rows, flag)) for flag in series.flags]
    rows.faults += [("quality", bad) for bad in _fails_mission_mask(rows, times.days)]
    rows.faults += [("quality", bad) for bad in masks.flagged(rows)]
    if plan.trend:
        trend = rows.numbers(plan.trend)
        value = value + trend - _level(trend)
    points = {"time": times.days, "value": value} | ({} if error is None else {"error": error})
    if (band := _bands(rows, label)) is not None:
        points["band"] = band
    if error is not None and not plan.product.errors_optional:
        _drop_limits_without_errors(rows, points, kind)
    rows.faults.append(("not_finite", ~(np.isfinite(times.days) & np.isfinite(value))))
    points = taken(points, kept := rows.kept())
    if plan.instruments or plan.extras:
        if "error" in points:
            points["error"] = points["error"].astype(np.float64)
        points = splits.separated(rows, points, kept, kind)
    refuse_rounded(rows, series.time, points["time"], points["value"], points.get("error"))
    origin = Origin(
        time_column=series.time,
        value_column=f"{series.value} + {plan.trend}" if plan.trend else series.value,
        error_column=series.error or series.signal_to_noise,
        time_zero=times.zero,
        time_system=times.system,
    )
    return points, kind, origin


def _measured(
    rows: Rows, series: Series, times: Times
) -> tuple[Series, Array, Array | None, ValueKind]:
    """The star's own brightness, and the columns that gave it. Fillers become faults."""
    difference, value = rows.plan.difference, rows.brightness(series.value)
    if difference and differences.has_whole(rows, difference, value):
        series = replace(series, value=difference.whole, error=difference.whole_error)
        difference, value = None, rows.brightness(series.value)
    value = rows.checked(series.value, value)
    kind = rows.plan.kind or _kind_by_level(rows, times.days, value)
    missing = [value == value.dtype.type(mark) for mark in rows.plan.product.missing]
    missing += fillers.filled_values(value, "difference" if difference and kind != "mag" else kind)
    if (padding := fillers.filled_times(times.days)) is not None:
        missing.append(padding)
    rows.faults += [("missing", bad) for bad in missing]
    error = rows.brightness(series.error) if series.error else None
    if error is None and series.signal_to_noise:
        ratio = rows.numbers(series.signal_to_noise)
        scale = MAG_PER_FRACTION if kind == "mag" else np.abs(value)
        error = scale / np.where(ratio > 0, ratio, np.nan)
    if difference:
        return series, *differences.restored(rows, difference, value, error, kind)
    if kind == "flux" and "zero_point" in rows.plan.aids:
        factor = _to_one_zero_point(rows, value)
        value, error = value * factor, None if error is None else error * factor
    return series, value, error, kind


def _to_one_zero_point(rows: Rows, flux: Array) -> Any:
    """The factor for each row, unless the fluxes agree better as they are: so calibrated."""
    zero_point = rows.numbers(name := rows.plan.aids["zero_point"]).astype(np.float64)
    scale = np.nan_to_num(10 ** (-0.4 * (zero_point - _level(zero_point))), nan=1.0)
    before, after = (_level(np.abs(np.diff(f))) / _level(np.abs(f)) for f in (flux, flux * scale))
    if not after < before:
        return 1.0
    rows.notes.append(f"the fluxes were put on one zero point, from '{name}'")
    return scale


def _kind_by_level(rows: Rows, time: Array, value: Array) -> ValueKind:
    kind = kind_by_level(time, value, cells.word(rows.frame.keywords.get("COMMENT")))
    taken = "magnitudes" if kind == "mag" else "flux"
    rows.notes.append(f"values taken for {taken} from their level (--value-kind overrides)")
    return kind


def _drop_limits_without_errors(rows: Rows, points: Columns, kind: ValueKind) -> None:
    error, largest = points["error"], fillers.NO_ERROR_FROM_MAG if kind == "mag" else np.inf
    if not np.count_nonzero(~((error > 0) & (error < largest)) & np.isfinite(points["value"])):
        return
    sound = ~rows.faulty()
    for chosen in splits.in_each_band(points):
        usable = np.zeros(len(rows), bool)
        usable[chosen] = sound[chosen]
        if (bad := fillers.limits_by_error(points["value"], error, kind, usable)) is not None:
            rows.faults.append(("limit", bad))
            rows.notes.append(
                "points with no error were dropped as limits (--error-column none keeps them)"
            )


def _fails_mission_mask(rows: Rows, time: Array) -> list[Array]:
    if not (name := rows.plan.mission_quality):
        return []
    if (mission := rows.survey) not in MISSION_BITS:
        if not set(map(cells.plain_word, cells.coded(rows[name])[0])) - {"", "0"}:
            return []
        if mission or not (mission := _mission_of_cadence(time)):
            rows.notes.append(f"'{name}' was not applied; --survey says whose flags it has")
            return []
        rows.notes.append(f"'{name}' was taken for the flags of {mission}, whose cadence this is")
    flags = cells.mission_flags(rows[name], rows.frame.decimal_comma)
    return [cells.has_bits(flags, MISSION_BITS[mission])]


def _mission_of_cadence(time: Array) -> str:
    steps = np.diff(np.sort(time[np.isfinite(time)]).astype(np.float64))
    if len(steps) < FEWEST_CADENCES or not is_continuous(np.r_[0, steps.cumsum()]):
        return ""
    seconds = median(steps) * 86400
    near = (m for m, own in CADENCES_SECONDS.items() if np.isclose(seconds, own, 0.005).any())
    return next(near, "")


def _fails(rows: Rows, flag: Flag) -> Array:
    bad = np.zeros(len(rows), bool)
    if flag.drop_bits:
        bad |= cells.has_bits(rows.numbers(flag.column), flag.drop_bits)
    if flag.keep_above is not None:
        bad |= ~(rows.numbers(flag.column) > flag.keep_above)
    if flag.keep_below is not None:
        bad |= ~(rows.numbers(flag.column) < flag.keep_below)
    if flag.keep:
        bad |= ~cells.among(rows[flag.column], set(map(cells.plain_word, flag.keep)))
    if flag.drop:
        bad |= cells.among(rows[flag.column], set(map(cells.plain_word, flag.drop)))
    return bad


def _bands(rows: Rows, label: str) -> Array | None:
    plan, band = rows.plan, None
    if label:
        band = np.full(len(rows), label)
    elif plan.band:
        words, codes = cells.coded(rows[plan.band])
        # HAT files number their filters, and list the names in the header.
        listed = {w: rows.frame.keywords.get(w) for w in words if w.isdecimal()}
        names = [plan.product.band_names.get(w) or listed.get(w) or w for w in words]
        band = np.array(names, np.str_)[codes]
    if plan.method:
        is_differential = cells.among(rows[plan.method], {"dif", "diff"})
        if is_differential.any() and not is_differential.all():
            rows.notes.append(f"the DIFF rows of '{plan.method}' were taken for bands of their own")
            band = splits.with_suffixes(band, np.where(is_differential, "DIFF", ""))
    return band


def _in_days(curve: LightCurve, name: str) -> LightCurve:
    """Drop the few times that are sentinels, and refuse times that cannot be days at all."""
    if curve.span_days > LONGEST_SPAN_DAYS:
        near = curve.select(np.abs(curve.time - median(curve.time)) < LONGEST_SPAN_DAYS)
        strays = len(curve) - len(near)
        if near.span_days < LONGEST_SPAN_DAYS / 2 and strays < len(near) / 5:
            curve = replace(near, dropped={**near.dropped, "impossible_time": strays})
    if curve.span_days > LONGEST_SPAN_DAYS or (len(curve) and curve.time[-1] > JULIAN_DATES[1]):
        raise UnreadableError(
            f"'{name}' runs from {curve.time[0]:.10g} to {curve.time[-1]:.10g}, which cannot be "
            "days; name its unit, as in 'time (s)', or use --time-column"
        )
    return curve


def _level(values: Array) -> float:
    return median(values[np.isfinite(values)].astype(np.float64))


def _of(piece: Columns, name: str) -> Array:
    return piece.get(name, np.full(len(piece["time"]), np.nan))
