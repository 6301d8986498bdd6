"""Cuts text into blocks of whole rows, though RFC 4180 lets a quoted cell run over lines."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import BinaryIO

from lcplug_core import split_rows
from lcplug_formats.cells import NUMBER

MOST_LINES_OF_A_CELL = 100
TAIL_BYTES = 4000
FEWEST_COMPARED = 10
SEPARATOR = re.compile(r"[,;\t|]")
HOLE = re.compile(r"(?<=[\d.])\0{2,}(?=[\d.])")
QUOTED_CELL = re.compile(r'(?m)(?:^|(?<=[,;\t|])) *"[^"]*+(?:""[^"]*+)*+"(?=[,;\t|]|$)')


def blocks(stream: BinaryIO, size: int) -> Iterator[bytes]:
    """At least one block, to the end that the file has now. A short end joins the one before."""
    start, end = stream.tell(), stream.seek(0, os.SEEK_END)
    while True:
        stop = end
        if end - start > 1.25 * size:
            stop = stream.seek(start + size) + len(stream.readline())
        stream.seek(start)
        block = stream.read(stop - start)
        if b'"' in block and block.count(b'"') % 2:
            for line in islice(stream, MOST_LINES_OF_A_CELL):
                block += line
                if line.count(b'"') % 2:
                    break
        yield block
        if (start := stream.tell()) >= end or not block:
            return


def skip_lines(stream: BinaryIO, count: int) -> None:
    while count and (line := stream.readline()):
        # An old Mac's lines end in a carriage return alone.
        own = line.splitlines(keepends=True)
        stream.seek(-sum(map(len, own[count:])), os.SEEK_CUR)
        count = max(count - len(own), 0)


def without_cut_number(block: bytes, separator: str) -> bytes:
    """A download may stop inside a number. Its row becomes one cell, which counts as malformed."""
    if block.endswith((b"\n", b"\r")) or not (lines := block[-TAIL_BYTES:].splitlines()[1:]):
        return block
    *others, last = split_rows([line.decode(errors="replace") for line in lines], separator)
    if not last or not (own := _shape(last[-1])):
        return block
    above = (row[len(last) - 1].strip() for row in others if len(row) >= len(last))
    shapes = [_shape(cell) for cell in above if NUMBER.fullmatch(cell)]
    # After a decimal mark, only the loss of an exponent changes a number's size.
    lost = "e" if re.search("[.,]", last[-1]) else ""
    is_cut = all(shape != own and shape.startswith(own) and lost in shape for shape in shapes)
    return block[: -len(lines[-1])] + b"0" if is_cut and len(shapes) >= FEWEST_COMPARED else block


def _shape(number: str) -> str:
    """`-12.5E+03` is `00e+00`."""
    return re.sub(r"\d", "0", re.sub(r"^[+-]|[.,]\d*", "", number.strip().lower()))


def unwrapped(text: str) -> str:
    """With each row on the last of its lines, and the others empty, so that numbers are kept."""

    @cache
    def usual_width() -> int:
        whole = (line for line in text[:100_000].split("\n") if line.count('"') % 2 == 0)
        rows = (SEPARATOR.split(QUOTED_CELL.sub("", line)) for line in whole)
        # A line from inside a remark may have separators too, but seldom a number between them.
        widths = Counter(
            len(row) for row in rows if len(row) > 1 and any(map(NUMBER.fullmatch, row))
        )
        return max(widths, key=widths.__getitem__, default=0)

    def on_one_line(cell: re.Match[str]) -> str:
        if "\n" not in cell[0]:
            return cell[0]
        start, stop = text.rfind("\n", 0, cell.start()) + 1, text.find("\n", cell.end())
        rows = [*map(SEPARATOR.split, text[start : len(text) if stop < 0 else stop].split("\n"))]
        # Stray marks, such as dittos, have whole rows between them, with numbers in one column.
        if all(len(row) == usual_width() for row in rows) and any(
            all(map(NUMBER.fullmatch, column)) for column in zip(*rows, strict=True)
        ):
            return cell[0]
        return cell[0].replace("\n", "\0")

    if "\0" in text:
        # Fixed-width exports pad with nulls, but those inside a number stand for lost bytes.
        text = HOLE.sub("\ufffd", text).replace("\0", "")
    if '"' not in text or "\0" not in (joined := QUOTED_CELL.sub(on_one_line, text)):
        return text
    return "\n".join("\n" * row.count("\0") + row.replace("\0", " ") for row in joined.split("\n"))
