"""Writes a table, some rows at a time, in each format and to the screen."""

import csv
import io
import math
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from io import TextIOWrapper
from pathlib import Path
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

from lcplug_core import UsageError, check_destination, replacing
from lcplug_tables.destinations import TABLE_SUFFIXES

Columns = dict[str, NDArray[Any]]
# Each column holds `str`, `float`, or numbers in the unit that is named.
Kinds = Mapping[str, type | str]
# Gives a table's rows in blocks, and may be called again.
Blocks = Callable[[], Iterable[Columns]]

PPM = "1e-6"
GROUP_ROWS = 8192
SCREEN_ROWS = 1000
GROUP_CELLS = 4_000_000
FITS_COLUMNS = 999
FITS_BLOCK_BYTES = 2880
# A spreadsheet would run a cell that starts with one of these.
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


@dataclass(frozen=True)
class Legend:
    """What each column means, and how the table was made, for the formats that can hold that."""

    descriptions: Mapping[str, str] = field(default_factory=dict)
    meta: Mapping[str, str] = field(default_factory=dict)


NO_LEGEND = Legend()


def joined(kinds: Kinds, blocks: Sequence[Columns]) -> Columns:
    """The rows of all the blocks. Numbers that a block lacks are NaN, and text is empty."""
    blocks = [
        {name: np.empty(0, object if kinds[name] is str else float) for name in kinds},
        *blocks,
    ]
    sizes = [len(next(iter(block.values()))) for block in blocks]

    def column(name: str, block: Columns, size: int) -> Any:
        if name in block:
            return block[name]
        return np.full(size, "", object) if kinds[name] is str else np.full(size, np.nan)

    pairs = list(zip(blocks, sizes, strict=True))
    return {name: np.concatenate([column(name, *pair) for pair in pairs]) for name in kinds}


def units_of(kinds: Kinds) -> dict[str, str]:
    return {name: kind for name, kind in kinds.items() if isinstance(kind, str)}


def astropy_table(kinds: Kinds, columns: Columns, legend: Legend = NO_LEGEND) -> Any:
    from astropy.table import Table

    arrays: Columns = {
        n: np.array(c, str if kinds[n] is str else float) for n, c in columns.items()
    }
    descriptions = {name: said for name, said in legend.descriptions.items() if name in kinds}
    return Table(arrays, units=units_of(kinds), descriptions=descriptions, meta=dict(legend.meta))


def check_table_destination(path: Path, kinds: Kinds) -> None:
    check_destination(path, TABLE_SUFFIXES)
    if path.suffix.lower() == ".fits" and len(kinds) > FITS_COLUMNS:
        raise UsageError(f"cannot write {path}: FITS holds {FITS_COLUMNS} columns; use .parquet")


def write_table(
    path: Path, kinds: Kinds, blocks: Blocks, mark: str = "", legend: Legend = NO_LEGEND
) -> None:
    """The file's bytes depend on the rows alone, however they are divided into blocks."""
    check_table_destination(path, kinds)
    with replacing(path, mark) as draft:
        if (suffix := path.suffix.lower()) == ".parquet":
            _write_parquet(draft, kinds, blocks(), legend)
        elif suffix == ".fits":
            _write_fits(draft, kinds, blocks, legend)
        else:
            with draft.open("w", newline="", encoding="utf-8", errors="backslashreplace") as stream:
                if suffix == ".csv":
                    _write_csv(stream, kinds, blocks())
                else:
                    write = _write_ecsv if suffix == ".ecsv" else _write_votable
                    write(stream, kinds, blocks(), legend)
        # A network disk may say only now that it is full, and the run's journal is deleted next.
        with draft.open("rb+") as written:
            os.fsync(written)


def print_table(kinds: Kinds, blocks: Iterable[Columns]) -> None:
    """Readable on a terminal, and CSV in a pipe."""
    if isinstance(sys.stdout, TextIOWrapper):  # Not so in a notebook.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    if not sys.stdout.isatty():
        _write_csv(sys.stdout, kinds, blocks)
        return
    from tqdm import tqdm

    for group in _groups(kinds, blocks, SCREEN_ROWS):
        # A run's progress bar may be on the same screen.
        tqdm.write(format_columns(group), nolock=True)


def _groups(kinds: Kinds, blocks: Iterable[Columns], most: int = 0) -> Iterator[Columns]:
    """The rows in groups of one size. An empty table has one, empty."""
    size = max(min(most or GROUP_ROWS, GROUP_CELLS // len(kinds)), 1)
    first, held, count, given = next(iter(kinds)), [], 0, False
    for block in blocks:
        start, rows = 0, len(block[first])
        while start < rows:
            stop = min(rows, start + size - count)
            held.append({name: column[start:stop] for name, column in block.items()})
            count, start = count + stop - start, stop
            if count == size:
                yield joined(kinds, held)
                held, count, given = [], 0, True
    if held or not given:
        yield joined(kinds, held)


def _write_csv(stream: TextIO, kinds: Kinds, blocks: Iterable[Columns]) -> None:
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(_csv_cells(np.array([*kinds], object)))
    for block in blocks:
        writer.writerows(zip(*map(_csv_cells, block.values()), strict=True))
        stream.flush()


def _csv_cells(column: NDArray[Any]) -> list[str]:
    cells = column.tolist()
    if column.dtype == object:
        return ["'" + cell if cell.startswith(FORMULA_STARTS) else cell for cell in cells]
    return [f"{cell:.8g}" if -100 < cell < 100 else _digits(cell, 8) for cell in cells]


def _write_parquet(path: Path, kinds: Kinds, blocks: Iterable[Columns], legend: Legend) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    said = {"unit": units_of(kinds), "description": legend.descriptions}
    fields = [
        pa.field(
            name,
            pa.string() if kind is str else pa.float64(),
            metadata={key: texts[name] for key, texts in said.items() if name in texts} or None,
        )
        for name, kind in kinds.items()
    ]
    schema = pa.schema(fields, dict(legend.meta) or None)
    with path.open("wb") as stream, pq.ParquetWriter(stream, schema) as writer:
        for group in _groups(kinds, blocks):
            writer.write_table(pa.table(_encodable(group, "utf-8"), schema))


def _write_ecsv(stream: TextIO, kinds: Kinds, blocks: Iterable[Columns], legend: Legend) -> None:
    def text_of(columns: Columns) -> str:
        table = astropy_table(kinds, _encodable(columns, "utf-8"), legend)
        table.write(text := io.StringIO(), format="ascii.ecsv")
        return text.getvalue()

    stream.write(header := text_of(joined(kinds, [])))
    for group in _groups(kinds, blocks):
        stream.write(text_of(group).removeprefix(header))


def _write_votable(stream: TextIO, kinds: Kinds, blocks: Iterable[Columns], legend: Legend) -> None:
    """astropy writes each group of rows as a whole file, from which the rows are taken."""
    from astropy.io.votable import from_table
    from astropy.io.votable.tree import Info

    # VOTable has no unit that is a bare number, as parts per million are.
    plain, ending = {name: float if kind == PPM else kind for name, kind in kinds.items()}, ""
    for group in _groups(kinds, blocks):
        document = from_table(astropy_table(plain, _for_xml(group), legend))
        table = document.get_first_table()
        table.description = ", ".join(f"{name} {value}" for name, value in legend.meta.items())
        table.infos.extend(Info(name=name, value=value) for name, value in legend.meta.items())
        # Later groups may have longer text.
        for column, kind in zip(table.fields, kinds.values(), strict=True):
            column.arraysize = "*" if kind is str else None
        document.to_xml(written := io.BytesIO())
        opening, tag, rest = written.getvalue().decode().partition("<TABLEDATA>")
        rows, closing, rest = rest.rpartition("</TABLEDATA>")
        stream.write(("" if ending else opening + tag) + rows.rstrip())
        ending = closing + rest
    stream.write(ending)


def _for_xml(columns: Columns) -> dict[str, Any]:
    return {
        name: list(map(screen_cell, column)) if column.dtype == object else column
        for name, column in columns.items()
    }


def _write_fits(path: Path, kinds: Kinds, blocks: Blocks, legend: Legend) -> None:
    """astropy can append no rows, and needs 3 kB of memory for each (benchmark `handwritten`)."""
    from astropy.io import fits
    from astropy.units import Unit

    widths, rows = {name: 1 for name, kind in kinds.items() if kind is str}, 0
    for block in blocks():
        texts = _encodable(block, "ascii")
        widths = {name: max([width, *map(len, texts[name])]) for name, width in widths.items()}
        rows += len(next(iter(block.values())))
    layout = np.dtype([(name, f"S{widths[name]}" if name in widths else ">f8") for name in kinds])
    header = fits.BinTableHDU(np.zeros(0, layout)).header
    header["NAXIS2"], units = rows, units_of(kinds)
    for number, name in enumerate(kinds, 1):
        if name in units:
            header[f"TUNIT{number}"] = Unit(units[name]).to_string("fits")
        if name in legend.descriptions:
            header[f"TCOMM{number}"] = _in_ascii(legend.descriptions)[name]
    if legend.descriptions:  # Other programs read TCOMM, but astropy its own comments.
        empty = astropy_table(kinds, joined(kinds, []), Legend(_in_ascii(legend.descriptions)))
        empty.write(written := io.BytesIO(), format="fits")
        for comment in fits.getheader(io.BytesIO(written.getvalue()), 1)["COMMENT"]:
            header.add_comment(comment)
    header.update({name.upper(): value for name, value in _in_ascii(legend.meta).items()})
    with path.open("wb") as stream:
        stream.write((fits.PrimaryHDU().header.tostring() + header.tostring()).encode())
        for block in blocks():
            stream.write(
                np.rec.fromarrays([*_encodable(block, "ascii").values()], layout).tobytes()
            )
        stream.write(bytes(-stream.tell() % FITS_BLOCK_BYTES))


def _in_ascii(texts: Mapping[str, str]) -> dict[str, str]:
    return {name: text.encode("unicode_escape").decode() for name, text in texts.items()}


def _encodable(columns: Columns, encoding: str) -> dict[str, Any]:
    def escaped(texts: list[str]) -> list[str]:
        if "".join(texts).isascii():
            return texts
        return [text.encode(encoding, "backslashreplace").decode() for text in texts]

    return {n: escaped(own.tolist()) if own.dtype == object else own for n, own in columns.items()}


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
    return "\n".join("  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows)


def screen_cell(cell: str | float) -> str:
    if isinstance(cell, str):
        return cell if cell.isprintable() else ascii(cell)[1:-1]
    return str(cell) if isinstance(cell, int) else _digits(cell, 5)


def _digits(number: float, count: int) -> str:
    """Large numbers keep their decimals, since they may be Julian dates."""
    if math.isnan(number):
        return ""
    return f"{number:.{count + len(str(int(number))) - 1 if 100 <= abs(number) < 1e8 else count}g}"
