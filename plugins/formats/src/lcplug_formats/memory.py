"""Arrays and tables in memory. They are known by their attributes, so nothing is imported."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from lcplug_core import Array, UnreadableError
from lcplug_formats.frame import FIELD, Columns, Frame, numbered
from lcplug_formats.parquet import arrow_columns

DAY_FORMATS = ("jd", "mjd", "bkjd", "btjd")


def is_table(source: object) -> bool:
    marks = ("colnames", "iloc", "__arrow_c_stream__")
    return isinstance(source, tuple | Mapping | np.ndarray) or any(
        hasattr(source, m) for m in marks
    )


def frame_of(source: Any) -> Frame:
    given = [field for name, column in _columns(source) for field in _fields(name, column)]
    names = tuple(name for name, _ in given)
    columns = dict(given)
    lengths = {name: np.shape(c)[:1] if not isinstance(c, list) else (len(c),) for name, c in given}
    if len(set(lengths.values())) != 1 or () in lengths.values():
        sizes = ", ".join(f"{name}: {size[0] if size else 1}" for name, size in lengths.items())
        raise UnreadableError(f"the columns must be arrays of one length, not ({sizes})")

    def batches(wanted: Sequence[str]) -> list[Columns]:
        return [{name: plain(columns[name]) for name in wanted}]

    meta = source.meta if hasattr(source, "colnames") else getattr(source, "attrs", {})
    keywords = {str(keyword).upper(): entry for keyword, entry in meta.items()}
    if any(kind.__module__.startswith("lightkurve.") for kind in type(source).__mro__):
        keywords["LIGHTKURVE"] = True
    units = {name: _unit(column) for name, column in given}
    unnamed = isinstance(source, tuple) or names == numbered(len(names))
    return Frame(names, batches, len(given[0][1]), units, keywords, unnamed)


def plain(column: Any) -> Array:
    """A bare array, with NaN or `None` in its empty cells."""
    if type(column) is np.ndarray:
        return column
    if hasattr(column, "jd1"):
        return plain(column.value if column.format in DAY_FORMATS else column.jd)
    if hasattr(column, "iloc"):
        if isinstance(column.dtype, np.dtype) and column.dtype != object:
            return column.to_numpy()
        return column.to_numpy(object, na_value=None)
    if isinstance(column, list) and any(hasattr(cell, "__len__") for cell in column[:1]):
        return np.fromiter(column, object)
    cells = np.asarray(getattr(column, "unmasked", column))
    mask = getattr(column, "mask", False)
    if not np.any(mask):
        return cells
    return np.where(mask, np.nan, cells if cells.dtype.kind == "f" else cells.astype(object))


def fields_of(records: Iterable[Any]) -> dict[str, list[Any]]:
    """A list for each key that any of the records has."""
    records = [record if isinstance(record, Mapping) else {} for record in records]
    names = dict.fromkeys(name for record in records for name in record)
    return {str(name): [record.get(name) for record in records] for name in names}


def _fields(name: str, column: Any) -> list[tuple[str, Any]]:
    """A column of records, or of lists of them, as a column for each field."""
    if not isinstance(column, list) and getattr(column, "dtype", None) != np.dtype(object):
        return [(name, column)]
    filled = (
        cell for cell in column if isinstance(cell, Mapping | list | np.ndarray) and len(cell)
    )
    first = next(filled, None) if _starts_nested(column) else None
    if isinstance(first, Mapping):
        fields = fields_of(column)
    elif first is not None and isinstance(first[0], Mapping):
        rows = [fields_of(cell if isinstance(cell, list | np.ndarray) else []) for cell in column]
        sizes = [len(next(iter(row.values()), ())) for row in rows]
        fields = {
            field: [
                np.fromiter(cells or [None] * size, object)
                for cells, size in zip(lists, sizes, strict=True)
            ]
            for field, lists in fields_of(rows).items()
        }
    else:
        return [(name, column)]
    return [(f"{name}{FIELD}{field}", np.fromiter(c, object)) for field, c in fields.items()]


def _starts_nested(column: Any) -> bool:
    return isinstance(
        next((cell for cell in column if cell is not None), 0), Mapping | list | np.ndarray
    )


def _unit(column: Any) -> str:
    return "d" if hasattr(column, "jd1") else str(getattr(column, "unit", None) or "")


def _columns(source: Any) -> list[tuple[str, Any]]:
    if hasattr(source, "colnames"):
        return [(name, source[name]) for name in source.colnames]
    if hasattr(source, "iloc"):
        return _pandas_columns(source)
    if isinstance(source, Mapping):
        return [(str(name), column) for name, column in source.items()]
    if isinstance(source, tuple):
        if hasattr(source, "_fields"):
            return list(zip(source._fields, source, strict=True))
        if len(source) not in (2, 3):
            raise UnreadableError("a tuple must be (time, value) or (time, value, error)")
        named = zip(("time", "value", "error"), source, strict=False)
        return [(name, column) for name, column in named if column is not None]
    if not isinstance(source, np.ndarray):
        return list(arrow_columns(source).items())
    if source.dtype.names:
        return [(name, source[name]) for name in source.dtype.names]
    if source.ndim != 2 or min(source.shape) < 2:
        raise UnreadableError(f"an array of shape {source.shape} is not times beside values")
    columns = source.T if source.shape[0] >= source.shape[1] else source
    return list(zip(numbered(len(columns)), columns, strict=True))


def _holds_records(dtype: Any) -> bool:
    return "struct<" in str(getattr(dtype, "pyarrow_dtype", ""))


def _pandas_columns(table: Any) -> list[tuple[str, Any]]:
    index = table.index
    if table.ndim == 1:
        return [(index.name or "time", index.to_series()), (str(table.name or "value"), table)]
    names = list(map(str, table.columns))
    if names == list(map(str, range(len(names)))):
        names = list(numbered(len(names)))
    columns = [(name, table.iloc[:, number]) for number, name in enumerate(names)]
    # Lists of records, as LSDB's nested columns are, become a column for each field.
    if nested := {name: column.array for name, column in columns if _holds_records(column.dtype)}:
        columns = [(name, column) for name, column in columns if name not in nested]
        columns += arrow_columns(nested).items()
    for number, name in enumerate(index.names):
        level = index.get_level_values(number)
        name = name or ("timestamp" if level.dtype.kind == "M" else "")
        if name and name not in names:
            columns.append((str(name), level.to_series()))
    return columns
