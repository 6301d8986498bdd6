"""Parquet files and Arrow tables, with a row for each point or lists for each star."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np

from lcplug_core import Array, UnreadableError
from lcplug_formats.frame import BATCH_POINTS, FIELD, Columns, Frame

DAMAGED = "the Parquet file is cut off or damaged"
# A part reads on into the next row group, to the end of its last star, and should stop soon.
PART_POINTS = 50_000


def parquet_frame(path: Path, resources: ExitStack, part: range | None = None) -> Frame:
    import pyarrow as pa
    import pyarrow.parquet as pq

    stream = resources.enter_context(pa.OSFile(str(path)))
    try:
        # Without a buffer, a row group is read whole, however large it is.
        file = pq.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
    except (OSError, pa.ArrowException) as error:
        raise UnreadableError(f"{DAMAGED}: {error}") from error
    schema, layout = file.schema_arrow, file.metadata
    places = _places(schema)
    points = 1
    if layout.num_row_groups:
        group = layout.row_group(0)
        points = max(group.column(number).num_values for number in range(group.num_columns))
        points = max(points // max(group.num_rows, 1), 1)
    sizes = (layout.row_group(number).num_rows for number in range(layout.num_row_groups))
    *groups, _ = accumulate(sizes, initial=0)
    rows = part or range(layout.num_rows)
    at_once = max((PART_POINTS if part else BATCH_POINTS) // points, 1)

    def within_rows(columns: list[str]) -> Iterator[Any]:
        chosen = range(bisect_right(groups, rows.start) - 1, bisect_left(groups, rows.stop))
        start = groups[chosen.start]
        for batch in file.iter_batches(at_once, chosen, columns, use_threads=False):
            if start + len(batch) > rows.start:
                yield batch[max(rows.start - start, 0) : rows.stop - start]
            if (start := start + len(batch)) >= rows.stop:
                return

    def batches(names: Sequence[str]) -> Iterator[Columns]:
        outer = list(dict.fromkeys(places[name][0] for name in names))
        try:
            for batch in within_rows(outer) if rows else [schema.empty_table()]:
                yield {name: _column(batch, *places[name]) for name in names}
        except (OSError, pa.ArrowException) as error:
            raise UnreadableError(f"{DAMAGED}: {error}") from error

    return Frame(tuple(places), batches, len(rows), _units(schema), groups=groups, part=part)


def arrow_columns(source: Any) -> Columns:
    import pyarrow as pa

    table = pa.table(source)
    return {name: _column(table, *place) for name, place in _places(table.schema).items()}


def _places(schema: Any) -> dict[str, tuple[str, str]]:
    """Each name's column, and its field there if the column holds records."""
    places = {}
    for column in schema:
        records = getattr(column.type, "value_type", column.type)
        if not hasattr(records, "get_field_index") or hasattr(column.type, "key_type"):
            places[column.name] = (column.name, "")
            continue
        for field in records:
            places[f"{column.name}{FIELD}{field.name}"] = column.name, field.name
    return places


def _units(schema: Any) -> dict[str, str | None]:
    if described := (schema.metadata or {}).get(b"table_meta_yaml"):
        from astropy.table.meta import get_header_from_yaml

        columns = get_header_from_yaml(described.decode().splitlines())["datatype"]
        return {column["name"]: column.get("unit") for column in columns}
    return {column.name: (column.metadata or {}).get(b"unit", b"").decode() for column in schema}


def _column(batch: Any, name: str, field: str) -> Array:
    import pyarrow as pa

    column = batch.column(name)
    return _array(column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column, field)


def _array(column: Any, field: str) -> Array:
    import pyarrow as pa

    if pa.types.is_map(column.type):
        return np.full(len(column), None)
    if hasattr(column, "value_lengths"):
        lengths = _numbers(column.value_lengths(), 0)
        entries = np.split(_array(column.flatten(), field), np.cumsum(lengths)[:-1])
        return np.fromiter(entries, object, len(lengths))
    if field:
        return _array(column.flatten()[column.type.get_field_index(field)], "")
    if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
        column = column.dictionary_encode()
    if pa.types.is_dictionary(column.type):
        # Each distinct word becomes one Python object, however many rows have it.
        words = np.array([*column.dictionary.to_pylist(), None], object)
        return words[_numbers(column.indices.cast("int64"), -1)]
    if pa.types.is_integer(column.type) and column.null_count:
        # As floats, long ids would lose their last digits.
        return np.array(column.to_pylist(), object)
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return _numbers(column, np.nan)
    return column.to_numpy(zero_copy_only=False)


def _numbers(column: Any, blank: float) -> Array:
    """Arrow's `to_numpy` imports pandas, if it is there, which takes longer than a small run."""
    return np.from_dlpack(column.fill_null(blank) if column.null_count else column)
