"""The quick way through a mission's FITS files: thousands of small tables of plain numbers.

rustfits parses each file's columns anew and converts cell by cell. Here it describes a layout once,
and NumPy views the rows. Without this, `classify` takes a seventh longer (benchmark `handwritten`).
"""

import math
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lcplug_formats.frame import Columns, Frame, Keywords
from lcplug_formats.headers import Header

BLOCK_BYTES, CARD_BYTES = 2880, 80
MOST_BYTES = 16_000_000
MOST_LAYOUTS = 256
MOST_FIELDS = 999
CONVERTING = ("TSCAL", "TZERO", "TNULL", "TDIM")
DESCRIBING = {
    "XTENS",
    "TFIEL",
    "TTYPE",
    "TFORM",
    "TUNIT",
    *CONVERTING,
    *(f"TDIM{n}" for n in range(10)),
}


class Layout(NamedTuple):
    names: tuple[str, ...]
    units: dict[str, str | None]
    row: np.dtype[Any]


_layouts: dict[tuple[str, ...], Layout | None] = {}


def plain_frame(
    path: Path,
    table: Any,
    header: Header,
    keywords: Header,
    usual: Callable[[Sequence[str]], Iterator[Columns]],
) -> Frame | None:
    """The table that comes straight after the primary header, if it needs no converting.

    A file that then proves irregular or cut off is read in the `usual` way.
    """
    # Asking the table itself for its length would parse its columns.
    cards, rows = header.cards, header.get("NAXIS2")
    described = tuple([card for card in cards if card[:5] in DESCRIBING])
    described += (str(header.get("NAXIS1")),)
    if described not in _layouts:
        if len(_layouts) >= MOST_LAYOUTS:
            _layouts.clear()
        _layouts[described] = _layout(table, described)
    layout = _layouts.get(described)
    if layout is None or type(rows) is not int or not 0 <= rows * layout.row.itemsize <= MOST_BYTES:
        return None
    start = padded(CARD_BYTES * len(keywords.cards))
    last_card, size = start + CARD_BYTES * (len(cards) - 1), rows * layout.row.itemsize

    def batches(names: Sequence[str]) -> Iterator[Columns]:
        with open(path, "rb", buffering=0) as file:
            file.seek(last_card)
            is_in_place = file.read(4) == b"END "
            file.seek(start + padded(CARD_BYTES * len(cards)))
            stored = file.read(size)
        if not is_in_place or len(stored) < size:
            yield from usual(names)
            return
        view = np.frombuffer(stored, layout.row)
        yield {name: view[name].astype(layout.row[name].newbyteorder("=")) for name in names}

    return Frame(layout.names, batches, rows, layout.units, keywords)


def padded(size: int) -> int:
    return BLOCK_BYTES * math.ceil(size / BLOCK_BYTES)


def require_few_fields(header: Keywords) -> None:
    """rustfits takes memory for as many columns as are stated, and ends the process if it fails."""
    if (fields := header.get("TFIELDS")) not in range(MOST_FIELDS + 1):
        raise ValueError(f"its table's TFIELDS is {fields}, not from 0 to {MOST_FIELDS}")


def _layout(table: Any, described: Sequence[str]) -> Layout | None:
    require_few_fields(header := table.header)
    row = table.dtype
    is_plain = (
        header.get("XTENSION") == "BINTABLE"
        and not any(card.startswith(CONVERTING) for card in described)
        and all(row[name].kind in "iuf" for name in row.names)
        and row.itemsize == header.get("NAXIS1")
    )
    return Layout(row.names, table.units, row.newbyteorder(">")) if is_plain else None
