"""Makes a light curve of one star's rows."""

from collections import Counter
from dataclasses import dataclass, field, replace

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
from lcplug_formats import cells
from lcplug_formats.frame import MALFORMED, Columns, Frame
from lcplug_formats.keywords import catalogue_mag
from lcplug_formats.names import per_day
from lcplug_formats.plan import Plan
from lcplug_formats.products import Flag, Series
from lcplug_formats.surveys import MISSION_BITS
from lcplug_formats.unnamed import kind_by_level

# Archives write 99.99, -99 and the like for a magnitude that was not measured.
NO_MAGNITUDE_BEYOND = 90
NO_FLUX = (-99.0, -999.0, -9999.0, -99999.0)
LARGEST_JD = 3e6
LONGEST_SPAN_DAYS = 200_000
# Clocks at the Earth and at the barycentre drift apart by up to 17 minutes.
CLOCKS_AGREE_DAYS = 0.02


@dataclass
class Star:
    """One star's rows, with what is dropped and assumed in reading them."""

    rows: Columns
    frame: Frame
    plan: Plan
    survey: str
    notes: list[str]
    dropped: Counter[str] = field(default_factory=Counter)

    def curve(self, star_id: str, product: str) -> LightCurve:
        plan, first = self.plan, self.plan.first
        if cells.is_nested(self.rows[first.value]):
            self.rows = _flattened(self.rows, first.time)
        self._check_rival_columns()
        kind = plan.kind or self._kind_by_level()
        pieces = [self._points(label, series, kind) for label, series in plan.series.items()]
        points = pieces[0]
        if len(pieces) > 1:
            points = {name: np.concatenate([_of(p, name) for p in pieces]) for name in _all(pieces)}
        # lightkurve's `normalize(unit="ppm")` leaves values about a million, not about zero.
        if kind in FRACTION_PER_UNIT and _level(points["value"]) * FRACTION_PER_UNIT[kind] > 0.5:
            kind = "flux"
        if self.dropped["malformed"]:
            self.notes.append("rows with the wrong number of cells were dropped")
        if plan.product.note and kind == "flux":
            self.notes.append(plan.product.note)
        star_id = self._commonest_name() or star_id
        curve = LightCurve(
            points["time"],
            points["value"],
            points.get("error"),
            band=points.get("band"),
            kind=kind,
            id=star_id,
            survey=self.survey,
            dropped=self.dropped,
            notes=self.notes,
            origin=Origin(
                product,
                first.time,
                f"{first.value} + {plan.trend}" if plan.trend else first.value,
                first.error or first.signal_to_noise,
                catalogue_mag(self.frame.keywords),
            ),
        )
        return _in_days(curve, first.time)

    def _commonest_name(self) -> str:
        if not self.plan.name:
            return ""
        names = Counter(filter(None, map(cells.word, self.rows[self.plan.name].tolist())))
        if len({"".join(name.lower().split()) for name in names}) > 1:
            self.notes.append(f"the names in '{self.plan.name}' were taken for one star's")
        return max(names, key=names.__getitem__, default="")

    def _numbers(self, name: str) -> Array:
        return cells.numbers(self.rows[name], name, self.frame.decimal_comma)

    def _days(self, name: str) -> Array:
        time = self._numbers(name)
        if time.ndim == 2:  # astropy stores a time in FITS as whole days and a fraction.
            time = time.sum(axis=1)
        unit = self.plan.product.time_unit or self.plan.units[name]
        unit = unit or cells.word(self.frame.keywords.get("TIMEUNIT"))
        scale = 1 if self.rows[name].dtype.kind in "mM" else per_day(unit)
        return time if scale == 1 else time.astype(np.float64) / scale

    def _brightness(self, name: str) -> Array:
        value = self._numbers(name)
        return value / 1000 if self.plan.units[name].lower() == "mmag" else value

    def _check_rival_columns(self) -> None:
        for other in self.plan.other_ids:
            if 1 < len(set(cells.runs(self.rows[other])[0])) <= len(self.rows[other]) / 2:
                raise UnreadableError(
                    f"'{other}' may name stars; settle it with --id-column (a name, or none)"
                )
        name = self.plan.first.time
        for other in self.plan.other_times:
            time, rival = self._days(name), self._days(other)
            lag = (rival - time)[np.isfinite(rival)]
            if len(lag) and not np.ptp(lag) <= CLOCKS_AGREE_DAYS:
                raise UnreadableError(
                    f"'{name}' and '{other}' may each be the time, and they disagree; "
                    "settle it with --time-column"
                )

    def _kind_by_level(self) -> ValueKind:
        first = self.plan.first
        comments = cells.word(self.frame.keywords.get("COMMENT"))
        kind = kind_by_level(self._days(first.time), self._numbers(first.value), comments)
        taken = "magnitudes" if kind == "mag" else "flux"
        self.notes.append(f"values taken for {taken} from their level (--value-kind overrides)")
        return kind

    def _points(self, label: str, series: Series, kind: ValueKind) -> Columns:
        value = self._brightness(series.value)
        drop, lost = np.zeros(len(value), bool), 0
        for reason, bad in self._faults(series, value, kind):
            drop |= bad
            before, lost = lost, int(np.count_nonzero(drop))
            self.dropped[reason] += lost - before
        if self.plan.trend:
            trend = self._numbers(self.plan.trend)
            value = value + trend - _level(trend)
        points = {"time": self._days(series.time), "value": value}
        if series.error:
            points["error"] = self._brightness(series.error)
        elif series.signal_to_noise:
            ratio = self._numbers(series.signal_to_noise)
            scale = MAG_PER_FRACTION if kind == "mag" else np.abs(value)
            points["error"] = scale / np.where(ratio > 0, ratio, np.nan)
        if label or self.plan.band:
            points["band"] = np.full(len(value), label) if label else self._bands()
        keep = ~drop if lost else slice(None)
        return {name: column[keep] for name, column in points.items()}

    def _faults(self, series: Series, value: Array, kind: ValueKind) -> list[tuple[str, Array]]:
        """The rows to drop, by reason. A row counts under the first that it has."""
        missing = [value == value.dtype.type(mark) for mark in self.plan.product.missing]
        if kind == "mag":
            missing.append(np.abs(value) >= NO_MAGNITUDE_BEYOND)
        elif kind == "flux" and np.count_nonzero(negative := value < 0):
            marked = np.isin(value, NO_FLUX)
            missing += [marked] if (marked == negative).all() else []
        faults = [
            ("malformed", self.rows.get(MALFORMED)),
            ("limit", cells.limits(self.rows[series.value])),
            *(("missing", bad) for bad in missing),
            *(("quality", self._fails(flag)) for flag in series.flags),
            ("quality", self._fails_mission_mask()),
        ]
        return [(reason, bad) for reason, bad in faults if bad is not None]

    def _fails_mission_mask(self) -> Array | None:
        if not (name := self.plan.mission_quality):
            return None
        if self.survey in MISSION_BITS:
            flags = cells.mission_flags(self.rows[name], name, self.frame.decimal_comma)
            return cells.has_bits(flags, MISSION_BITS[self.survey])
        if set(map(_plain, cells.runs(self.rows[name])[0])) - {"", "0"}:
            self.notes.append(f"'{name}' was not applied; --survey says whose flags it has")
        return None

    def _fails(self, flag: Flag) -> Array:
        column = self.rows[flag.column]
        bad = np.zeros(len(column), bool)
        if flag.drop_bits:
            bad |= cells.has_bits(self._numbers(flag.column), flag.drop_bits)
        if flag.keep_above is not None:
            bad |= ~(self._numbers(flag.column) > flag.keep_above)
        if flag.keep_below is not None:
            bad |= ~(self._numbers(flag.column) < flag.keep_below)
        if flag.keep or flag.drop:
            words, lengths = cells.runs(column)
            keep, drop = set(map(_plain, flag.keep)), set(map(_plain, flag.drop))
            fails = [w in drop or (bool(keep) and w not in keep) for w in map(_plain, words)]
            bad |= np.repeat(np.array(fails, bool), lengths)
        return bad

    def _bands(self) -> Array:
        words, lengths = cells.runs(self.rows[self.plan.band])
        # HAT files number their filters, and list the names in the header.
        listed = {w: self.frame.keywords.get(w) for w in set(words) if w.isdecimal()}
        return np.repeat(np.array([listed.get(w) or w for w in words], np.str_), lengths)


def _in_days(curve: LightCurve, name: str) -> LightCurve:
    """Drop the few times that are sentinels, and refuse times that cannot be days at all."""
    if curve.span_days > LONGEST_SPAN_DAYS:
        near = curve.select(np.abs(curve.time - median(curve.time)) < LONGEST_SPAN_DAYS)
        strays = len(curve) - len(near)
        if near.span_days < LONGEST_SPAN_DAYS / 2 and strays < len(near) / 5:
            curve = replace(near, dropped={**near.dropped, "impossible_time": strays})
    if curve.span_days > LONGEST_SPAN_DAYS or (len(curve) and curve.time[-1] > LARGEST_JD):
        raise UnreadableError(
            f"'{name}' runs from {curve.time[0]:.10g} to {curve.time[-1]:.10g}, which cannot be "
            "days; name its unit, as in 'time (s)', or use --time-column"
        )
    return curve


def _plain(flag: str) -> str:
    """Flags compare without their case, and `0.0` is `0`."""
    return flag.lower().removesuffix(".0").removesuffix(",0")


def _level(values: Array) -> float:
    return median(values[np.isfinite(values)].astype(np.float64))


def _all(pieces: list[Columns]) -> set[str]:
    return {name for piece in pieces for name in piece}


def _of(piece: Columns, name: str) -> Array:
    return piece.get(name, np.full(len(piece["time"]), np.nan))


def _flattened(rows: Columns, time: str) -> Columns:
    """One row for each point, from rows that hold lists."""
    lengths = [0 if cell is None else len(cell) for cell in rows[time]]
    flat = {}
    for name, column in rows.items():
        if name != time and not cells.is_nested(column):
            flat[name] = np.repeat(column, lengths)
            continue
        lists = [np.asarray([] if cell is None else cell) for cell in column]
        if [entries.shape for entries in lists] != [(length,) for length in lengths]:
            raise UnreadableError(f"the lists in '{name}' and '{time}' differ in length")
        flat[name] = np.concatenate(lists)
    return flat
