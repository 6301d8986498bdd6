"""`Rows`: one star's cells, with what is dropped and assumed in reading them."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from lcplug_core import Array
from lcplug_formats import cells
from lcplug_formats.frame import Columns, Frame
from lcplug_formats.plan import Plan


@dataclass
class Rows:
    """`faults` gathers masks of the rows to drop, by reason, for the series that is being read."""

    columns: Columns
    frame: Frame
    plan: Plan
    survey: str
    notes: list[str]
    dropped: Counter[str] = field(default_factory=Counter)
    faults: list[tuple[str, Array]] = field(default_factory=list)

    def __getitem__(self, name: str) -> Array:
        return self.columns[name]

    def __len__(self) -> int:
        return len(self.columns[self.plan.first.value])

    def numbers(self, name: str) -> Array:
        return cells.numbers(self.columns[name], self.frame.decimal_comma)

    def checked(self, name: str, parsed: Array) -> Array:
        """The numbers of a column that every point needs. A cell without one costs its row."""
        if cells.is_text(self.columns[name]):
            limit, unreadable = cells.without_numbers(self.columns[name], parsed, name)
            self.faults += [("limit", limit), ("unreadable", unreadable)]
            if unreadable.any():
                example = cells.word(self.columns[name][unreadable][0])[:20]
                self.notes.append(f"cells such as '{example}' in '{name}' were dropped")
        return parsed

    def brightness(self, name: str) -> Array:
        value = self.numbers(name)
        return value / 1000 if self.plan.units[name].lower() == "mmag" else value

    def faulty(self) -> Array:
        bad = np.zeros(len(self), bool)
        for _, mask in self.faults:
            bad |= mask
        return bad

    def kept(self) -> Array | slice:
        """Count the faults and clear them. A row counts under the first that it has."""
        drop, lost = None, 0
        for reason, bad in self.faults:
            if np.count_nonzero(bad):
                drop = bad if drop is None else drop | bad
                before, lost = lost, int(np.count_nonzero(drop))
                self.dropped[reason] += lost - before
        self.faults = []
        return slice(None) if drop is None else ~drop
