"""Classifies the stars of a Dask frame or an LSDB catalogue, partition by partition."""

from collections.abc import Mapping
from os import PathLike
from typing import Any, Unpack

import dask
import dask.dataframe as dd
import pandas as pd

from lcplug_core import RESULT_COLUMNS, Model, Reading, UsageError, map_curves, router, unknown_name
from lcplug_running import inspect
from lcplug_tables import Table


def classify_partitions(
    frame: Any,
    model: Model | str | PathLike[str] | None = None,
    *,
    priors: Mapping[str, float] | None = None,
    **reading: Unpack[Reading],
) -> Any:
    """A lazy Dask frame with the rows of `classify`.

    `id_column` must be given, and may name the index. A star's rows are first brought into one
    partition, unless the frame is sorted by that index or holds a list of points in each row.
    """
    if not (id_column := reading.get("id_column")):
        raise UsageError("give id_column, so that no star is split between partitions")
    for name in reading.keys() & {"jobs", "scheduler", "timeout", "stitch", "star"}:
        raise UsageError(f"'{name}' does not apply: Dask decides where each partition is computed")
    frame = frame.to_dask_dataframe() if hasattr(frame, "to_dask_dataframe") else frame
    if not isinstance(frame, dd.DataFrame):
        raise UsageError(f"a {type(frame).__name__} is no Dask frame; give it to lcplug.classify")
    # The frame's empty sample shows which columns will be read, and any wrong option.
    [layout] = inspect(frame._meta, **reading | {"catalogue": None})
    if layout["status"] == "error":
        raise UsageError(layout["note"])
    # A time that is no column is a field of a nested one.
    is_nested = "list" in str(frame.dtypes.get(layout["time_column"], "list"))
    is_nested &= layout["time_column"] != frame.index.name
    is_index = frame.index.name == id_column and id_column not in frame.columns
    if not is_nested and not (is_index and frame.known_divisions):
        if not is_index and id_column not in frame.columns:
            raise UsageError(unknown_name("column", id_column, map(str, frame.columns)))
        # A shuffle keeps the index, which may hold the times.
        frame = (frame.reset_index() if is_index else frame).shuffle(id_column)
    if isinstance(priors, str):
        raise UsageError("a lazy frame cannot estimate its mix: give the priors as a dict")
    job = router(model, priors, **reading)
    classes = {f"p_{label}": float for opened in job.models() for label in opened.classes}
    kinds = RESULT_COLUMNS | classes
    # As a task of its own, the model is not copied into the task of every partition.
    work = dask.delayed(_Partitions(job, kinds, reading), traverse=False)
    return frame.map_partitions(_classified, work, meta=_frame(Table(kinds, []), kinds))


class _Partitions:
    def __init__(self, job: Any, kinds: Mapping[str, Any], reading: Reading) -> None:
        self.job, self.kinds, self.reading = job, kinds, reading


def _classified(partition: Any, work: _Partitions) -> Any:
    rows = map_curves(partition, work.job, **work.reading | {"jobs": 1})
    return _frame(Table(work.kinds, rows if len(partition) else []), work.kinds)


def _frame(table: Table, kinds: Mapping[str, Any]) -> Any:
    """Dask must know the columns beforehand, so any that a classifier adds are left out."""
    types = {name: "string" if kind is str else float for name, kind in kinds.items()}
    return pd.DataFrame({name: table[name] for name in kinds}).astype(types)
