"""Streams the rows of a text table."""

import csv
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from lcplug_core import MAX_POINTS, Array, UnreadableError, split_rows
from lcplug_formats.frame import MALFORMED, Columns, Frame, concatenated, numbered
from lcplug_formats.layout import COMMENT_MARKS, FILLER, SPACES, Layout, find_layout, is_content

HEAD_LINES = 10_000
HEAD_ROWS = 200
MAX_HEAD_LINE = 1_000_000
BATCH_CHARACTERS = 1_000_000
# Irregular rows are judged this many at a time. More would keep the garbage collector busy.
JUDGED_LINES = 1000
MOST_MALFORMED = 0.1
SHORTEST_ROW_BYTES = 4
# The lines for which `is_content` is false, each with the line end before it.
_NOT_CONTENT = re.compile(
    r"\n(?!\d)[^\S\n]*(?:(?:{}).*|[{}]*)(?=\n)".format(
        "|".join(map(re.escape, COMMENT_MARKS)), re.escape(FILLER.replace("\n", ""))
    )
)


def open_text(path: Path) -> TextIO:
    # Numbers are ASCII, so a remark in another encoding does no harm.
    return open(path, encoding="utf-8-sig", errors="backslashreplace")


def text_frame(path: Path, expected: Sequence[str]) -> Frame:
    try:
        layout = find_layout(_head(path), expected)
    except csv.Error as error:
        raise UnreadableError(f"it is not a text table: {error}") from error
    return Frame(
        layout.names,
        _Batches(path, layout),
        _lines_if_many(path),
        layout.units,
        layout.keywords,
        layout.names == numbered(len(layout.names)),
        layout.decimal_comma,
    )


def _head(path: Path) -> list[str]:
    lines: list[str] = []
    rows = 0
    with open_text(path) as stream:
        while (
            rows < HEAD_ROWS
            and len(lines) < HEAD_LINES
            and (line := stream.readline(MAX_HEAD_LINE))
        ):
            if len(line) == MAX_HEAD_LINE:
                raise UnreadableError(f"a line is over the limit of {MAX_HEAD_LINE:,} characters")
            lines.append(line)
            rows += is_content(line)
    return lines


def _lines_if_many(path: Path) -> int:
    """Counting is far quicker than parsing, so a curve over the limit is refused early."""
    if path.stat().st_size < SHORTEST_ROW_BYTES * MAX_POINTS:
        return 0
    with open(path, "rb") as stream:
        return sum(block.count(b"\n") for block in iter(partial(stream.read, 1 << 20), b""))


def expecting_numbers(frame: Frame, names: Collection[str]) -> Frame:
    """Lets a text table parse these columns at once. Others stay text, as an id of `007` must."""
    if not isinstance(frame.batches, _Batches) or frame.decimal_comma:
        return frame
    return replace(frame, batches=replace(frame.batches, numbers=names))


@dataclass(frozen=True)
class _Batches:
    path: Path
    layout: Layout
    numbers: Collection[str] = ()

    def __call__(self, names: Sequence[str]) -> Iterator[Columns]:
        places = {name: self.layout.names.index(name) for name in names}
        with open_text(self.path) as stream:
            for _ in range(self.layout.start):
                stream.readline()
            for block in map(self._content, _blocks(stream)):
                yield self._if_regular(block, places) or self._cell_by_cell(block, places)

    def _content(self, block: str) -> str:
        """Without comments, empty lines, or the header that files joined end to end repeat."""
        block = _NOT_CONTENT.sub("", f"\n{block}\n")
        if header := self.layout.header_line.rstrip("\n"):
            block = re.sub(f"\n{re.escape(header)}(?=\n)", "", block)
        return block[1:]

    def _if_regular(self, block: str, places: dict[str, int]) -> Columns | None:
        """Arrow reads a block in which every row is whole and every number is plain."""
        import pyarrow as pa
        from pyarrow import csv as arrow_csv

        separator = self.layout.separator
        # It would read these otherwise than `split_rows` does.
        if not block or any(mark in block for mark in ('"#' if separator == SPACES else [' "'])):
            return None
        if separator == SPACES:
            block = "\n".join(map(" ".join, map(str.split, block.split("\n"))))
        words = pa.dictionary(pa.int32(), pa.string())
        types = {
            str(n): pa.float64() if name in self.numbers else words for name, n in places.items()
        }
        names = list(map(str, range(len(self.layout.names))))
        try:
            table = arrow_csv.read_csv(
                pa.py_buffer(content := block.encode()),
                arrow_csv.ReadOptions(
                    column_names=names, use_threads=False, block_size=len(content) + 1
                ),
                arrow_csv.ParseOptions(delimiter=separator),
                arrow_csv.ConvertOptions(
                    column_types=types, include_columns=[*types], null_values=[]
                ),
            )
        except pa.ArrowInvalid:
            return None
        # A stray quotation mark swallows the lines after it.
        if '"' in block and len(table) != block.count("\n"):
            return None
        batch = {name: _array(table[str(place)].chunk(0)) for name, place in places.items()}
        return batch | {MALFORMED: np.zeros(len(table), bool)}

    def _cell_by_cell(self, block: str, places: dict[str, int]) -> Columns:
        batches, lines = [], block.split("\n")[:-1]
        # A short end joins the lines before it, so that a footer is not judged alone.
        starts = range(0, max(len(lines) - JUDGED_LINES + 1, 1), JUDGED_LINES)
        for start, stop in pairwise([*starts, len(lines)]):
            rows = split_rows(some := lines[start:stop], self.layout.separator)
            malformed = _mend(rows, some, self.layout)
            batch = {name: np.array([row[n] for row in rows], object) for name, n in places.items()}
            batches.append(batch | {MALFORMED: malformed})
        return concatenated(batches)


def _array(column: Any) -> Array:
    """Arrow's own `to_numpy` would import pandas, which takes longer than a small run."""
    is_numeric = column.type == "double"
    numbers: Array = np.from_dlpack(column if is_numeric else column.indices)
    return numbers if is_numeric else np.array(column.dictionary.to_pylist(), object)[numbers]


def _blocks(stream: TextIO) -> Iterator[str]:
    """At least one block of whole lines. A short end joins the one before."""
    block = stream.read(BATCH_CHARACTERS) + stream.readline()
    while len(following := stream.read(BATCH_CHARACTERS) + stream.readline()) >= BATCH_CHARACTERS:
        yield block
        block = following
    yield block + following


def _mend(rows: list[list[str]], lines: Sequence[str], layout: Layout) -> Array:
    """Mark rows whose cells may have shifted. Each copies a neighbour, to count for its star."""
    width = len(layout.names)
    lengths = np.fromiter(map(len, rows), int, len(rows))
    malformed = lengths < layout.shortest
    for number in np.flatnonzero(lengths != width).tolist():
        malformed[number] |= bool("".join(rows[number][width:]).strip())
        rows[number] += [""] * (width - len(rows[number]))
    bad, good = np.flatnonzero(malformed), np.flatnonzero(~malformed)
    if len(bad) > max(MOST_MALFORMED * len(rows), 2) or (len(bad) and not len(good)):
        raise UnreadableError(
            f"the table has {width} columns, but many rows do not: "
            f"'{lines[bad[0]].strip()[:60]}' has {lengths[bad[0]]} cells"
        )
    for number in bad.tolist():
        rows[number] = rows[good[max(int(np.searchsorted(good, number)) - 1, 0)]]
    return malformed
