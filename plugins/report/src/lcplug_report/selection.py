"""Chooses the stars that a report shows, as they stream past."""

import math
import zlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from lcplug_core import UsageError, unknown_name

Row = dict[str, Any]
# Each way to choose, and the page's words for it.
WAYS = {"uncertain": "the least certain", "novel": "the most novel", "random": "a random sample"}


def group_of(row: Row) -> str:
    """A row's class, or what became of a curve that has none."""
    return row.get("label") or f"({row['status']})"


@dataclass
class Selection:
    """Takes the best star of each class, then the next of each, until it has `limit`.

    A star that it turns down would be turned down among any more stars too. So each worker can
    keep its own, and draw only what that admits, without changing the outcome.
    """

    limit: int
    way: str
    rows: list[Row] = field(default_factory=list)

    def __post_init__(self) -> None:
        if self.way not in WAYS:
            raise UsageError(unknown_name("selection", self.way, WAYS))
        if self.limit < 1:
            raise UsageError(f"the limit must be at least 1, not {self.limit}")

    def offer(self, rows: Iterable[Row]) -> None:
        self.rows += rows
        if len(self.rows) > self.limit:
            ahead, turns = Counter[str](), []
            for row in sorted(self.rows, key=self._place):
                ahead[group := group_of(row)] += 1
                turns.append((ahead[group], row))
            turns.sort(key=lambda turn: turn[0])
            self.rows = [row for _, row in turns[: self.limit]]

    def _place(self, row: Row) -> tuple[float, int]:
        merit = {"uncertain": row.get("probability", 0), "novel": -row.get("novelty", 0)}
        first = merit.get(self.way, 0)
        chance = zlib.crc32(f"{row['id']!a}{row['source']!a}".encode())
        return 0 if math.isnan(first) else first, chance
