"""Judges a table's other columns by their cells: they may mark limits, instruments or stars."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from lcplug_core import Array, UnreadableError, ValueKind
from lcplug_core.numerics.offsets import FEWEST_POINTS, levelling, offset
from lcplug_core.numerics.robust import median, robust_sigma
from lcplug_formats import cells, dates
from lcplug_formats.cells import NO, YES
from lcplug_formats.frame import Columns, Frame, taken
from lcplug_formats.masks import is_mask
from lcplug_formats.names import PASSBAND, is_error, key, kind_named, time_columns
from lcplug_formats.rows import Rows

IS_LIMIT = re.compile(
    r"(is)?ul|(is)?(up(per)?|lower)?lim(it)?(flag)?|(is)?upper|fainterthan|nondet\w*"
)
IS_DETECTION = re.compile(r"(is)?detect(ed|ion)|(is)?det")
LIMIT_WORDS = frozenset(
    ("<", ">", "<=", ">=", "\u2264", "\u2265", "limit", "upper", "upperlim", "upper limit", "ul")
) | {"not seen", "not detected", "undetected", "fainter than", "non-detection", "nondetection"}
INSTRUMENT = re.compile(
    r"tel(escope)?(id|name)?|obs(erver|ervatory|code)(id|name|code)?|cam(era)?(id)?|site"
    r"|inst(r|rument)?(id)?|detector|ccd(id)?|chip|field(id)?|survey|station|facility|magsys"
)
# These may follow the star's brightness or the calendar without dividing the rows.
MEASURED = re.compile(
    r"phase|airmass|seeing|fwhm|sky|bkg|background|snr|exp(osure|time)|chi|model|transit|eclipse"
    r"|flare|outlier|mask|sector|quarter|campaign|night|season|year|month|orbit|cycle|weight"
    r"|^n(obs|um|pts|points|frames)?$|comment|remark|note|label|class"
)
# Such as RR Lyr, V1234 Cyg, HD 12345 or ZTF18abcdefg, which name a star in a column of any name.
STAR_NAME = re.compile(
    r"([A-Z]{1,2}|V\d{3,4})[ _]?[A-Z](?:[a-z]{2}|[A-Z][a-z]|[a-z][A-Z])"
    r"|(HD|HIP|TIC|KIC|EPIC|TYC|NSV|WASP|TOI|SN|AT|Gaia DR\d)[ _-]?\d[\w-]*|ZTF\d\d[a-z]{7}"
)
PROBED_AT_ONCE = 16
MOST_LEVELS = 12
MOST_COMPARED = 8
SIGMAS_TO_LEVEL, SIGMAS_TO_REFUSE = 4, 6


def worth_reading(frame: Frame, others: Sequence[str]) -> tuple[str, ...]:
    """Those of the columns that could divide the rows, as far as the first rows show."""
    found = [name for name in others if _may_divide(name)]
    if frame.sample:
        sample = np.array(frame.sample, object)
        return tuple(name for name in found if _is_label(sample[:, frame.names.index(name)]))
    worth = []
    for start in range(0, len(found), PROBED_AT_ONCE):
        batch = next(iter(frame.batches(some := found[start : start + PROBED_AT_ONCE])))
        worth += [name for name in some if _is_label(batch[name][:200])]
    return tuple(worth)


@lru_cache(maxsize=4096)
def _may_divide(name: str) -> bool:
    is_measurement = is_error(name) or (kind_named(name) and not name.startswith("l_"))
    is_known = bool(INSTRUMENT.fullmatch(key(name))) or is_mask(name)
    return is_known or not (is_measurement or time_columns([name]))


def _is_label(column: Array) -> bool:
    if cells.is_nested(column):
        column = np.asarray(next(cell for cell in column if cell is not None))[:200]
    if column.ndim > 1 or cells.is_nested(column) or _holds_blobs(column):
        return False
    words = cells.coded(column)[0]
    if 2 * len(words) <= len(column) or len(column) < 4:
        return True
    values = cells.numbers(np.array(words, object), any("," in text for text in words))
    if np.isnan(values).mean() > 0.5:
        return not dates.are_dates(column)
    # Many whole numbers may be the stars of a table that is sorted by time, unless they count rows.
    return not np.count_nonzero(values % 1 > 0) and not (np.diff(values) == 1).all()


def _holds_blobs(column: Array) -> bool:
    """Such as an alert's images."""
    return column.dtype == object and any(
        isinstance(cell, dict) or (isinstance(cell, bytes) and len(cell) > 100) for cell in column
    )


def limits(rows: Rows, value_name: str) -> list[Array]:
    found = []
    for name in rows.plan.extras:
        if name.startswith("l_") and len(rows.plan.series) > 1 and name[2:] != value_name:
            continue
        column = rows[name]
        is_named = IS_LIMIT.fullmatch(key(name)) or name.startswith("l_")
        is_flag = is_named or IS_DETECTION.fullmatch(key(name))
        if is_flag and set(map(cells.plain_word, cells.coded(column)[0])) <= YES | NO | {""}:
            found.append(cells.among(column, YES if is_named else NO))
        elif cells.is_text(column) and not re.search("name|star|cam|tel|pos", key(name)):
            found.append(cells.among(column, LIMIT_WORDS))
    return found


def separated(rows: Rows, points: Columns, kept: Array | slice, kind: ValueKind) -> Columns:
    """The points with their instruments levelled. A column that hides stars or bands is refused."""
    plan = rows.plan
    if key(plan.options.band_column or "") == "none":
        return points
    for name in dict.fromkeys((*plan.instruments, *plan.extras)):
        is_measured = name not in plan.instruments and MEASURED.search(key(name))
        if is_measured and not cells.is_text(rows[name]):
            continue
        words, codes = cells.coded(rows[name][kept])
        if not 1 < len(words) <= len(codes) / FEWEST_POINTS:
            continue
        grouped, are_stars = points | {"group": codes}, all(map(STAR_NAME.fullmatch, words))
        if is_measured and not are_stars:
            continue
        if name in plan.instruments or (INSTRUMENT.fullmatch(key(name)) and not are_stars):
            points = points | {"value": _levelled(rows, name, grouped, kind)}
        elif _is_measure(words, grouped) or not (how := _how_divided(words, grouped)):
            continue
        elif all(PASSBAND.fullmatch(text.lower()) for text in words):
            rows.notes.append(f"'{name}' was taken for bands")
            points = points | {"band": with_suffixes(points.get("band"), np.array(words)[codes])}
        elif key(plan.options.id_column or "") != "none":
            raise UnreadableError(
                f"'{name}' divides the rows into groups {how}; settle it with --id-column if they "
                "are stars, --band-column if bands or instruments, or --band-column none"
            )
    return points


def with_suffixes(band: Array | None, suffixes: Array) -> Array:
    if band is None:
        return suffixes
    return np.strings.strip(np.strings.add(np.strings.add(band, " "), suffixes))


def in_each_band(points: Columns) -> list[Array]:
    """The rows of each band that have a time and a value."""
    usable = np.isfinite(points["time"]) & np.isfinite(points["value"])
    if "band" not in points:
        return [np.flatnonzero(usable)]
    bands, codes = cells.coded(points["band"])
    return [np.flatnonzero(usable & (codes == code)) for code in range(len(bands))]


def _levelled(rows: Rows, name: str, points: Columns, kind: ValueKind) -> Array:
    value = points["value"].astype(np.float64)
    for chosen in filter(len, in_each_band(points)):
        band = taken(points, chosen)
        # One camera's flux is a multiple of another's.
        scales = kind == "flux" and bool((band["value"] > 0).all())
        measure = np.log(band["value"]) if scales else band["value"]
        for group, shift in levelling(
            band["time"], measure, band["group"], SIGMAS_TO_LEVEL
        ).items():
            own = chosen[band["group"] == group]
            value[own] = value[own] * np.exp(-shift) if scales else value[own] - shift
            if scales and "error" in points:
                points["error"][own] *= np.exp(-shift)
            rows.notes.append(f"offsets between the values of '{name}' were removed")
    return value


def _is_measure(words: list[str], points: Columns) -> bool:
    """Whether the words are rounded numbers that follow the brightness, and so label nothing."""
    values = cells.numbers(np.array(words, object), False)
    if len(words) <= MOST_LEVELS or np.isnan(values).mean() > 0.5:
        return False
    pairs = np.array([values[points["group"]], points["value"]], np.float64)
    pairs = pairs[:, np.isfinite(pairs).all(axis=0)]
    return bool(np.ptp(pairs, axis=1).all() and abs(np.asarray(np.corrcoef(pairs))[0, 1]) > 0.8)


def _how_divided(words: list[str], points: Columns) -> str:
    """What sets the largest groups of some band apart, if anything does."""
    for chosen in filter(len, in_each_band(points)):
        band = taken(points, chosen)
        sizes = np.bincount(band["group"])
        largest = [n for n in np.argsort(-sizes)[:MOST_COMPARED] if sizes[n] >= FEWEST_POINTS]
        members = [np.flatnonzero(band["group"] == number) for number in largest]
        for number, own in list(zip(largest, members, strict=True))[1:]:
            if how := _contrast(band, members[0], own):
                return f"{how} ('{words[largest[0]]}' and '{words[number]}')"
    return ""


def _contrast(band: Columns, first: Array, second: Array) -> str:
    one, other = (taken(band, own[np.argsort(band["time"][own])]) for own in (first, second))
    values = [group["value"].astype(np.float64) for group in (one, other)]
    shift = offset(one["time"], values[0], other["time"], values[1])
    narrow, wide = sorted(robust_sigma(value - median(value)) for value in values)
    if shift.exceeds(SIGMAS_TO_REFUSE) and abs(shift.size) > narrow:
        return "at different levels"
    start, stop = max(one["time"][0], other["time"][0]), min(one["time"][-1], other["time"][-1])
    if 2 * (stop - start) <= max(np.ptp(one["time"]), np.ptp(other["time"])):
        return ""
    if 2 * np.isin(other["time"], one["time"]).sum() > len(second):
        return "that were measured at the same times"
    if len(second) < 4 * FEWEST_POINTS:
        return ""
    if first[-1] < second[0] or second[-1] < first[0]:
        return "that each run through the same days"
    return "that vary by different amounts" if wide > 5 * narrow > 0 else ""
