"""Decides which column is which, from the product, the user's options and the names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from lcplug_core import ReadOptions, UnreadableError, ValueKind
from lcplug_formats import names as vocabulary
from lcplug_formats.companions import NoTimesError, refuse_companion_table
from lcplug_formats.frame import Frame, numbered
from lcplug_formats.names import has_column, key, matching
from lcplug_formats.products import Difference, Product, Series

LISTED_COLUMNS = 20


@dataclass(frozen=True)
class Plan:
    """A product's description, in one table's own column names. Empty text is no column.

    `series` is by band, or by star if `has_targets`. `kind` is `None` where the values must tell.
    `other_times`, `other_ids`, `date` and `extras` are columns whose role only their cells can
    settle, and `star_columns` give fields of an `Origin`.
    """

    product: Product
    series: Mapping[str, Series]
    kind: ValueKind | None
    units: Mapping[str, str]
    band: str
    id: str
    name: str
    trend: str
    mission_quality: str
    other_times: tuple[str, ...]
    other_ids: tuple[str, ...]
    options: ReadOptions
    difference: Difference | None
    has_targets: bool
    method: str
    instruments: tuple[str, ...]
    date: str
    date_parts: Mapping[str, str]
    star_columns: Mapping[str, str]
    aids: Mapping[str, str]
    extras: tuple[str, ...] = ()

    @cached_property
    def first(self) -> Series:
        return next(iter(self.series.values()))

    @cached_property
    def measured(self) -> list[str]:
        """The columns that hold times, values and errors."""
        names = [name for s in self.series.values() for name in (s.time, s.value, s.error)]
        names += [*self.other_times, self.trend]
        names += [name for field, name in self.star_columns.items() if field != "sectors"]
        if self.difference:
            names += [name for role, name in vars(self.difference).items() if role != "sign"]
        return [name for name in dict.fromkeys(names) if name]

    @cached_property
    def columns(self) -> list[str]:
        """Every column to be read."""
        names = [*self.measured, self.band, self.id, self.name, self.mission_quality]
        names += [*self.other_ids, self.method, *self.instruments, *self.extras, self.date]
        names += [*self.date_parts.values(), *self.star_columns.values(), *self.aids.values()]
        names += [self.difference.sign] if self.difference else []
        for series in self.series.values():
            names += [series.signal_to_noise, *(flag.column for flag in series.flags)]
        return [name for name in dict.fromkeys(names) if name]


def describes(product: Product, frame: Frame) -> bool:
    # The columns come first, since each search of a FITS header copies it.
    if not _has_columns(product, frame.names):
        return False
    for keyword, text in product.keywords.items():
        found = frame.keywords.get(keyword.upper())
        if found is None or text.lower() not in str(found).lower():
            return False
    return True


@lru_cache(maxsize=4096)
def _has_columns(product: Product, names: tuple[str, ...]) -> bool:
    return all(has_column(column, names) for column in product.required)


def make_plan(product: Product, frame: Frame, options: ReadOptions) -> Plan:
    return _plan(product, frame.names, tuple(frame.units.items()), frame.unnamed, options)


# A folder holds thousands of files with the same columns.
@lru_cache(maxsize=256)
def _plan(
    product: Product,
    names: tuple[str, ...],
    stated_units: tuple[tuple[str, str | None], ...],
    unnamed: bool,
    options: ReadOptions,
) -> Plan:
    refuse_companion_table(names)
    table = _Table(names)
    units = {name: dict(stated_units).get(name) or vocabulary.unit_in(name) for name in names}
    band = table.find(options.band_column or product.band or f"{vocabulary.BAND}|none", "band")
    star = table.find(options.id_column or product.id or f"{vocabulary.ID}|none", "id")
    given = options
    if names == numbered(len(names)) and not product.value:
        options = _by_convention(table, options, taken=(band, star))

    first = next(iter(product.bands.values()), product)
    time = options.time_column or product.time or first.time
    times = [table.find(time, "time")] if time else table.times()
    date, date_parts = ("", {}) if product.value else _calendar(table, times[0])
    # Beside a date, these are its time of day, and no rivals.
    rivals = [] if date_parts else [t for t in times[1:] if not _is_clock_beside(t, times[0])]
    clocks = [name for name in names if vocabulary.TIME_OF_DAY.fullmatch(key(name))]
    needs_clock = date_parts or vocabulary.CALENDAR_DATE.fullmatch(key(times[0]))
    described, as_described = _series(table, product, options, star)
    series = {
        label: _resolved(table, one, product, options, times[0], alone=len(described) == 1)
        for label, one in described.items()
    }
    value = next(iter(series.values())).value
    stated = vocabulary.kind_of_unit(units[value]) or vocabulary.kind_named(value)
    kind = options.value_kind or (product.kind if as_described else None) or stated or product.kind
    if not kind and not unnamed and (key(value) == "y" or not vocabulary.passband_in(value)):
        raise table.refusal(f"'{value}' may be flux or magnitudes", "--value-kind")
    is_described = options.id_column or product.id
    name = "" if options.id_column or star else table.find(product.name)
    instruments = () if options.band_column else map(table.find, product.instruments)
    return Plan(
        product,
        series,
        kind,
        units,
        band if len(series) == 1 or product.targets else "",
        star,
        name,
        table.find(product.trend) if as_described else "",
        table.find(product.mission_quality),
        tuple(rivals),
        () if star or is_described else tuple(filter(vocabulary.may_name_stars, names)),
        given,
        _difference(table, product, options) if as_described else None,
        bool(product.targets) and as_described,
        table.find(product.method),
        tuple(filter(None, instruments)),
        date,
        date_parts,
        table.each(vocabulary.STAR_COLUMNS),
        {} if product.value else table.each(vocabulary.AIDS),
        tuple(clocks) if needs_clock else (),
    )


def _calendar(table: _Table, time: str) -> tuple[str, dict[str, str]]:
    """The column of dates beside what may be a time of day, or a date's several columns."""
    if "jd" in key(time):
        return "", {}
    parts = {part: table.first(wanted) for part, wanted in vocabulary.DATE_PARTS.items()}
    is_part = time in parts.values() or vocabulary.TIME_OF_DAY.fullmatch(key(time))
    if is_part and parts["year"] and parts["month"] and parts["day"]:
        return "", parts
    dates = (name for name in table.names if vocabulary.CALENDAR_DATE.fullmatch(key(name)))
    return next(dates, "") if vocabulary.TIME_OF_DAY.fullmatch(key(time)) else "", {}


def _is_clock_beside(other: str, time: str) -> bool:
    return bool(vocabulary.TIME_OF_DAY.fullmatch(key(other))) and "date" in key(time)


def _difference(table: _Table, product: Product, options: ReadOptions) -> Difference | None:
    """`--value-kind` takes the values as they stand, and `--value-column` allows no other."""
    if product.difference is None or options.value_kind in ("mag", "flux"):
        return None
    found = {role: table.find(wanted) for role, wanted in vars(product.difference).items()}
    if options.value_column:
        found |= {"whole": "", "whole_error": ""}
    return Difference(**found)


@dataclass(frozen=True)
class _Table:
    names: tuple[str, ...]

    def find(self, alternatives: str, role: str = "") -> str:
        """The first of the alternatives that the table has, by name or by number."""
        option = f"--{role}-column" if role else "the product's entry in the registry"
        for wanted in [alternatives, *alternatives.split("|")]:
            found = matching(wanted.strip(), self.names)
            if len(found) > 1 and "*" not in wanted:
                raise self.refusal(f"{len(found)} columns are called '{wanted}'", "a new name")
            if found:
                return found[0]
            if wanted.isdecimal() and 1 <= int(wanted) <= len(self.names):
                return self.find(self.names[int(wanted) - 1], role)
            if key(wanted) == "none":
                return ""
        raise self.refusal(f"there is no column '{alternatives}'", option)

    def each(self, wanted: Mapping[str, str]) -> dict[str, str]:
        """The column for each role that has one."""
        return {role: column for role, names in wanted.items() if (column := self.first(names))}

    def first(self, alternatives: str) -> str:
        """The same, for a column that can be done without."""
        found = (matching(wanted, self.names) for wanted in alternatives.split("|"))
        return next((names[0] for names in found if len(names) == 1), "")

    def times(self) -> list[str]:
        if times := vocabulary.time_columns(self.names):
            return [self.find(time, "time") for time in times]
        if self.first(vocabulary.DATE_PARTS["year"]):
            return [self.first(vocabulary.DATE_PARTS["year"])]
        sorts = {
            "ra|raj2000|radeg|ra_icrs": "a catalogue of stars",
            "freq*": "a spectrum",
            "wave*": "a spectrum",
            "phase": "a folded curve",
        }
        what = next(
            (f" (it looks like {sorts[c]})" for c in sorts if has_column(c, self.names)), ""
        )
        raise NoTimesError(self.refusal(f"no column is named as a time{what}", "--time-column"))

    def refusal(self, problem: str, remedy: str) -> UnreadableError:
        listed = ", ".join(self.names[:LISTED_COLUMNS])
        more = ", ..." if len(self.names) > LISTED_COLUMNS else ""
        return UnreadableError(
            f"{problem}; the columns are {listed}{more}; settle it with {remedy}"
        )


def _by_convention(table: _Table, options: ReadOptions, taken: Sequence[str]) -> ReadOptions:
    """Time, value and error are the first three columns that no option has claimed."""
    given = (options.time_column, options.value_column, options.error_column)
    claimed = {*taken, *(table.find(column) for column in given if column in table.names)}
    claimed |= {f"column {column}" for column in given}
    free = (name for name in table.names if name not in claimed)
    return replace(
        options,
        time_column=options.time_column or next(free, "2"),
        value_column=options.value_column or next(free, "3"),
        error_column=options.error_column or ("none" if given[1] else next(free, "none")),
    )


def _series(
    table: _Table, product: Product, options: ReadOptions, star: str
) -> tuple[dict[str, Series], bool]:
    """The series to read, by band, and whether they are the product's own choice."""
    own = {"": _as_series(product)} if product.value else product.bands
    own = {label: one for label, one in own.items() if has_column(one.value, table.names)}
    if product.targets:
        targets = matching(product.targets, table.names)
        own = {
            name.rpartition("_")[2]: Series(value=name) for name in targets if name[-1].isdigit()
        }
    if options.value_column:
        value = table.find(options.value_column, "value")
        same = {label: one for label, one in own.items() if table.find(one.value) == value}
        if product.difference and value == table.find(product.difference.whole):
            return {"": Series(value=value, error=product.difference.whole_error)}, False
        # A product's other measurements of a difference image are differences too.
        if product.difference and not same and has_column(product.value, (value,)):
            return {"": Series(value=value)}, True
        return same or {"": Series(value=value)}, bool(same) or not own
    if own:
        return own, True
    values = [
        name for name in vocabulary.value_columns(list(dict.fromkeys(table.names))) if name != star
    ]
    if not values:
        what = " (it holds cotrending vectors)" if has_column("vector_1", table.names) else ""
        raise table.refusal(f"no column is named as a flux or magnitude{what}", "--value-column")
    if len(values) == 1:
        return {"": Series(value=values[0], error=product.error)}, True
    bands = {vocabulary.passband_in(value): Series(value=value) for value in values}
    if "" in bands or len(bands) < len(values) or len(set(map(vocabulary.kind_named, values))) > 1:
        raise table.refusal(f"any of {', '.join(values)} may be the value", "--value-column")
    return bands, True


def _as_series(product: Product) -> Series:
    return Series(product.time, product.value, product.error, product.signal_to_noise)


def _resolved(
    table: _Table, series: Series, product: Product, options: ReadOptions, time: str, *, alone: bool
) -> Series:
    if series.time and not options.time_column:
        time = table.find(series.time, "time")
    value = table.find(series.value, "value")
    if not time or not value or time == value:
        raise table.refusal("time and value need a column each", "--time-column and --value-column")
    if error := options.error_column or series.error:
        error = table.find(error, "error")
    else:
        # Beside another product's value, a plain `err` is more likely that one's.
        plain = alone and not (options.value_column and product.value)
        error = vocabulary.error_column(value, table.names, alone=plain)
    flags = [replace(f, column=table.find(f.column)) for f in (*product.flags, *series.flags)]
    ratio = table.find(series.signal_to_noise)
    return Series(time, value, error, ratio, tuple(flag for flag in flags if flag.column))
