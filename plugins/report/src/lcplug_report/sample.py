"""What a page knows of all its stars at once. The rest is decoded a star at a time."""

import logging
import math
from collections import Counter, defaultdict
from typing import Any

import numpy as np

from lcplug_core import Array
from lcplug_likeness import oddness
from lcplug_report.packing import number, packed
from lcplug_report.selection import WAYS, Row, Selection, group_of
from lcplug_tables import Table, Vetting, files_in

TEXTS = ("key", "id", "label", "also", "model", "note")
NUMBERS = ("probability", "novelty", "period_days", "amplitude_mag")
# With fewer stars than this, the two main axes make as good a map.
FEWEST_FOR_TSNE = 50


class Sample:
    """Meets every row of a run, and keeps of each only its key, its vector and any decision."""

    def __init__(self, vetting: Vetting | None) -> None:
        self.vetting = vetting
        self.keys: list[str] = []
        self.decided: dict[str, dict[str, Any]] = {}
        self.vectors: dict[tuple[str, int], dict[str, Array]] = defaultdict(dict)

    def meet(self, row: Row) -> None:
        self.keys.append(row["key"])
        if row["vector"] is not None:
            self.vectors[row["model"], len(row["vector"])][row["key"]] = row["vector"]
        if self.vetting and (decision := self.vetting.of(row["id"], row["source"])):
            star = {"id": row["id"], "files": files_in(row["source"]), "was": row.get("label", "")}
            own = {"label": decision.label, "period": number(decision.period_days)}
            self.decided[row["key"]] = star | {k: v for k, v in own.items() if v is not None}

    def index(self, table: Table, shown: Selection) -> dict[str, Any]:
        if self.vetting and self.vetting.decisions and not self.decided:
            logging.getLogger("lcplug").warning("%s", self.vetting.table.unmatched(table["id"][0]))
        stars = [
            {name: row.get(name, "") for name in TEXTS}
            | {"group": group_of(row), "files": files_in(row["source"]), "oddness": None}
            | {name: number(row.get(name, math.nan)) for name in NUMBERS}
            for row in shown.rows
        ]
        classes = [name.removeprefix("p_") for name in table.columns if name.startswith("p_")]
        spaces = [_space(vectors, stars) for vectors in self.vectors.values()]
        return {
            "stars": stars,
            "spaces": [space for space in spaces if space],
            "classes": sorted(classes),
            "counts": sorted(Counter(map(group_of, table)).items()),
            "total": len(table),
            "selection": WAYS[shown.way],
            "unshown": " ".join(sorted(set(self.keys) - {star["key"] for star in stars})),
            "decided": self.decided,
        }


def _space(vectors: dict[str, Array], stars: list[dict[str, Any]]) -> dict[str, Any] | None:
    """One model's stars on the page. Each gets its oddness, among all that the run had."""
    numbers = [n for n, star in enumerate(stars) if star["key"] in vectors]
    if not numbers:
        return None
    scores = dict(zip(vectors, oddness([np.array([*vectors.values()])]), strict=True))
    for star in (stars[n] for n in numbers):
        star["oddness"] = number(round(scores[star["key"]], 3))
    own = np.array([vectors[stars[n]["key"]] for n in numbers], float)
    return {
        "numbers": numbers,
        "vectors": packed(own.ravel()),
        "places": packed(_mapped(own).ravel()),
    }


def _mapped(vectors: Array) -> Array:
    """Places in the unit square, at which alike stars lie together."""
    if len(np.unique(vectors, axis=0)) < FEWEST_FOR_TSNE:
        centred = vectors - vectors.mean(axis=0)
        places = centred @ np.linalg.svd(centred)[2][:2].T
    else:
        from sklearn.manifold import TSNE

        places = TSNE(max_iter=400, angle=0.8, random_state=0).fit_transform(vectors)
    middle, width = (places.max(axis=0) + places.min(axis=0)) / 2, np.ptp(places, axis=0)
    return 0.5 + (places - middle) / np.where(width > 1e-6, width, 1)
