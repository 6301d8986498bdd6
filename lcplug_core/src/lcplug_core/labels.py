"""Reads the labels file, and finds each curve's row in it."""

import csv
import math
import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from os import PathLike
from pathlib import Path
from typing import Any

from lcplug_core.errors import UsageError, unknown_name
from lcplug_core.inputs import stem
from lcplug_core.lightcurve import SOURCE_SEPARATOR
from lcplug_core.output import FORMULA_STARTS

LabelSource = str | PathLike[str] | Mapping[str, str] | Iterable[Mapping[str, Any]]
HEADER_WITHIN_LINES = 100
SEPARATORS = ",;\t| "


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

    def __init__(self, source: LabelSource, group: str | None = None) -> None:
        name = str(source) if isinstance(source, str | PathLike) else "labels"
        rows = _rows(source)
        columns = set(rows[0][1]) if rows else set()
        if "label" not in columns or not columns & {"id", "file"}:
            raise UsageError(
                f"{name} needs rows with a 'label' column and an 'id' or 'file' column"
            )
        if group is not None and group.lower() not in columns:
            raise UsageError(f"{name}: {unknown_name('column', group, columns)}")
        self._by_key: dict[tuple[str, str], Label] = {}
        spellings: dict[str, str] = {}
        for place, row in rows:
            if not row.get("label"):
                continue
            if spellings.setdefault(row["label"].casefold(), row["label"]) != row["label"]:
                other = spellings[row["label"].casefold()]
                raise UsageError(f"{place}: '{row['label']}' is also spelt '{other}'")
            file, star_id = row.get("file", ""), row.get("id", "")
            if not file and not star_id:
                raise UsageError(f"{place}: a label with no id or file")
            key = (_path_end(file), _key(star_id))
            label = Label(
                " in ".join(filter(None, (star_id, file))),
                row["label"],
                row.get((group or "star").lower(), ""),
                _weight(row["weight"], place) if "weight" in row else None,
                _is_true(row.get("train_only", ""), place),
            )
            if self._by_key.setdefault(key, label).label != label.label:
                raise UsageError(f"{place}: {label.key} already has another label")
        if not self._by_key:
            raise UsageError(f"{name}: the 'label' column is empty")

    def __iter__(self) -> Iterator[Label]:
        return iter(self._by_key.values())

    def find(self, star_id: str, source: str) -> list[Label]:
        """The best row for each of a curve's files, of which a stitched curve has several."""
        found = (self._best(star_id, file) for file in source.split(SOURCE_SEPARATOR))
        return list(dict.fromkeys(filter(None, found)))

    def _best(self, star_id: str, file: str) -> Label | None:
        """The longest end of the path wins, and with the id before without."""
        parts = Path(os.path.abspath(file)).parts if file else ()
        ends = [Path(*parts[start:]).as_posix() for start in range(len(parts))]
        # Catalogues often leave the `KIC` out of `KIC 123`.
        ids = [_key(star_id), *re.findall(r"^[A-Za-z]+ (\d+)$", star_id)]
        keys = [(end, name) for end in ends for name in (*ids, "")]
        keys += [("", name) for name in (*ids, _key(stem(file)))]
        return next((self._by_key[key] for key in keys if key in self._by_key), None)


def _path_end(file: str) -> str:
    """A path without any leading `..`, which depends on where it was written from."""
    return re.sub(r"^(\.\./)+", "", posixpath.normpath(file.replace("\\", "/"))) if file else ""


def _key(star_id: str) -> str:
    """Headers write `KIC 123` where tables write `KIC_123`."""
    return "_".join(star_id.split())


def _weight(text: str, place: str) -> float:
    try:
        weight = float(text.replace(",", "."))
    except ValueError:
        weight = math.nan
    if not 0 < weight < math.inf:
        raise UsageError(f"{place}: weight must be a positive number, not '{text}'")
    return weight


def _is_true(text: str, place: str) -> bool:
    if text.lower() not in ("", "0", "false", "no", "1", "true", "yes"):
        raise UsageError(f"{place}: train_only must be true or false, not '{text}'")
    return text.lower() in ("1", "true", "yes")


def _rows(source: Any) -> list[tuple[str, dict[str, str]]]:
    if isinstance(source, str | PathLike):
        return _csv_rows(Path(source))
    if hasattr(source, "colnames"):
        source = [dict(zip(source.colnames, row, strict=True)) for row in source]
    elif isinstance(source, Mapping) or getattr(source, "ndim", 0) == 1:
        source = [{"id": star_id, "label": label} for star_id, label in source.items()]
    elif hasattr(source, "iloc"):
        source = source.to_dict("records")
    return [
        (f"labels, row {number}", {str(k).lower(): _cell(v) for k, v in dict(row).items()})
        for number, row in enumerate(source, 1)
    ]


def _cell(value: Any) -> str:
    text = "" if value is None or value != value else str(value).strip()
    # Our own CSV output puts an apostrophe before what a spreadsheet would run.
    return text[1:] if text.startswith("'") and text[1:].startswith(FORMULA_STARTS) else text


def _csv_rows(path: Path) -> list[tuple[str, dict[str, str]]]:
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines(keepends=True)
    except UnicodeDecodeError as error:
        raise UsageError(f"{path} is not UTF-8 text; save it as CSV UTF-8") from error
    # Spaces come last, so that a title which speaks of "id" and "label" is no header.
    trials = product(SEPARATORS, range(min(len(lines), HEADER_WITHIN_LINES)))
    for separator, start in trials:
        names = next(
            csv.reader([lines[start].lstrip("# ")], delimiter=separator, skipinitialspace=True), []
        )
        header = [name.strip().lower() for name in names]
        if "label" in header and not {"id", "file"}.isdisjoint(header):
            break
    else:
        return []
    if repeated := [name for name in header if name and header.count(name) > 1]:
        raise UsageError(f"{path}:{start + 1}: two columns are called '{repeated[0]}'")
    body = csv.reader(lines[start + 1 :], delimiter=separator, skipinitialspace=True)
    rows = []
    for record in body:
        place, cells = f"{path}:{start + 1 + body.line_num}", list(map(_cell, record))
        if not any(cells) or record[0].startswith("#") or record == names:
            continue
        if any(cells[len(header) :]):
            raise UsageError(f"{place}: more cells than the header has columns")
        row = dict(zip(header, cells + [""] * len(header), strict=False))
        if any("\n" in row.get(name, "") for name in ("id", "file", "label")):
            raise UsageError(f"{place}: a cell runs over several lines; is a quote left open?")
        rows.append((place, row))
    return rows
