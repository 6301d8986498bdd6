"""The labels of a training or test set."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from lcplug_core import UsageError
from lcplug_tables import Catalogue, TableSource, as_number

# Time and memory grow with the classes, and more than this are surely periods or names.
MOST_CLASSES = 200


@dataclass(frozen=True, eq=False)
class Label:
    """One row of labels. `star` is empty where the curve's own id should stand for it."""

    key: str
    label: str
    star: str
    weight: float | None
    train_only: bool


class Labels:
    """Labels from a CSV file, a mapping of id to label, a data frame or a list of rows.

    `group` names the column that says which curves are one star: by default `star`, if present.
    """

    def __init__(self, source: TableSource, group: str | None = None) -> None:
        self._table = table = Catalogue(source, needed=["label"])
        stars = table.texts(group) if group else [row.get("star", "") for row in table.rows]
        self._of_row: dict[int, Label] = {}
        spellings: dict[str, str] = {}
        for number, (place, row) in enumerate(zip(table.places, table.rows, strict=True)):
            if not row.get("label"):
                continue
            if spellings.setdefault(row["label"].casefold(), row["label"]) != row["label"]:
                other = spellings[row["label"].casefold()]
                raise UsageError(f"{place}: '{row['label']}' is also spelt '{other}'")
            if not (key := " in ".join(filter(None, (row.get("id"), row.get("file"))))):
                raise UsageError(f"{place}: a label with no id or file")
            self._of_row[number] = Label(
                key,
                row["label"],
                stars[number],
                _weight(row["weight"], place) if "weight" in row else None,
                _is_true(row.get("train_only", ""), place),
            )
        if len(spellings) > MOST_CLASSES:
            raise UsageError(
                f"{table.name} has {len(spellings):,} different labels, over the limit of "
                f"{MOST_CLASSES} classes; does its 'label' column hold something else?"
            )
        for first, *later in table.repeats():
            for number in later:
                if (again := self._of_row.pop(number)).label != self._of_row[first].label:
                    place = table.places[number]
                    raise UsageError(f"{place}: {again.key} already has another label")
        if not self._of_row:
            raise UsageError(f"{table.name}: the 'label' column is empty")

    def __iter__(self) -> Iterator[Label]:
        return iter(self._of_row.values())

    def find(self, star_id: str, source: str) -> list[Label]:
        """The best row for each of a curve's files, of which a stitched curve has several."""
        return [self._of_row[n] for n in self._table.find(star_id, source) if n in self._of_row]


def _weight(text: str, place: str) -> float:
    weight = as_number(text, f"{place}: weight")
    if not 0 < weight < math.inf:
        raise UsageError(f"{place}: weight must be a positive number, not '{text}'")
    return weight


def _is_true(text: str, place: str) -> bool:
    if text.lower() not in ("", "0", "false", "no", "1", "true", "yes"):
        raise UsageError(f"{place}: train_only must be true or false, not '{text}'")
    return text.lower() in ("1", "true", "yes")
