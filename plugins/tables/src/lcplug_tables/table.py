"""The table that results come in."""

import html
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from lcplug_core.discovery import provided
from lcplug_tables import writers
from lcplug_tables.writers import NO_LEGEND, Columns, Kinds, Legend, joined

SHOWN_ROWS = 20


class Table:
    """Named columns of text or numbers. A missing value is an empty string or NaN.

    `table["label"]` is a column as an array, `table[0]` a row as a dict, a slice or mask a
    smaller table, and iterating gives the rows.
    `kinds` gives each column's type, `str` or `float`, or its unit. Other keys of a row become
    further columns of numbers. `legend` has any descriptions of the columns.
    """

    legend: Legend = NO_LEGEND

    def __init__(self, kinds: Kinds, rows: Iterable[Mapping[str, Any]]) -> None:
        cells: dict[str, list[Any]] = {name: [] for name in kinds}
        blanks = {name: "" if kind is str else math.nan for name, kind in kinds.items()}
        for count, row in enumerate(rows):
            for name in row if not row.keys() <= cells.keys() else ():
                if name not in cells:
                    cells[name], blanks[name] = [math.nan] * count, math.nan
            for name, column in cells.items():
                column.append(row.get(name, blanks[name]))
        self._columns: Columns = {
            name: np.array(column, object if kinds.get(name) is str else float)
            for name, column in cells.items()
        }
        self.kinds: Kinds = {name: kinds.get(name, float) for name in cells}

    @classmethod
    def joining(cls, kinds: Kinds, tables: Sequence[Table]) -> Table:
        """The rows of all the tables, with every column that any of them has."""
        kinds = dict(kinds)
        for table in tables:
            kinds |= table.kinds
        return cls.of(kinds, joined(kinds, [table._columns for table in tables]))

    @classmethod
    def of(cls, kinds: Kinds, columns: Columns, legend: Legend = NO_LEGEND) -> Table:
        table = cls({}, ())
        table.kinds, table._columns, table.legend = kinds, columns, legend
        return table

    @property
    def columns(self) -> list[str]:
        return list(self._columns)

    def __len__(self) -> int:
        return len(next(iter(self._columns.values())))

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str):
            return self._columns[key]
        if isinstance(key, int | np.integer):
            return {name: column.item(int(key)) for name, column in self._columns.items()}
        columns = {name: column[key] for name, column in self._columns.items()}
        return self.of(self.kinds, columns, self.legend)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return (self[row] for row in range(len(self)))

    def __repr__(self) -> str:
        shown = writers.format_columns(self[:SHOWN_ROWS].to_dict())
        return shown + (f"\n... {len(self):,} rows in all" if len(self) > SHOWN_ROWS else "")

    def _repr_html_(self) -> str:
        header, *rows = writers.shown_cells(self[:SHOWN_ROWS].to_dict()) or [()]
        lines = [
            "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells)
            for tag, cells in [("th", header), *(("td", row) for row in rows)]
        ]
        # The class keeps a notebook from reading dollar signs as mathematics.
        opening = '<table class="tex2jax_ignore mathjax_ignore">'
        return f"{opening}<tr>{'</tr><tr>'.join(lines)}</tr></table><p>{len(self):,} rows</p>"

    def plot(self, *arguments: Any, **options: Any) -> Any:
        """Draw the rows of `classify` with matplotlib, and return the axes."""
        return provided("views", "table_plot")(self, *arguments, **options)

    def to_dict(self) -> Columns:
        """The columns by name."""
        return dict(self._columns)

    def to_pandas(self) -> Any:
        """A `pandas.DataFrame`, with the columns' units in `attrs["units"]`."""
        import pandas as pd

        frame = pd.DataFrame(self._columns)
        frame.attrs["units"] = writers.units_of(self.kinds)
        return frame

    def to_astropy(self) -> Any:
        """An `astropy.table.Table`, whose columns have their units."""
        return writers.astropy_table(self.kinds, self._columns, self.legend)

    def write(self, path: str | PathLike[str]) -> None:
        """Save as `.csv`, `.parquet`, `.ecsv`, `.fits` or `.vot`, by the extension."""
        writers.write_table(Path(path), self.kinds, lambda: [self._columns], legend=self.legend)
