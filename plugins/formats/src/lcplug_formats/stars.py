"""Gathers each star's rows from a stream of batches."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count, islice, pairwise

import numpy as np

from lcplug_core import MAX_POINTS, Array, UnreadableError
from lcplug_formats import cells
from lcplug_formats.frame import Columns, Frame, concatenated
from lcplug_formats.plan import Plan

_STAR = "\0star"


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
        last_batch, rows = _census(batch[plan.id] for batch in ids)
        if frame.part or nested or not _numbers_the_rows(plan.id, list(last_batch), rows):
            if frame.part or len(last_batch.keys() - {""}) > 1:
                yield from _grouped(batches, plan.id, last_batch)
            else:
                yield max(last_batch, default="") or None, _joined(batches)
            return
    if nested and (frame.part or len(start) > 1 or len(time) > 1):
        numbers = count(1 + (frame.part.start if frame.part else 0))
        for batch in batches:
            for row in range(len(batch[plan.first.time])):
                yield f"{stem}:{next(numbers)}", _rows(batch, slice(row, row + 1))
    else:
        yield None, _joined(batches)


def _compacted(batch: Columns, plan: Plan, frame: Frame) -> Columns:
    return batch | {name: cells.compact(batch[name], frame.decimal_comma) for name in plan.measured}


def _census(ids: Iterable[Array]) -> tuple[dict[str, int], int]:
    """The last batch that each star is in, and the number of rows."""
    last_batch: dict[str, int] = {}
    rows = 0
    for number, column in enumerate(ids):
        last_batch.update(dict.fromkeys(cells.runs(column)[0], number))
        rows += len(column)
    return last_batch, rows


def _numbers_the_rows(column: str, ids: Sequence[str], rows: int) -> bool:
    if len(ids) < rows or rows < 3:
        return False
    if ids[0] in ("0", "1") and ids[-1] == str(int(ids[0]) + rows - 1):
        return True
    raise UnreadableError(
        f"every row has its own '{column}', as in a catalogue of stars; "
        "if the rows are one light curve, use --id-column none"
    )


def _grouped(
    batches: Iterable[Columns], id_column: str, last_batch: dict[str, int]
) -> Iterator[tuple[str, Columns]]:
    """Hold rows only until their star, and every star before it, is complete."""
    ids = list(last_batch)
    place = {star: number for number, star in enumerate(ids)}
    complete_after = np.maximum.accumulate(list(last_batch.values()))
    held: list[Columns] = []
    done = waiting = 0
    for number, batch in enumerate(batches):
        words, lengths = cells.runs(batch[id_column])
        held.append(batch | {_STAR: np.repeat(np.array([place[w] for w in words], int), lengths)})
        complete = int(np.searchsorted(complete_after, number, side="right"))
        waiting -= len(batch[id_column])
        if complete == done or (waiting > 0 and complete < len(ids)):
            continue
        rows = concatenated(held)
        if (np.diff(rows[_STAR]) < 0).any():
            rows = _rows(rows, np.argsort(rows[_STAR], kind="stable"))
        edges = np.searchsorted(rows[_STAR], np.arange(done, complete + 1)).tolist()
        for star, (start, stop) in zip(ids[done:complete], pairwise(edges), strict=True):
            yield star, _rows(rows, slice(start, stop))
        held, done = [_rows(rows, slice(edges[-1], None))], complete
        # Waiting for as many new rows as are held keeps the copying of interleaved ones linear.
        waiting = len(held[0][_STAR])


def _joined(batches: Iterable[Columns]) -> Columns:
    held, rows = [], 0
    for batch in batches:
        held.append(batch)
        rows += len(next(iter(batch.values())))
        if rows > MAX_POINTS:
            raise _too_long()
    return concatenated(held)


def _rows(columns: Columns, rows: slice | Array) -> Columns:
    return {name: column[rows] for name, column in columns.items()}


def _too_long() -> UnreadableError:
    return UnreadableError(
        f"over the limit of {MAX_POINTS:,} points for one star; if it holds many, use --id-column"
    )
