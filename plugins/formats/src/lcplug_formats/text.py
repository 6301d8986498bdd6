"""Streams the rows of a text table."""

import csv
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np

from lcplug_core import MAX_POINTS, Array, UnreadableError
from lcplug_formats.frame import MALFORMED, Columns, Frame, numbered
from lcplug_formats.layout import SPACES, Layout, find_layout, is_content, split

HEAD_LINES = 10_000
HEAD_ROWS = 200
MAX_HEAD_LINE = 1_000_000
# Larger batches keep the garbage collector busy.
BATCH_LINES = 1000
MOST_MALFORMED = 0.1
SHORTEST_ROW_BYTES = 4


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
            body = islice(stream, self.layout.start, None)
            # Files that were joined end to end repeat their header.
            content = filter(self.layout.header_line.__ne__, filter(is_content, body))
            for lines in _chunks(content):
                yield self._if_regular(lines, places) or self._cell_by_cell(lines, places)

    def _if_regular(self, lines: list[str], places: dict[str, int]) -> Columns | None:
        """NumPy is five times quicker, where every row is whole and every number is plain."""
        separator, text = self.layout.separator, "".join(lines)
        # It would read these otherwise than `split` does.
        marks = ('"', "#") if separator == SPACES else (' "',)
        if not lines or any(mark in text for mark in marks):
            return None
        kinds = {place: "f8" if name in self.numbers else "O" for name, place in places.items()}
        row = np.dtype([(str(n), kinds.get(n, "U1")) for n in range(len(self.layout.names))])
        delimiter = None if separator == SPACES else separator
        try:
            rows = np.loadtxt(lines, row, None, delimiter, ndmin=1, quotechar='"')
        except ValueError:
            return None
        # A stray quotation mark swallows the lines after it.
        if len(rows) != len(lines):
            return None
        batch = {name: rows[str(place)] for name, place in places.items()}
        return batch | {MALFORMED: np.zeros(len(rows), bool)}

    def _cell_by_cell(self, lines: list[str], places: dict[str, int]) -> Columns:
        rows = split(lines, self.layout.separator)
        malformed = _mend(rows, lines, self.layout)
        batch = {name: np.array([row[n] for row in rows], object) for name, n in places.items()}
        return batch | {MALFORMED: malformed}


def _chunks(lines: Iterator[str]) -> Iterator[list[str]]:
    """At least one chunk. A short end joins the one before, so a footer is not judged alone."""
    chunk = list(islice(lines, BATCH_LINES))
    while len(following := list(islice(lines, BATCH_LINES))) == BATCH_LINES:
        yield chunk
        chunk = following
    yield chunk + following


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
