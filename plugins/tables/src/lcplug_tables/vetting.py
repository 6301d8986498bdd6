"""What a user decided about stars, as a report exports it."""

import math
from typing import NamedTuple

from lcplug_core import UsageError
from lcplug_tables.catalogue import Catalogue, TableSource, as_number


class Decision(NamedTuple):
    """`label` is empty for a rejected star, and `None` for one that has only a period."""

    label: str | None
    period_days: float


class Vetting:
    """A table with `label`, and `id` or `file`. It may have `decision` and `period_days`."""

    def __init__(self, source: TableSource) -> None:
        self.table = table = Catalogue(source)
        self.decisions: list[Decision] = []
        for place, row, label in zip(table.places, table.rows, table.texts("label"), strict=True):
            period = as_number(row.get("period_days", ""), f"{place}: period_days")
            if period <= 0 or math.isinf(period):
                raise UsageError(f"{place}: period_days must be a positive number, not {period}")
            is_rejected = row.get("decision", "").lower() == "rejected"
            self.decisions.append(Decision(label or ("" if is_rejected else None), period))

    def of(self, star_id: str, source: str) -> Decision | None:
        """The files of a stitched star may have several. A class outweighs a rejection."""
        own = [self.decisions[number] for number in self.table.find(star_id, source)]
        labels = sorted({label for label, _ in own if label is not None}, reverse=True)
        if len(classes := list(filter(None, labels))) > 1:
            raise UsageError(f"{self.table.name} calls {star_id} both {' and '.join(classes)}")
        period = next((period for label, period in own if period > 0 and label != ""), math.nan)
        return Decision(labels[0] if labels else None, period) if labels or period > 0 else None
