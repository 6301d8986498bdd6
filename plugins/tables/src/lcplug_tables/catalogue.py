"""Reads a user's table that has a row for each star, and finds each curve's row in it."""

import csv
import logging
import math
import os
import posixpath
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from lcplug_core import (
    BLANKS,
    Array,
    LightCurve,
    Unread,
    UsageError,
    find_header,
    unknown_name,
)
from lcplug_core.inputs import stem
from lcplug_tables.writers import FORMULA_STARTS

TableSource = str | PathLike[str] | Mapping[str, str] | Iterable[Mapping[str, Any]]
HEADER_WITHIN_LINES = 100
# Joins the files of a stitched curve in its `source`.
SOURCE_SEPARATOR = "; "
MOST_PIECES = 8
ID_NAMES = ("epic", "epic id", "epic_id", "kic", "kic id", "kic_id", "tic", "tic id", "tic_id")
ABSENT_NOTE = "not in the catalogue"
ASTROPY_SUFFIXES = (".ecsv", ".fits", ".fit", ".vot", ".xml")
_TYPED = str.maketrans(",\N{MINUS SIGN}", ".-")


class Catalogue:
    """Rows from a file, a data frame, an astropy table or a list of mappings.

    Rows hold text, under names in lower case, which `spelling` has as they were written. `keys`
    are the columns of which one must be there to say whose a row is, and `places` say where each
    came from, for messages. A row that leaves a `needed` column empty is never found.
    """

    def __init__(
        self,
        source: TableSource,
        needed: Collection[str] = (),
        keys: Collection[str] = ("id", "file"),
    ) -> None:
        self.name = str(source) if isinstance(source, str | PathLike) else "the table"
        written = _rows(source, needed, keys)
        self.spelling = {name.lower(): name for _, row in written[:1] for name in row}
        found = [(place, {k.lower(): v for k, v in row.items()}) for place, row in written]
        # A catalogue's id column often goes by the catalogue's name.
        if found and "id" in keys and "id" not in found[0][1]:
            for name in [name for name in ID_NAMES if name in found[0][1]][:1]:
                found = [(place, {"id": row.get(name, "")} | row) for place, row in found]
        self.places, self.rows = [place for place, _ in found], [row for _, row in found]
        self.columns = list(self.rows[0]) if found else []
        if not _is_header(self.columns, needed, keys):
            wanted = [f"a '{name}' column" for name in needed]
            wanted += ["an '" + "' or '".join(keys) + "' column"] if keys else []
            raise UsageError(f"{self.name} needs rows with {' and '.join(wanted)}")
        self._by_key: dict[tuple[str, str], list[int]] = {}
        for number, row in enumerate(self.rows):
            key = (_path_end(row.get("file", "")), star_key(row.get("id", "")))
            if any(key) and all(row.get(name) for name in needed):
                self._by_key.setdefault(key, []).append(number)

    def texts(self, column: str) -> list[str]:
        if column.lower() not in self.columns:
            raise UsageError(f"{self.name}: {unknown_name('column', column, self.columns)}")
        return [row.get(column.lower(), "") for row in self.rows]

    def numbers(self, column: str) -> Array:
        """A column as numbers, with NaN for the cells left blank."""
        cells = zip(self.places, self.texts(column), strict=True)
        return np.array([as_number(text, f"{place}: {column}") for place, text in cells])

    def attach(self, curves: Sequence[LightCurve | Unread]) -> list[LightCurve | Unread]:
        """The curves with their rows as `catalogue`; empty cells if one has none."""
        attached = [self._with_row(c) if isinstance(c, LightCurve) else c for c in curves]
        read = [curve for curve in attached if isinstance(curve, LightCurve)]
        if len(read) > 1 and all(ABSENT_NOTE in curve.notes for curve in read):
            logging.getLogger("lcplug").warning("%s", self.unmatched(read[0].id))
        return attached

    def unmatched(self, star_id: str) -> str:
        own = self.rows[0].get("id") or self.rows[0].get("file")
        return f"ids such as '{star_id}' are not in {self.name}, whose ids are such as '{own}'"

    def _with_row(self, curve: LightCurve) -> LightCurve:
        rows = [self.rows[number] for number in self.find(curve.id, curve.source)]
        if any(row | {"file": ""} != rows[0] | {"file": ""} for row in rows):
            raise UsageError(f"{self.name} has rows for {curve.id} that differ")
        row = dict.fromkeys(self.columns, "") | (rows[0] if rows else {})
        notes = curve.notes if rows else (*curve.notes, ABSENT_NOTE)
        return replace(curve, catalogue=row, notes=notes)

    def repeats(self) -> list[list[int]]:
        """The numbers of the rows, gathered by whose they are."""
        return list(self._by_key.values())

    def find(self, star_id: str, source: str) -> list[int]:
        """The numbers of the rows for a curve's files, of which a stitched curve has several."""
        found = [number for file in files_in(source) for number in self._best(star_id, file)]
        if not found and SOURCE_SEPARATOR in source:
            # Labels from release 0.1 have a row for each piece of a name that holds the separator.
            pieces = (self._best(star_id, piece) for piece in source.split(SOURCE_SEPARATOR))
            found = [number for own in pieces for number in own if self.rows[number].get("id")]
        return list(dict.fromkeys(found))

    def _best(self, star_id: str, file: str) -> list[int]:
        """The longest end of the path wins, and with the id before without."""
        parts = Path(os.path.abspath(file)).parts if file else ()
        ends = [Path(*parts[start:]).as_posix() for start in range(len(parts))]
        # Catalogues often leave the `KIC` out of `KIC 123`.
        ids = [key := star_key(star_id), *re.findall(r"^[A-Za-z]+_(\d+)$", key)]
        keys = [(end, name) for end in ends for name in (*ids, "")]
        keys += [("", name) for name in (*ids, star_key(stem(file)))]
        return next((self._by_key[key] for key in keys if key in self._by_key), [])


def files_in(source: str) -> list[str]:
    """The files of a curve. A name may hold the separator too, so the disk decides."""
    pieces, files = source.split(SOURCE_SEPARATOR), []
    while pieces:
        names = accumulate(pieces[:MOST_PIECES], lambda *two: SOURCE_SEPARATOR.join(two))
        whole = (n for n, name in enumerate(names, 1) if len(pieces) > 1 and os.path.isfile(name))
        count = next(whole, 1)
        files.append(SOURCE_SEPARATOR.join(pieces[:count]))
        del pieces[:count]
    return files


def as_number(text: str, what: str) -> float:
    """A cell as a number; NaN if it is blank."""
    try:
        return math.nan if text.lower() in BLANKS else float(text.translate(_TYPED))
    except ValueError:
        raise UsageError(f"{what} must be a number, not '{text}'") from None


def _path_end(file: str) -> str:
    """A path without any leading `..`, which depends on where it was written from."""
    return re.sub(r"^(\.\./)+", "", posixpath.normpath(file.replace("\\", "/"))) if file else ""


def star_key(star_id: str) -> str:
    """One spelling for `KIC 1026032`, `kic_001026032` and the like, or for `1026032.0`.

    A number of under five digits is taken for a name, so `007` is not `7`.
    """
    if numbered := re.fullmatch(r"([A-Za-z]{2,})[ _]*(\d+)", star_id):
        star_id = f"{numbered[1].upper()} {numbered[2]}"
    return re.sub(r"(^|_)0*([1-9]\d{4,14})(\.0)?$", r"\1\2", "_".join(star_id.split()))


def _is_header(names: Collection[str], needed: Collection[str], keys: Collection[str]) -> bool:
    keys = [*keys, *ID_NAMES] if "id" in keys else keys
    return set(needed) <= set(names) and (not keys or not set(keys).isdisjoint(names))


def _rows(
    source: Any, needed: Collection[str], keys: Collection[str]
) -> list[tuple[str, dict[str, str]]]:
    if isinstance(source, str | PathLike):
        path = Path(source).expanduser()
        if path.suffix.lower() == ".parquet":
            import pyarrow.parquet as pq

            source = pq.read_table(path).to_pylist()
        elif path.suffix.lower() in ASTROPY_SUFFIXES:
            from astropy.table import Table

            source = Table.read(path)
        else:
            return _csv_rows(path, needed, keys)
    if hasattr(source, "colnames"):
        columns = [_in_degrees(source[name]) for name in source.colnames]
        source = [
            dict(zip(source.colnames, row, strict=True)) for row in zip(*columns, strict=True)
        ]
    elif isinstance(source, Mapping) or getattr(source, "ndim", 0) == 1:
        source = [{"id": star_id, "label": label} for star_id, label in source.items()]
    elif hasattr(source, "iloc"):
        source = source.to_dict("records")
    return [
        (f"row {number}", {str(k): _cell(v) for k, v in dict(row).items()})
        for number, row in enumerate(source, 1)
    ]


def _in_degrees(column: Any) -> Any:
    """An astropy column without its unit, since cells are plain numbers."""
    unit = getattr(column, "unit", None)
    if unit is None or column.dtype.kind not in "if":
        return column
    return column.value * unit.to("deg") if unit.is_equivalent("deg") else column.value


def _cell(value: Any) -> str:
    text = str(value).strip().rstrip("\0")
    if not isinstance(value, str) and text.lower() in BLANKS:
        return ""
    # Our own CSV output puts an apostrophe before what a spreadsheet would run.
    return text[1:] if text.startswith("'") and text[1:].startswith(FORMULA_STARTS) else text


def _csv_rows(
    path: Path, needed: Collection[str], keys: Collection[str]
) -> list[tuple[str, dict[str, str]]]:
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines(keepends=True)
    except UnicodeDecodeError as error:
        raise UsageError(f"{path} is not UTF-8 text; save it as CSV UTF-8") from error
    found = find_header(lines[:HEADER_WITHIN_LINES], lambda names: _is_header(names, needed, keys))
    if found is None:
        return []
    start, separator, names = found
    header = [name.strip().lower() for name in names]
    if repeated := [name for name in header if name and header.count(name) > 1]:
        raise UsageError(f"{path}:{start + 1}: two columns are called '{repeated[0]}'")
    spelt = dict.fromkeys(name.strip() for name in names)
    body = csv.reader(lines[start + 1 :], delimiter=separator, skipinitialspace=True)
    rows: list[tuple[str, dict[str, str]]] = []
    for record in body:
        place, cells = f"{path}:{start + 1 + body.line_num}", list(map(_cell, record))
        if not any(cells) or record[0].startswith("#") or record == names:
            continue
        # VizieR rules off its header, below a row of units.
        if len(rows) < 2 and all(re.fullmatch(r"--+", cell) for cell in cells):
            rows.clear()
            continue
        if any(cells[len(header) :]):
            raise UsageError(f"{place}: more cells than the header has columns")
        row = dict(zip(header, cells + [""] * len(header), strict=False))
        if any("\n" in row.get(name, "") for name in ("id", "file", "label")):
            raise UsageError(f"{place}: a cell runs over several lines; is a quote left open?")
        rows.append((place, dict(zip(spelt, row.values(), strict=True))))
    return rows
