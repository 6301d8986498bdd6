"""Lets other values of the features be tried on a classifier."""

from collections.abc import Sequence
from typing import Any

from lcplug_core import Array, Batch


class FixedFeatures(Batch):
    """A batch whose features come from a table, so that other values can be tried."""

    def __init__(self, batch: Batch, names: Sequence[str], table: Array) -> None:
        super().__init__(batch.pipeline, batch.segments, batch.stars)
        self.asked, self.table = batch.asked, table
        self.column_of = {name: column for column, name in enumerate(names)}

    def take(self, rows: Any) -> Batch:
        return FixedFeatures(super().take(rows), list(self.column_of), self.table[rows])

    def features(self, names: Sequence[str] | None = None) -> Array:
        names = self.pipeline.feature_names if names is None else names
        self.asked.update(names)
        return self.table[:, [self.column_of[name] for name in names]]
