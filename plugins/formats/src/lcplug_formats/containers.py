"""Workbooks, JSON, and NumPy's and HDF5's arrays, each through its library."""

import csv
import json
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from lcplug_core import UnreadableError
from lcplug_formats.cells import word
from lcplug_formats.frame import BATCH_POINTS, Columns, Frame
from lcplug_formats.masks import settled
from lcplug_formats.memory import fields_of, frame_of, plain
from lcplug_formats.names import time_columns
from lcplug_formats.text import open_text, text_frame

MAX_UNPACKED_BYTES = 2_000_000_000
# It is read whole, into about ten times its size.
MAX_JSON_BYTES = 500_000_000


@contextmanager
def _parsing(what: str, *faults: type[Exception]) -> Iterator[None]:
    faults += (ValueError, EOFError, RecursionError, zipfile.BadZipFile, zlib.error)
    try:
        yield
    except faults as error:
        raise UnreadableError(f"the {what} is cut off or damaged: {error}") from error


def zip_frames(path: Path, expected: Sequence[str], resources: ExitStack) -> Iterator[Frame]:
    with _parsing("workbook or zip file"), zipfile.ZipFile(path) as archive:
        members = archive.infolist()
    if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
        raise UnreadableError(f"it is over the limit of {MAX_UNPACKED_BYTES:,} bytes unpacked")
    names = [member.filename for member in members]
    if names and all(name.endswith(".npy") for name in names):
        return numpy_frames(path)
    if not any(name.startswith("xl/") or name == "content.xml" for name in names):
        raise UnreadableError("it is a zip archive; unpack it first")
    return workbook_frames(path, expected, resources)


def workbook_frames(path: Path, expected: Sequence[str], resources: ExitStack) -> Iterator[Frame]:
    """Each sheet goes the way of text, since people put the same titles and units above both."""
    import python_calamine as calamine

    folder, refusals = Path(resources.enter_context(TemporaryDirectory())), []
    with _parsing("workbook", calamine.CalamineError), open(path, "rb") as stream:
        book = calamine.CalamineWorkbook.from_filelike(stream)
        for number, title in enumerate(book.sheet_names):
            if not (sheet := book.get_sheet_by_name(title, load_merged_cells=False)).height:
                continue
            with open(text := folder / str(number), "w", encoding="utf-8", newline="") as file:
                csv.writer(file, delimiter="\t").writerows(
                    [_as_shown(cell) for cell in row] for row in sheet.iter_rows()
                )
            try:
                yield replace(text_frame(text, expected), title=title)
            except UnreadableError as refusal:
                refusals.append(refusal)
        if len(refusals) == len(list(folder.iterdir())) and refusals:
            raise refusals[0]


def _as_shown(cell: Any) -> Any:
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell


def json_frames(path: Path) -> Iterator[Frame]:
    if path.stat().st_size > MAX_JSON_BYTES:
        raise UnreadableError(f"it is over the limit of {MAX_JSON_BYTES:,} bytes of JSON")
    with _parsing("JSON"), open_text(path) as stream:
        text = stream.read()
        try:
            document = json.loads(text)
        except json.JSONDecodeError as error:
            if error.msg != "Extra data":
                raise
            document = [json.loads(line) for line in text.split("\n") if line.strip()]
    return _tables_in(document, "", {})


def _tables_in(node: Any, title: str, keywords: Mapping[str, Any]) -> Iterator[Frame]:
    """JSON holds a table as records, rows or columns, and may hold several under names."""
    table: Any = None
    if isinstance(node, list) and node and isinstance(node[0], dict):
        table = fields_of(node)
    elif isinstance(node, list) and node and all(isinstance(row, list) for row in node):
        with _parsing("JSON"):
            table = np.array(node, object)
    if not isinstance(node, dict):
        if table is not None:
            yield _frame(table, title, keywords)
        return
    parts = {name: part for name, part in node.items() if isinstance(part, list | dict)}
    keywords = {**keywords, **{name: node[name] for name in node.keys() - parts.keys()}}
    if isinstance(node.get("columns"), list) and isinstance(node.get("data"), list):
        names = [c.get("name") if isinstance(c, dict) else c for c in node["columns"]]
        table = fields_of([dict(zip(names, row, strict=False)) for row in node["data"]])
    elif time_columns(list(parts)):
        # pandas writes each column as a mapping from its index.
        listed = {n: [*p.values()] if isinstance(p, dict) else p for n, p in parts.items()}
        table = _of_one_length(listed)
    elif {"candidate", "diaSource"} & parts.keys():
        table = fields_of([node])
    elif parts and all(_is_point(part) for part in parts.values()):
        table = fields_of(list(parts.values()))
    if table is not None:
        yield _frame(table, title, keywords)
        return
    for name, part in parts.items():
        yield from _tables_in(part, f"{title}/{name}".lstrip("/"), keywords)


def _is_point(part: Any) -> bool:
    times = time_columns(list(part)) if isinstance(part, dict) else []
    return bool(times) and not isinstance(part[times[0]], list | dict)


def _of_one_length(columns: Mapping[str, Any]) -> dict[str, Any]:
    """The arrays that are as long as the times, or else as most are."""
    times = [len(columns[name]) for name in time_columns(list(columns))]
    length = times[0] if times else Counter(map(len, columns.values())).most_common(1)[0][0]
    kept = {name: column for name, column in columns.items() if len(column) == length}
    return kept if len(kept) > 1 else dict(columns)


def _frame(table: Any, title: str, keywords: Mapping[str, Any]) -> Frame:
    upper = {str(keyword).upper(): entry for keyword, entry in keywords.items()}
    return replace(frame_of(table), title=title, keywords=upper)


def numpy_frames(path: Path) -> Iterator[Frame]:
    try:
        with _parsing("NumPy file"), open(path, "rb") as stream:
            stored = np.load(stream, allow_pickle=False)
            arrays = {"": stored} if isinstance(stored, np.ndarray) else dict(stored)
    except UnreadableError as error:
        if "pickle" in str(error):
            raise UnreadableError("it holds Python objects, which could run code") from error
        raise
    return _among_arrays(arrays, "", {})


def _among_arrays(
    arrays: Mapping[str, Any], title: str, keywords: Mapping[str, Any]
) -> Iterator[Frame]:
    """Arrays are the columns of one table, or else each a table."""
    arrays = settled(arrays)
    keywords = {**keywords, **{name: a[()] for name, a in arrays.items() if not a.ndim}}
    columns = {name: a for name, a in arrays.items() if a.ndim and not a.dtype.names}
    if times := time_columns(list(columns)):
        time = columns[times[0]]
        for other in columns.values():
            # Many stars may share one array of times.
            if time.ndim == 1 and other.ndim == 2 and other.shape[1] == len(time) != len(other):
                columns[times[0]] = np.broadcast_to(time, other.shape)
        frame = _frame({n: a[()] for n, a in _of_one_length(columns).items()}, title, keywords)
        yield replace(frame, units=_units_of(arrays))
        return
    if len(lines := {name: a[()] for name, a in columns.items() if a.ndim == 1}) > 1:
        is_unnamed = list(lines) == [f"arr_{number}" for number in range(len(lines))]
        yield _frame(
            tuple(lines.values()) if is_unnamed else _of_one_length(lines), title, keywords
        )
    for name, array in arrays.items():
        own = dict(keywords) | dict(getattr(array, "attrs", {}))
        if array.ndim == 1 and array.dtype.names:
            frame = _frame(array[:1], f"{title}/{name}".strip("/"), own)
            yield replace(frame, batches=_Records(array), rows=len(array))
        elif array.ndim == 2 and min(array.shape) > 1:
            yield _frame(array[()], f"{title}/{name}".strip("/"), own)


def _units_of(arrays: Mapping[str, Any]) -> dict[str, str]:
    """HDF5 keeps each array's unit as an attribute."""
    stated = {name: getattr(array, "attrs", {}) for name, array in arrays.items()}
    return {name: word(own.get("units", own.get("unit"))) for name, own in stated.items()}


class _Records:
    """Reads an array of records some rows at a time."""

    def __init__(self, array: Any) -> None:
        self._array = array

    def __call__(self, names: Sequence[str]) -> Iterator[Columns]:
        for start in range(0, len(self._array) or 1, BATCH_POINTS):
            rows = self._array[start : start + BATCH_POINTS]
            batch = {name: rows[name] for name in names}
            # astropy keeps a column's mask beside it.
            for name in (name for name in names if f"{name}.mask" in rows.dtype.names):
                batch[name] = plain(np.ma.array(rows[name], mask=rows[f"{name}.mask"]))
            yield batch


def hdf5_frames(path: Path, resources: ExitStack) -> Iterator[Frame]:
    import h5py

    with _parsing("HDF5 file", OSError):
        file = resources.enter_context(h5py.File(path, "r", locking=False))
        groups = [file]
        file.visititems(lambda _, node: groups.append(node) if hasattr(node, "keys") else None)
        for group in groups:
            # A link may lead to another file.
            own = [
                name for name in group if isinstance(group.get(name, getlink=True), h5py.HardLink)
            ]
            arrays = {name: group[name] for name in own if isinstance(group[name], h5py.Dataset)}
            if any(array.external or array.is_virtual for array in arrays.values()):
                raise UnreadableError("the HDF5 file only links to its data")
            if sum(a.nbytes for a in arrays.values() if not a.dtype.names) > MAX_UNPACKED_BYTES:
                raise UnreadableError(
                    f"it has arrays over the limit of {MAX_UNPACKED_BYTES:,} bytes"
                )
            if "pandas_type" in group.attrs:
                arrays = _pandas_columns(arrays)
            arrays = {name: a for name, a in arrays.items() if "__table_column_meta__" not in name}
            yield from _among_arrays(arrays, group.name.strip("/"), {**file.attrs, **group.attrs})


def _pandas_columns(arrays: Mapping[str, Any]) -> dict[str, Any]:
    """pandas stores blocks of columns, and pickles those of text."""
    blocks = [name.removesuffix("_items") for name in arrays if name.endswith("_items")]
    if not blocks or any(arrays[f"{block}_values"].ndim != 2 for block in blocks):
        raise UnreadableError("pandas pickled its names or text, which could run code; use Parquet")
    return {
        name.decode(): column
        for block in blocks
        for name, column in zip(
            arrays[f"{block}_items"], arrays[f"{block}_values"][()].T, strict=True
        )
    }
