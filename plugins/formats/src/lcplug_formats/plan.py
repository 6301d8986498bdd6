"""Decides which column is which, from the product, the user's options and the names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from lcplug_core import ReadOptions, UnreadableError, ValueKind
from lcplug_formats import names as vocabulary
from lcplug_formats.companions import refuse_companion_table
from lcplug_formats.frame import Frame, numbered
from lcplug_formats.names import has_column, key, matching
from lcplug_formats.products import Product, Series

LISTED_COLUMNS = 20


@dataclass(frozen=True)
class Plan:
    """A product's description, in one table's own column names. Empty text is no column.

    `series` is by band, `kind` is `None` where the values must tell, and `other_times` and
    `other_ids` are columns whose claim to those roles only their cells can settle.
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

    @cached_property
    def first(self) -> Series:
        return next(iter(self.series.values()))

    @cached_property
    def measured(self) -> list[str]:
        """The columns that hold times, values and errors."""
        names = [name for s in self.series.values() for name in (s.time, s.value, s.error)]
        return [name for name in dict.fromkeys([*names, *self.other_times, self.trend]) if name]

    @cached_property
    def columns(self) -> list[str]:
        """Every column to be read."""
        names = [*self.measured, self.band, self.id, self.name, self.mission_quality]
        names += self.other_ids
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
    if names == numbered(len(names)) and not product.value:
        options = _by_convention(table, options, taken=(band, star))

    first = next(iter(product.bands.values()), product)
    time = options.time_column or product.time or first.time
    times = [table.find(time, "time")] if time else table.times()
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
    return Plan(
        product,
        series,
        kind,
        units,
        band if len(series) == 1 else "",
        star,
        table.find(product.name),
        table.find(product.trend) if as_described else "",
        table.find(product.mission_quality),
        tuple(times[1:]),
        () if star or is_described else tuple(filter(vocabulary.may_name_stars, names)),
    )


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

    def times(self) -> list[str]:
        if times := vocabulary.time_columns(self.names):
            return [self.find(time, "time") for time in times]
        sorts = {
            "ra|raj2000|radeg|ra_icrs": "a catalogue of stars",
            "freq*": "a spectrum",
            "wave*": "a spectrum",
            "phase": "a folded curve",
        }
        what = next(
            (f" (it looks like {sorts[c]})" for c in sorts if has_column(c, self.names)), ""
        )
        raise self.refusal(f"no column is named as a time{what}", "--time-column")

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
    if options.value_column:
        value = table.find(options.value_column, "value")
        same = {label: one for label, one in own.items() if table.find(one.value) == value}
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
