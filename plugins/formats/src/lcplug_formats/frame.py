"""`Frame`: a table of any container, whose columns are read on demand."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from lcplug_core import Array

Columns = dict[str, Array]

BATCH_POINTS = 250_000
# The key of a batch's extra column, which is 0 or else the number of a row's fault.
FAULT = "\0fault"
FAULTS = {1: "malformed", 2: "commented_out"}
# Until `nested.views` has chosen among records, this joins a record's name to a field's.
FIELD = "\0"


class Keywords(Protocol):
    """A file's header, by upper-case keyword."""

    def get(self, keyword: str, /) -> Any: ...


@dataclass(frozen=True)
class Frame:
    """`batches` gives the named columns some rows at a time, and may be called again.

    A cell that holds nothing is NaN, `None` or empty text. `unnamed` says that the names
    are ours, so they do not tell flux from magnitudes. `rows` is 0 where it is not known.
    `groups` are the rows at which reading can start. `part` is set if these are only some rows,
    which hold whole stars of a table that has many. `title` names one of a file's several tables,
    and `sample` has a few rows where a first batch would be dear.
    """

    names: tuple[str, ...]
    batches: Callable[[Sequence[str]], Iterable[Columns]]
    rows: int = 0
    units: Mapping[str, str | None] = field(default_factory=dict)
    keywords: Keywords = field(default_factory=dict[str, Any])
    unnamed: bool = False
    decimal_comma: bool = False
    groups: Sequence[int] = ()
    part: range | None = None
    title: str = ""
    sample: Sequence[Sequence[str]] = ()


def numbered(count: int) -> tuple[str, ...]:
    """The names of columns that have none."""
    return tuple(f"column {number}" for number in range(1, count + 1))


def taken(columns: Columns, rows: slice | Array) -> Columns:
    return {name: column[rows] for name, column in columns.items()}


def concatenated(batches: Sequence[Columns]) -> Columns:
    if len(batches) == 1:
        return batches[0]
    return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}
