"""Streams the rows of a text table."""

import csv
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice, pairwise
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from lcplug_core import MAX_POINTS, Array, UnreadableError
from lcplug_formats.frame import FAULT, Columns, Frame, concatenated, numbered
from lcplug_formats.layout import (
    COMMENT_MARK,
    FILLER,
    SPACES,
    Layout,
    find_layout,
    is_content,
    is_number,
    plain_layout,
)
from lcplug_formats.lines import blocks, skip_lines, unwrapped, without_cut_number

HEAD_LINES = 10_000
HEAD_ROWS = 200
PLAIN_HEAD_LINES = 13
MAX_HEAD_LINE = 1_000_000
BATCH_BYTES = 4_000_000
BYTES_PER_THREAD = 500_000
FEWEST_SHARED_BYTES = 1_000_000
# Irregular rows are judged this many at a time. More would keep the garbage collector busy.
JUDGED_LINES = 1000
MOST_MALFORMED = 0.1
SHORTEST_ROW_BYTES = 4
MALFORMED, COMMENTED_OUT = 1, 2
# The lines for which `is_content` is false, each with the line end before it.
_NOT_CONTENT = re.compile(
    r"\n(?!\d)[^\S\n]*(?:(?:{}).*|[{}]*)(?=\n)".format(
        COMMENT_MARK.pattern, re.escape(FILLER.replace("\n", ""))
    )
)
_SEVERAL_PARTS = re.compile(r"\d[-/: ]\d")
# Only a block with one of these can hold a comment, or be read otherwise by Arrow than by us.
_SPECIAL = (b"#", b"%", b"!", b"/", b'"', b"\0")


def open_text(path: Path) -> TextIO:
    # Numbers are ASCII, so a remark in another encoding does no harm.
    return open(path, encoding="utf-8-sig", errors="backslashreplace")


def text_frame(path: Path, expected: Sequence[str]) -> Frame:
    with _splitting(), open_text(path) as stream:
        lines = _lines(stream)
        head = list(islice(lines, PLAIN_HEAD_LINES))
        layout = plain_layout(head) or find_layout(_whole_head(head, lines), expected)
    return Frame(
        layout.names,
        _Batches(path, layout),
        _lines_if_many(path),
        layout.units,
        layout.keywords,
        layout.names == numbered(len(layout.names)),
        layout.decimal_comma,
        sample=layout.sample,
    )


@contextmanager
def _splitting() -> Iterator[None]:
    try:
        yield
    except csv.Error as error:
        raise UnreadableError(f"it is not a text table: {error}") from error


def _lines(stream: TextIO) -> Iterator[str]:
    while line := stream.readline(MAX_HEAD_LINE):
        if len(line) == MAX_HEAD_LINE:
            raise UnreadableError(f"a line is over the limit of {MAX_HEAD_LINE:,} characters")
        yield line


def _whole_head(head: list[str], lines: Iterator[str]) -> list[str]:
    rows = sum(map(is_content, head))
    while rows < HEAD_ROWS and len(head) < HEAD_LINES and (line := next(lines, "")):
        head.append(line)
        rows += is_content(line)
    return re.findall(r".*\n|.+", unwrapped("".join(head)))


def _lines_if_many(path: Path) -> int:
    """Counting is far quicker than parsing, so a curve over the limit is refused early."""
    if path.stat().st_size < SHORTEST_ROW_BYTES * MAX_POINTS:
        return 0
    with open(path, "rb") as stream:
        return sum(block.count(b"\n") for block in iter(partial(stream.read, 1 << 20), b""))


def expecting_numbers(frame: Frame, names: Sequence[str]) -> Frame:
    """Lets a text table parse these columns at once, of which the first is the time.

    Others stay text, as an id of `007` must.
    """
    if not isinstance(frame.batches, _Batches) or frame.decimal_comma:
        return frame
    first = dict(zip(frame.names, frame.sample[0] if frame.sample else (), strict=False))
    # Dates and sexagesimal angles are left to be parsed later.
    plain = [name for name in names if not _SEVERAL_PARTS.search(first.get(name, ""))]
    return replace(frame, batches=replace(frame.batches, numbers=plain, guard=names[0]))


@dataclass(frozen=True)
class _Batches:
    """A row with a number in the column `guard` is no repeated header, rule or empty line."""

    path: Path
    layout: Layout
    numbers: Collection[str] = ()
    guard: str = ""

    def __call__(self, names: Sequence[str]) -> Iterator[Columns]:
        places = {name: self.layout.names.index(name) for name in names}
        with _splitting(), open(self.path, "rb") as stream:
            skip_lines(stream, self.layout.start)
            for stored in blocks(stream, BATCH_BYTES):
                block = without_cut_number(stored, self.layout.separator)
                yield self._if_clean(block, places) or self._cleaned(block, places)

    def _if_clean(self, block: bytes, places: dict[str, int]) -> Columns | None:
        if self.guard not in self.numbers or self.layout.separator == SPACES:
            return None
        if any(mark in block for mark in _SPECIAL):
            return None
        guarded = places | {self.guard: self.layout.names.index(self.guard)}
        return self._if_regular(block, guarded, needed=self.guard)

    def _cleaned(self, content: bytes, places: dict[str, int]) -> Columns:
        """Without comments, empty lines, or the header that files joined end to end repeat."""
        block = content.decode(errors="backslashreplace").replace("\r\n", "\n").replace("\r", "\n")
        block = f"\n{unwrapped(block.removeprefix(chr(0xFEFF)))}\n"
        block = _NOT_CONTENT.sub(self._marked_if_row, block)
        if header := self.layout.header_line.rstrip("\n"):
            block = re.sub(f"\n\ufeff?{re.escape(header)}(?=\n)", "", block)
        return self._if_plain(block[1:], places) or self._cell_by_cell(block[1:], places)

    def _marked_if_row(self, comment: re.Match[str]) -> str:
        """A comment that has the cells of a row is kept, behind a null, to be counted."""
        if not (text := comment[0].lstrip().lstrip("#%!/ ")):
            return ""
        [cells] = self.layout.rows([text])
        is_row = len(cells) == len(self.layout.names) and sum(map(is_number, cells)) > 1
        return f"\n\0#{text}" if is_row else ""

    def _if_plain(self, block: str, places: dict[str, int]) -> Columns | None:
        separator = self.layout.separator
        # Arrow would read these otherwise than `split_rows` does.
        if any(mark in block for mark in ('\0"#' if separator == SPACES else ["\0", ' "'])):
            return None
        if separator == SPACES:
            block = "\n".join(map(" ".join, map(str.split, block.split("\n"))))
        batch = self._if_regular(block.encode(), places)
        # A stray quotation mark swallows the lines after it.
        is_short = batch and '"' in block and len(batch[FAULT]) != block.count("\n")
        return None if is_short else batch

    def _if_regular(self, block: bytes, places: dict[str, int], needed: str = "") -> Columns | None:
        """Arrow reads a block in which every row is whole and every number is plain."""
        import pyarrow as pa
        from pyarrow import csv as arrow_csv

        words = pa.dictionary(pa.int32(), pa.string())
        types = {
            str(n): pa.float64() if name in self.numbers else words for name, n in places.items()
        }
        # A quoted cell may hold a line end, at which Arrow must not cut.
        share = len(block) + 1 if b'"' in block else BYTES_PER_THREAD
        try:
            table = arrow_csv.read_csv(
                pa.py_buffer(block),
                arrow_csv.ReadOptions(
                    column_names=list(map(str, range(len(self.layout.names)))),
                    use_threads=len(block) > FEWEST_SHARED_BYTES,
                    block_size=share,
                ),
                arrow_csv.ParseOptions(delimiter=self.layout.separator),
                arrow_csv.ConvertOptions(
                    column_types=types, include_columns=[*types], null_values=[""]
                ),
            )
        except pa.ArrowInvalid:
            return None
        if not len(table) or (needed and table[str(places[needed])].null_count):
            return None
        batch = {name: _array(table[str(place)]) for name, place in places.items()}
        return batch | {FAULT: np.zeros(len(table), np.int8)}

    def _cell_by_cell(self, block: str, places: dict[str, int]) -> Columns:
        batches, lines = [], block.split("\n")[:-1]
        # A short end joins the lines before it, so that a footer is not judged alone.
        starts = range(0, max(len(lines) - JUDGED_LINES + 1, 1), JUDGED_LINES)
        for start, stop in pairwise([*starts, len(lines)]):
            some = lines[start:stop]
            rows = self.layout.rows([line.replace("\0", "") for line in some])
            faults = _mend(rows, some, self.layout)
            batch = {name: np.array([row[n] for row in rows], object) for name, n in places.items()}
            batches.append(batch | {FAULT: faults})
        return concatenated(batches)


def _array(column: Any) -> Array:
    """Arrow's own `to_numpy` would import pandas, which takes longer than a small run."""
    whole = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    return _floats(whole) if column.type == "double" else _words(whole)


def _floats(chunk: Any) -> Array:
    present, stored = chunk.buffers()
    values = np.frombuffer(stored, np.float64, len(chunk))
    if not chunk.null_count:
        return values
    bits = np.unpackbits(np.frombuffer(present, np.uint8), count=len(chunk), bitorder="little")
    return np.where(bits, values, np.nan)


def _words(chunk: Any) -> Array:
    codes: Array = np.from_dlpack(chunk.indices)
    words = chunk.dictionary.to_pylist()
    # Short words, such as bands, compare far quicker as NumPy's strings than as Python's.
    return np.array(words, str if max(map(len, words)) <= 2 else object)[codes]


def _mend(rows: list[list[str]], lines: Sequence[str], layout: Layout) -> Array:
    """Mark rows whose cells may have shifted. Each copies a neighbour, to count for its star."""
    width = len(layout.names)
    lengths = np.fromiter(map(len, rows), int, len(rows))
    malformed = lengths < layout.shortest
    for number in np.flatnonzero(lengths != width).tolist():
        malformed[number] |= bool("".join(rows[number][width:]).strip())
        rows[number] += [""] * (width - len(rows[number]))
    commented = np.array([line.startswith("\0#") for line in lines], bool)
    faults = np.where(commented, COMMENTED_OUT, MALFORMED * malformed).astype(np.int8)
    bad, good = np.flatnonzero(faults == MALFORMED), np.flatnonzero(faults == 0)
    if len(bad) > max(MOST_MALFORMED * len(rows), 2) or (len(bad) and not len(good)):
        raise UnreadableError(
            f"the table has {width} columns, but many rows do not: "
            f"'{lines[int(bad[0])].strip()[:60]}' has {lengths[bad[0]]} cells"
        )
    for number in np.flatnonzero(faults).tolist() if len(good) else ():
        rows[number] = rows[good[max(int(np.searchsorted(good, number)) - 1, 0)]]
    return faults
