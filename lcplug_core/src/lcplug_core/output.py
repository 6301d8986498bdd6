"""Writes columns to files and terminals, and never leaves a file half-written."""

import csv
import math
import os
import re
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO
from uuid import uuid4

import numpy as np
from numpy.typing import NDArray

from lcplug_core.errors import UsageError
from lcplug_core.lightcurve import LightCurve

Columns = dict[str, NDArray[Any]]

# Every table of results starts with these, and is known by them.
LEADING_COLUMNS = ("id", "source", "status")
TABLE_SUFFIXES = (".csv", ".parquet", ".ecsv", ".fits")
# A spreadsheet would run a cell that starts with one of these.
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def check_destination(path: Path, suffixes: Collection[str] | None = None) -> None:
    """Refuse a place that cannot be written, before the work is done."""
    if suffixes is not None and path.suffix.lower() not in suffixes:
        raise UsageError(f"cannot write {path}: the extension must be {', '.join(suffixes)}")
    if path.exists() and not path.is_file():
        raise UsageError(f"cannot write {path}: it is not a regular file")
    if not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise UsageError(f"cannot write {path}: {path.parent} is not a writable folder")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a draft to write, which takes the place of `path` only if all goes well."""
    check_destination(path)
    target = path.resolve()
    draft = target.with_name(f".{uuid4().hex}{path.suffix}")
    try:
        yield draft
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def write_columns(columns: Columns, path: Path) -> None:
    check_destination(path, TABLE_SUFFIXES)
    suffix = path.suffix.lower()
    with replacing(path) as draft:
        if suffix == ".csv":
            with draft.open("w", newline="", encoding="utf-8", errors="backslashreplace") as stream:
                write_csv(columns, stream)
        elif suffix == ".parquet":
            import pyarrow as pa
            import pyarrow.parquet as pq

            pq.write_table(pa.table(_encodable(columns, "utf-8")), draft)
        else:
            from astropy.table import Table

            encoding, style = ("ascii", "fits") if suffix == ".fits" else ("utf-8", "ascii.ecsv")
            Table(_encodable(columns, encoding)).write(draft, format=style)


def is_result(path: Path) -> bool:
    """Whether a file is a table that one of our commands wrote."""
    try:
        if path.suffix.lower() == ".csv":
            with path.open(encoding="utf-8") as stream:
                names = stream.readline(100).split(",")
        elif path.suffix.lower() == ".parquet":
            import pyarrow.parquet as pq

            names = pq.read_schema(path).names
        else:
            from astropy.table import Table

            names = Table.read(path).colnames
    except Exception:
        return False
    return tuple(names[: len(LEADING_COLUMNS)]) == LEADING_COLUMNS


def write_csv(columns: Columns, stream: TextIO) -> None:
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(map(_csv_cell, columns))
    writer.writerows(map(_csv_cell, row) for row in zip(*columns.values(), strict=True))


def shown_cells(columns: Columns) -> list[tuple[str, ...]]:
    """The header and rows for reading. Columns for each class, and empty ones, are left out."""
    shown = [
        [name, *map(screen_cell, column)]
        for name, column in columns.items()
        if not (name.startswith("p_") and "label" in columns)
    ]
    return list(zip(*(cells for cells in shown if any(cells[1:])), strict=True))


def format_columns(columns: Columns) -> str:
    rows = shown_cells(columns)
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _encodable(columns: Columns, encoding: str) -> Columns:
    return {
        name: np.array([t.encode(encoding, "backslashreplace").decode() for t in column], str)
        if column.dtype == object
        else column
        for name, column in columns.items()
    }


def _csv_cell(cell: str | float) -> str:
    if isinstance(cell, str):
        return "'" + cell if cell.startswith(FORMULA_STARTS) else cell
    return "" if math.isnan(cell) else _digits(cell, 8)


def screen_cell(cell: str | float) -> str:
    if isinstance(cell, str):
        return cell if cell.isprintable() else ascii(cell)[1:-1]
    return str(cell) if isinstance(cell, int) else "" if math.isnan(cell) else _digits(cell, 5)


def _digits(number: float, count: int) -> str:
    """Large numbers keep their decimals, since they may be Julian dates."""
    return f"{number:.{count + len(str(int(number))) - 1 if 100 <= abs(number) < 1e8 else count}g}"


def file_stem(curve: LightCurve) -> str:
    """A name for a curve's own output: its id made safe, and a mark that tells sectors apart."""
    mark = zlib.crc32(ascii((curve.id, curve.source, curve.time[:1].tolist())).encode())
    return f"{re.sub(r'[^A-Za-z0-9]+', '_', curve.id).strip('_')[:80] or 'curve'}_{mark:08x}"
