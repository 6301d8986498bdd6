"""Tools for the folder's files and labels. A method's docstring is what the assistant reads."""

import math
import os
from collections import Counter
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from itertools import islice
from typing import Any

from mcp.server.mcpserver import Image

import lcplug_core as lcplug
from lcplug_core import LightCurve, Prepared, UsageError
from lcplug_mcp.folder import Folder
from lcplug_tables import Catalogue, Table, star_key
from lcplug_training import Example, assign_folds

TEXT_SUFFIXES = (".yaml", ".yml", ".md", ".txt", ".csv")
MOST_NAMES, MOST_LETTERS, MOST_DRAWN = 200, 20_000, 12


@dataclass(frozen=True)
class Files:
    folder: Folder

    def list_files(self, path: str = ".") -> str:
        """List a folder, with each file's size in bytes."""
        entries = sorted(os.scandir(self.folder.inside(path)), key=lambda entry: entry.name)
        entries = [entry for entry in entries if not entry.name.startswith(".")]
        lines = [
            f"{own.name}/"
            if own.is_dir(follow_symlinks=False)
            else f"{own.name} {own.stat(follow_symlinks=False).st_size}"
            for own in entries[:MOST_NAMES]
        ]
        return "\n".join([*lines, f"({len(entries)} in all)"])

    def read_text(self, path: str, first_line: int = 1, lines: int = 40) -> str:
        """Read some lines of a text file, such as a table of labels or of results."""
        with self.folder.file(path).open(encoding="utf-8-sig") as stream:
            pieces = iter(partial(stream.readline, MOST_LETTERS), "")
            wanted = islice(pieces, first_line - 1, first_line - 1 + min(lines, MOST_LETTERS))
            text = "".join(wanted)
        cut = f"\n(cut at {MOST_LETTERS:,} letters: ask for fewer lines)"
        return text if len(text) <= MOST_LETTERS else text[:MOST_LETTERS] + cut

    def write_text(self, path: str, text: str) -> str:
        """Save a new .yaml, .md, .txt or .csv file: a registry, a description or labels."""
        content = text.encode()
        with self.folder.new(path, TEXT_SUFFIXES).open("xb") as stream:
            stream.write(content)
        return f"wrote {path}"

    def split_labels(
        self,
        labels: str,
        output: str,
        classes: dict[str, str] | None = None,
        test_share: float = 0.25,
        seed: int = 0,
    ) -> str:
        """Write all.csv, train.csv and test.csv into the new folder `output`.

        A star stays on one side, and each class is shared out. `test_share` is rounded to a half,
        a third, a quarter and so on. `classes` keeps only the labels named, and renames them, as
        in {"eb_contact": "eb", "eb_detached": "eb", "rr_lyrae": "rr_lyrae"}.
        """
        if not 0.01 <= test_share <= 0.5:
            raise UsageError(f"test_share must be from 0.01 to 0.5, not {test_share}")
        table = Catalogue(self.folder.file(labels), ["label"])
        names = classes or {label: label for label in table.texts("label") if label}
        for label in names.keys() - set(table.texts("label")):
            raise UsageError(lcplug.unknown_name("label", label, table.texts("label")))
        rows = [row | {"label": names[row["label"]]} for row in table.rows if row["label"] in names]
        folds = assign_folds(list(map(_example, rows)), round(1 / test_share), seed)
        (place := self.folder.new(output)).mkdir()
        told = [f"left out: {dict(Counter(c for c in table.texts('label') if c not in names))}"]
        for name, chosen in (("all", folds >= -1), ("train", folds != 0), ("test", folds == 0)):
            own = [row for row, is_chosen in zip(rows, chosen, strict=True) if is_chosen]
            Table(dict.fromkeys(table.columns, str), own).write(place / f"{name}.csv")
            told.append(f"{output}/{name}.csv: {dict(Counter(row['label'] for row in own))}")
        return "\n".join(told)

    def draw(
        self, path: str, ids: list[str] | None = None, periods_days: list[float] | None = None
    ) -> Image:
        """Draw up to 12 curves of a file or folder: those with these `ids`, or else the first.

        With a period for each id, each is drawn folded as well; give 0 for none.
        """
        from matplotlib.figure import Figure

        wanted = [star_key(name) for name in ids or ()]
        if len(wanted) > MOST_DRAWN or len(periods_days or wanted) != len(wanted):
            raise UsageError(f"give at most {MOST_DRAWN} ids, and a period for each or for none")
        if not self.folder.inside(path).exists():
            raise UsageError(f"there is no file {path}")
        found = lcplug.map_curves(self.folder.curves(path), partial(_among, wanted), jobs=1)
        if not (curves := list(islice(found, MOST_DRAWN))):
            raise UsageError(f"{path} has no such curve; inspect lists its ids")
        periods = dict(zip(wanted, periods_days or (), strict=False))
        figure = Figure(figsize=(11, 1.9 * len(curves) + 0.3), layout="constrained")
        panels = figure.subplots(len(curves), 1 + bool(periods), squeeze=False)
        for curve, (whole, *fold) in zip(curves, panels, strict=True):
            curve.plot(ax=whole)
            for ax in fold:
                curve.plot(periods[star_key(curve.id)] or math.nan, ax)
        figure.savefig(stream := BytesIO(), format="png", dpi=80)
        return Image(data=stream.getvalue(), format="png")


def _example(row: dict[str, str]) -> Example:
    star = row.get("star") or star_key(row.get("id") or row.get("file", ""))
    only_trains = row.get("train_only", "").lower() in ("1", "true", "yes")
    return Example(Prepared(star, ""), row["label"], star, None, only_trains)


def _among(wanted: list[str], curves: Any) -> list[LightCurve]:
    read = (curve for curve in curves if isinstance(curve, LightCurve))
    return [curve for curve in read if not wanted or star_key(curve.id) in wanted]
