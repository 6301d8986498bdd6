"""The loader: a container gives frames, a product explains one, and each star becomes a curve."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lcplug_core import LightCurve, ReadOptions, Unread, UnreadableError
from lcplug_formats import keywords
from lcplug_formats.companions import refuse_paperwork
from lcplug_formats.curves import Star
from lcplug_formats.files import open_frames
from lcplug_formats.frame import Frame, numbered
from lcplug_formats.memory import frame_of, is_table
from lcplug_formats.parquet import parquet_frame
from lcplug_formats.parts import parts_of
from lcplug_formats.plan import Plan, describes, make_plan
from lcplug_formats.products import Product
from lcplug_formats.stars import each_star
from lcplug_formats.surveys import ANY_TABLE, PRODUCTS
from lcplug_formats.text import expecting_numbers
from lcplug_formats.unnamed import check_order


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

    def read(
        self, source: Any, options: ReadOptions, part: range | None = None
    ) -> Iterator[LightCurve | Unread]:
        if not isinstance(source, Path):
            yield from self._curves([frame_of(source)], options, "row")
            return
        try:
            with ExitStack() as resources:
                if part is None:
                    frames = open_frames(source, self._expected_names(options), resources)
                else:
                    frames = [parquet_frame(source, resources, part)]
                yield from self._curves(frames, options, source.name.partition(".")[0])
        except UnreadableError:
            refuse_paperwork(source.name)
            raise

    def parts(self, path: Path, options: ReadOptions) -> list[tuple[range, int]]:
        """Only Parquet can be read from the middle."""
        with suppress(UnreadableError), ExitStack() as resources:
            _, frame, plan, _ = self._choose([parquet_frame(path, resources)], options)
            return parts_of(frame, plan)
        return []

    def _expected_names(self, options: ReadOptions) -> list[str]:
        """The user's own column names, by which a header is told from a comment."""
        named = [name for product in self.products.values() for name in product.required]
        return [name for name in (*named, options.time_column, options.value_column) if name]

    def _choose(
        self, frames: Iterable[Frame], options: ReadOptions
    ) -> tuple[str, Frame, Plan, list[str]]:
        """The first table that is a known product, or else the first that can be read."""
        readable, refusals = [], []
        for frame in frames:
            for name, product in (*self.products.items(), *PRODUCTS.items()):
                if describes(product, frame):
                    return name, frame, make_plan(product, frame, options), []
            try:
                readable.append((frame, make_plan(ANY_TABLE, frame, options)))
            except UnreadableError as refusal:
                refusals.append(refusal)
        if not readable:
            raise refusals[0] if refusals else UnreadableError("it holds no table")
        notes = [f"only the first of {len(readable)} tables was read"] if readable[1:] else []
        return "table", *readable[0], notes

    def _curves(
        self, frames: Iterable[Frame], options: ReadOptions, stem: str
    ) -> Iterator[LightCurve | Unread]:
        product, frame, plan, notes = self._choose(frames, options)
        if frame.unnamed and frame.names == numbered(len(frame.names)) and not plan.product.value:
            check_order(frame, plan, options)
            if not (options.time_column and options.value_column):
                first = plan.first
                notes.append(f"no header: {first.time} taken for days, {first.value} for values")
        survey = (
            keywords.mission(frame.keywords) or plan.product.survey or options.survey or ""
        ).lower()
        for star_id, rows in each_star(expecting_numbers(frame, plan.measured), plan, stem):
            star = Star(rows, frame, plan, survey, list(notes))
            if star_id is None:
                yield star.curve(keywords.star_name(frame.keywords, survey), product)
            elif not star_id:
                yield Unread("", f"some rows have nothing in '{plan.id}', so their star is unknown")
            else:
                try:
                    yield star.curve(star_id, product)
                except UnreadableError as error:
                    yield Unread(star_id, str(error))
