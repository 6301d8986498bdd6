"""The loader: a container gives frames, a product explains one, and each star becomes a curve."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from lcplug_core import LightCurve, ReadOptions, Unread, UnreadableError
from lcplug_formats import cells, keywords
from lcplug_formats.aliases import by_name
from lcplug_formats.companions import NoTimesError, refuse_paperwork
from lcplug_formats.curves import curve_of
from lcplug_formats.files import open_frames
from lcplug_formats.frame import Frame, numbered
from lcplug_formats.memory import frame_of, is_table
from lcplug_formats.names import time_columns, value_columns
from lcplug_formats.nested import views
from lcplug_formats.parquet import parquet_frame
from lcplug_formats.parts import parts_of
from lcplug_formats.plan import Plan, describes, make_plan
from lcplug_formats.products import Product, Series
from lcplug_formats.rows import Rows
from lcplug_formats.splits import worth_reading
from lcplug_formats.stars import each_star, flattened
from lcplug_formats.surveys import ANY_TABLE, PRODUCTS
from lcplug_formats.text import expecting_numbers
from lcplug_formats.unnamed import check_order

GENERAL = "table"


class _Table(NamedTuple):
    product: str
    frame: Frame
    plan: Plan
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Tables:
    """Reads any table of photometry. `products` describes surveys beyond the built-in ones."""

    products: dict[str, Product] = field(default_factory=dict)

    fallback = True

    def __post_init__(self) -> None:
        for name, product in self.products.items():
            if not product.required and not product.keywords:
                raise ValueError(f"'{name}' in products needs a column or keyword to be known by")

    def recognises(self, source: object) -> bool:
        return isinstance(source, Path) or is_table(source)

    @property
    def surveys(self) -> list[str]:
        return [product.survey for product in (*self.products.values(), *PRODUCTS.values())]

    def read(
        self, source: Any, options: ReadOptions, part: range | None = None
    ) -> Iterator[LightCurve | Unread]:
        if not isinstance(source, Path):
            yield from self._curves([frame_of(source)], options, "row")
            return
        has_curves = False
        try:
            with ExitStack() as resources:
                if part is None:
                    frames = open_frames(source, self._expected_names(options), resources)
                else:
                    frames = [parquet_frame(source, resources, part)]
                for curve in self._curves(frames, options, source.name.partition(".")[0]):
                    has_curves = True
                    yield curve
        except UnreadableError as error:
            if not has_curves:
                refuse_paperwork(source.name, error)
            raise

    def parts(self, path: Path, options: ReadOptions) -> list[tuple[range, int]]:
        """Only Parquet can be read from the middle."""
        with suppress(UnreadableError), ExitStack() as resources:
            table = self._explained(parquet_frame(path, resources), options)
            return parts_of(table.frame, table.plan)
        return []

    def _expected_names(self, options: ReadOptions) -> list[str]:
        """The user's own column names, by which a header is told from a comment."""
        named = [name for product in self.products.values() for name in product.required]
        return [name for name in (*named, options.time_column, options.value_column) if name]

    def _explained(self, frame: Frame, options: ReadOptions) -> _Table:
        """The first of a table's views that is a known product, or else that can be read."""
        candidates, refusals = list(views(frame, options)), []
        for view in candidates:
            for name, product in (*self.products.items(), *PRODUCTS.items()):
                if describes(product, view):
                    return _Table(name, view, make_plan(product, view, options))
        for view in candidates:
            try:
                return _Table(GENERAL, view, make_plan(ANY_TABLE, view, options))
            except UnreadableError as refusal:
                refusals.append(refusal)
        raise refusals[0]

    def _chosen(self, frames: Iterable[Frame], options: ReadOptions) -> Iterator[_Table | Unread]:
        """Every table that has a title, as sheets do. Of others, a known product or the first."""
        untitled, refusals, unread, has_titled = [], [], [], False
        for frame in frames:
            try:
                table = self._explained(frame, options)
            except UnreadableError as refusal:
                refusals.append(refusal)
                if frame.title and time_columns(frame.names) and value_columns(frame.names):
                    unread.append(Unread(frame.title, str(refusal)))
                continue
            if frame.title:
                has_titled = True
                yield table
            elif table.plan.product.survey in keywords.MISSIONS:
                # A mission's other tables hold the same star in other apertures or stages.
                yield table
                return
            else:
                untitled.append(table)
        if untitled:
            alike = [table for table in untitled if table.product != GENERAL] or untitled
            others = [f"only the first of {len(alike)} tables was read"] if alike[1:] else []
            yield alike[0]._replace(notes=tuple(others))
        elif not has_titled:
            raise refusals[0] if refusals else NoTimesError("it holds no table")
        yield from unread

    def _curves(
        self, frames: Iterable[Frame], options: ReadOptions, stem: str
    ) -> Iterator[LightCurve | Unread]:
        tables = self._chosen(frames, options)
        start = list(islice(tables, 2))
        if len(start) == 1 and isinstance(start[0], _Table):
            yield from _stars_of(start[0], stem, "")
            return
        for table in chain(start, tables):
            if isinstance(table, Unread):
                yield Unread(f"{stem}:{table.id}", table.reason)
                continue
            name = f"{stem}:{table.frame.title}"
            try:
                yield from _stars_of(table, name, name)
            except UnreadableError as error:
                yield Unread(name, str(error))


def _stars_of(table: _Table, stem: str, lone_id: str) -> Iterator[LightCurve | Unread]:
    """`lone_id` is for a star that the table does not name."""
    product, frame, plan, notes = table
    options = plan.options
    if frame.unnamed and frame.names == numbered(len(frame.names)) and not plan.product.value:
        check_order(frame, plan, options)
        if not (options.time_column and options.value_column):
            notes += (
                f"no header: {plan.first.time} taken for days, {plan.first.value} for values",
            )
    if product == GENERAL and (others := [n for n in frame.names if n and n not in plan.columns]):
        plan = replace(plan, extras=plan.extras + worth_reading(frame, others))
    survey = (
        keywords.mission(frame.keywords) or plan.product.survey or options.survey or ""
    ).lower()
    for star_id, columns in each_star(expecting_numbers(frame, plan.measured), plan, stem):
        if star_id == "":
            yield Unread("", f"some rows have nothing in '{plan.id}', so their star is unknown")
            continue
        name = star_id or keywords.star_name(frame.keywords, survey) or lone_id
        try:
            if cells.is_nested(columns[plan.first.value]):
                columns = flattened(columns, plan.first.time)
            named = by_name(columns, frame, plan) if plan.name else [("", columns, [])]
            for typed, own, remarks in named:
                for own_id, series in _targets(plan, typed or name, stem):
                    rows = Rows(own, frame, plan, survey, [*notes, *remarks])
                    yield curve_of(rows, series, own_id, product)
        except UnreadableError as error:
            if star_id is None:
                raise
            yield Unread(star_id, str(error))


def _targets(plan: Plan, name: str, stem: str) -> list[tuple[str, Mapping[str, Series]]]:
    """The id and series of each star that the same rows hold."""
    if not plan.has_targets:
        return [(name, plan.series)]
    return [
        (f"{name or stem} {label}" if len(plan.series) > 1 else name, {"": series})
        for label, series in plan.series.items()
    ]
