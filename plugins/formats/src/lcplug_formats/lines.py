"""Cuts text into blocks of whole rows, though RFC 4180 lets a quoted cell run over lines."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import BinaryIO

from lcplug_formats.cells import NUMBER

MOST_LINES_OF_A_CELL = 100
SEPARATOR = re.compile(r"[,;\t|]")
QUOTED_CELL = re.compile(r'(?m)(?:^|(?<=[,;\t|])) *"[^"]*+(?:""[^"]*+)*+"(?=[,;\t|]|$)')


def blocks(stream: BinaryIO, size: int) -> Iterator[bytes]:
    """At least one block. A short end joins the one before."""
    block = _block(stream, size)
    while len(following := _block(stream, size)) >= size // 4:
        yield block
        block = following
    yield block + following


def _block(stream: BinaryIO, size: int) -> bytes:
    block = stream.read(size) + stream.readline()
    if b'"' in block and block.count(b'"') % 2:
        for line in islice(stream, MOST_LINES_OF_A_CELL):
            block += line
            if line.count(b'"') % 2:
                break
    return block


def after_lines(block: bytes, count: int) -> tuple[bytes, int]:
    """The block without its first lines, and how many of them it lacked."""
    ends = [end.end() for end in islice(re.finditer(rb"\r\n?|\n", block), count)]
    return (block[ends[-1] :], 0) if len(ends) == count else (b"", count - len(ends))


def unwrapped(text: str) -> str:
    """With each row on the last of its lines, and the others empty, so that numbers are kept."""

    @cache
    def usual_width() -> int:
        plain = (line for line in text[:100_000].split("\n") if '"' not in line)
        widths = Counter(len(cells) for cells in map(SEPARATOR.split, plain) if len(cells) > 1)
        return max(widths, key=widths.__getitem__, default=0)

    def on_one_line(cell: re.Match[str]) -> str:
        if "\n" not in cell[0]:
            return cell[0]
        start, stop = text.rfind("\n", 0, cell.start()) + 1, text.find("\n", cell.end())
        rows = map(SEPARATOR.split, text[start : len(text) if stop < 0 else stop].split("\n"))
        # Stray marks, such as dittos, have whole rows between them.
        if all(len(row) == usual_width() and any(map(NUMBER.fullmatch, row)) for row in rows):
            return cell[0]
        return cell[0].replace("\n", "\0")

    if '"' not in text or "\0" not in (joined := QUOTED_CELL.sub(on_one_line, text)):
        return text
    return "\n".join("\n" * row.count("\0") + row.replace("\0", " ") for row in joined.split("\n"))
