"""Gathers each star's rows from a stream of batches."""

import pickle
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import chain, count, islice, pairwise
from tempfile import TemporaryFile
from typing import IO

import numpy as np

from lcplug_core import MAX_POINTS, Array, UnreadableError
from lcplug_formats import cells
from lcplug_formats.frame import BATCH_POINTS, Columns, Frame, concatenated, taken
from lcplug_formats.plan import Plan

_STAR = "\0star"
# Beyond this, the rows of unfinished stars wait in a temporary file.
MOST_HELD_BYTES = 24_000_000


def each_star(frame: Frame, plan: Plan, stem: str) -> Iterator[tuple[str | None, Columns]]:
    """Each star's id and rows, in order of first appearance. A lone star may have `None`."""
    if not plan.id and not frame.part and frame.rows > MAX_POINTS:
        raise _too_long()
    stream = (_compacted(batch, plan, frame) for batch in frame.batches(plan.columns))
    start = list(islice(stream, 2))
    batches = chain(start, stream)
    time, value = start[0][plan.first.time], start[0][plan.first.value]
    if cells.is_nested(value) and not cells.is_nested(time):
        raise UnreadableError(
            f"each cell of '{plan.first.value}' is an array, as in a target pixel file; "
            "extract a light curve from it first"
        )
    nested = cells.is_nested(value)
    if plan.id:
        ids = start if len(start) == 1 else frame.batches([plan.id])
        last_batch, sizes = _census(stars_in(batch[plan.id]) for batch in ids)
        if frame.part or nested or not _numbers_the_rows(plan.id, sizes):
            if frame.part or len(last_batch.keys() - {""}) > 1:
                yield from _grouped(batches, plan, last_batch, sizes)
            else:
                yield max(last_batch, default="") or None, _joined(batches)
            return
    if nested and (frame.part or len(start) > 1 or len(time) > 1):
        numbers = count(1 + (frame.part.start if frame.part else 0))
        for batch in batches:
            for row in range(len(batch[plan.first.time])):
                yield f"{stem}:{next(numbers)}", taken(batch, slice(row, row + 1))
    else:
        yield None, _joined(batches)


def stars_in(column: Array) -> tuple[list[str], Array]:
    """The ids in a column, and each row's number among them."""
    if cells.is_nested(column):
        column = np.array([None if c is None or not len(c) else c[0] for c in column], object)
    return cells.coded(column)


def flattened(rows: Columns, time: str) -> Columns:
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
        flat[name] = np.concatenate([entries for entries in lists if len(entries)] or lists)
    return flat


def _compacted(batch: Columns, plan: Plan, frame: Frame) -> Columns:
    return batch | {name: cells.compact(batch[name], frame.decimal_comma) for name in plan.measured}


def _census(batches: Iterable[tuple[list[str], Array]]) -> tuple[dict[str, int], Counter[str]]:
    """The last batch that each star is in, and its number of rows."""
    last_batch: dict[str, int] = {}
    sizes = Counter[str]()
    for number, (ids, codes) in enumerate(batches):
        last_batch.update(dict.fromkeys(ids, number))
        for star, size in zip(ids, np.bincount(codes).tolist(), strict=True):
            sizes[star] += size
    return last_batch, sizes


def _numbers_the_rows(column: str, sizes: Counter[str]) -> bool:
    ids, rows = list(sizes), sizes.total()
    if len(ids) < rows or rows < 3:
        return False
    if ids[0] in ("0", "1") and ids[-1] == str(int(ids[0]) + rows - 1):
        return True
    raise UnreadableError(
        f"every row has its own '{column}', as in a catalogue of stars; "
        "if the rows are one light curve, use --id-column none"
    )


@dataclass
class _Shelves:
    """Holds rows by numbered shelf, in memory while they are few, and then in a temporary file."""

    resources: ExitStack
    held: dict[int, list[Columns]] = field(default_factory=lambda: defaultdict(list))
    stored: dict[int, list[int]] = field(default_factory=lambda: defaultdict(list))
    held_bytes: int = 0
    file: IO[bytes] | None = None

    def put(self, shelf: int, rows: Columns) -> None:
        self.held[shelf].append(rows)
        self.held_bytes += _bytes_of(rows)

    def make_room(self) -> None:
        if self.held_bytes <= MOST_HELD_BYTES:
            return
        self.file = self.file or self.resources.enter_context(TemporaryFile())  # noqa: SIM115
        for shelf, pieces in self.held.items():
            self.stored[shelf].append(self.file.seek(0, 2))
            pickle.dump(concatenated(pieces), self.file, pickle.HIGHEST_PROTOCOL)
        self.held.clear()
        self.held_bytes = 0

    def take(self, shelf: int) -> Columns:
        pieces = []
        for place in self.stored.pop(shelf, ()):
            assert self.file is not None
            self.file.seek(place)
            pieces.append(pickle.load(self.file))
        held = self.held.pop(shelf, [])
        self.held_bytes -= sum(map(_bytes_of, held))
        return concatenated(pieces + held)


def _bytes_of(rows: Columns) -> int:
    return sum(column.nbytes for column in rows.values())


def _grouped(
    batches: Iterable[Columns], plan: Plan, last_batch: dict[str, int], sizes: Mapping[str, int]
) -> Iterator[tuple[str, Columns]]:
    """Stars share a shelf with their neighbours, which is emptied once they are all complete."""
    ids, ends = list(last_batch), np.maximum.accumulate(list(last_batch.values()))
    place = {star: number for number, star in enumerate(ids)}
    block = np.cumsum([sizes[star] for star in ids]) // BATCH_POINTS
    # In a table with each star's rows together, each batch completes a shelf.
    begins = (np.diff(block, prepend=-1) > 0) | (np.diff(ends, prepend=-1) > 0)
    firsts, done = np.r_[np.flatnonzero(begins), len(ids)], 0
    with ExitStack() as resources:
        shelves = _Shelves(resources)
        for number, batch in enumerate(batches):
            found, codes = stars_in(batch[plan.id])
            star = np.array([place[name] for name in found], np.int32)[codes]
            rows = _by_star(batch | {_STAR: star})
            edges: Array = np.searchsorted(rows[_STAR], np.asarray(firsts))
            for shelf in np.flatnonzero(np.diff(edges)).tolist():
                shelves.put(shelf, taken(rows, slice(edges[shelf], edges[shelf + 1])))
            while done + 1 < len(firsts) and ends[firsts[done]] <= number:
                rows, stars = _by_star(shelves.take(done)), range(*firsts[done : done + 2])
                cuts = np.searchsorted(rows[_STAR], np.arange(stars.start, stars.stop + 1)).tolist()
                for own, (start, stop) in zip(stars, pairwise(cuts), strict=True):
                    yield ids[own], taken(rows, slice(start, stop))
                done += 1
            shelves.make_room()
    if done + 1 < len(firsts):
        raise UnreadableError("it ended sooner than when it was first read")


def _by_star(rows: Columns) -> Columns:
    is_in_order = not (np.diff(rows[_STAR]) < 0).any()
    return rows if is_in_order else taken(rows, np.argsort(rows[_STAR], kind="stable"))


def _joined(batches: Iterable[Columns]) -> Columns:
    held, rows = [], 0
    for batch in batches:
        held.append(batch)
        rows += len(next(iter(batch.values())))
        if rows > MAX_POINTS:
            raise _too_long()
    return concatenated(held)


def _too_long() -> UnreadableError:
    return UnreadableError(
        f"over the limit of {MAX_POINTS:,} points for one star; if it holds many, use --id-column"
    )
