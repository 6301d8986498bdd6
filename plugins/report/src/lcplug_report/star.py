"""The job that classifies curves, and gathers what each star's page shows."""

import hashlib
import logging
import math
import os
from base64 import urlsafe_b64encode
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Any

from lcplug_core import (
    LightCurve,
    Model,
    NotInstalledError,
    Panel,
    Prepared,
    Registry,
    Unread,
    offered,
    provided,
)
from lcplug_likeness import vectors_of
from lcplug_report.packing import image_address, number, script_json
from lcplug_report.plotted import plotted
from lcplug_report.selection import Row, Selection
from lcplug_tables import files_in
from lcplug_training import reasons_for

KEY_LETTERS = 10
LIKELIEST = 7
REASONS = 5


@dataclass(frozen=True, eq=False)
class StarPages:
    """Gives the rows of `classify`. Those that may be shown also have a `page`, in JSON.

    Every row has a `key`, by which a browser knows the star, and a `vector` for likeness.
    """

    router: Any
    panels: Mapping[str, Callable[[Prepared, Row, Model], Panel | None]]
    selection: Selection

    def __call__(self, curves: Sequence[LightCurve | Unread]) -> list[Row]:
        answers = self.router.answers(curves)
        rows: list[Row] = [
            row | {"key": _key(curve), "vector": vector}
            for curve, (_, _, row), vector in zip(curves, answers, vectors_of(answers), strict=True)
        ]
        self.selection.offer(rows)
        admitted = set(map(id, self.selection.rows))
        for n, (curve, (model, prepared, row)) in enumerate(zip(curves, answers, strict=True)):
            if id(rows[n]) in admitted:
                pipeline = model.pipeline if row.get("label") else None
                page = plotted(curve, pipeline, row.get("period_days", math.nan))
                if isinstance(curve, LightCurve) and row.get("label"):
                    page |= self._explained(replace(prepared, given=curve), row, model)
                rows[n] = rows[n] | {"page": script_json(page)}
        return rows

    def _explained(self, prepared: Prepared, row: Row, model: Model) -> dict[str, Any]:
        reasons = [
            {k: v if isinstance(v, str) else number(v) for k, v in asdict(reason).items()}
            for reason in reasons_for(model, prepared, row["label"])[:REASONS]
        ]
        panels = []
        for name, view in self.panels.items():
            try:
                if (panel := view(prepared, dict(row), model)) is not None:
                    panels.append(_described(panel))
            except Exception as error:
                logging.getLogger("lcplug").debug("panel %s failed", name, exc_info=error)
                panels.append({"title": name, "failure": f"{type(error).__name__}: {error}"})
        likeliest = sorted(((c, row[f"p_{c}"]) for c in model.classes), key=lambda pair: -pair[1])
        return {"probabilities": likeliest[:LIKELIEST], "reasons": reasons, "panels": panels}


def _key(curve: LightCurve | Unread) -> str:
    """The same for a star however its path is spelt. One that has no file goes by its values."""
    files = sorted(map(os.path.realpath, files_in(curve.source)))
    digest = hashlib.sha256(ascii([curve.id, files if curve.source else ""]).encode())
    if isinstance(curve, LightCurve) and not all(map(os.path.isfile, files)):
        digest.update(curve.value.tobytes())
    return urlsafe_b64encode(digest.digest())[:KEY_LETTERS].decode()


def _described(panel: Panel) -> dict[str, Any]:
    spans = [
        [round(float(start), 5), round(float(end), 5), str(word)]
        for start, end, word in panel.spans
    ]
    bars = [[str(name), float(share)] for name, share in panel.bars.items()]
    images = [[str(caption), image_address(image)] for caption, image in panel.images.items()]
    facts = [[str(name), str(text)] for name, text in panel.facts.items()]
    marks = [float(frequency) for frequency in panel.frequencies_per_day]
    script_json([spans, bars, marks])  # A NaN must fail here, where it costs only this panel.
    parts = {"spans": spans, "bars": bars, "images": images, "facts": facts, "frequencies": marks}
    return {"title": str(panel.title)} | parts


def panel_views(registry: Registry) -> dict[str, Any]:
    """The functions that give panels, by name, from the plugins that can be used here."""
    found = {}
    for name in offered("panels"):
        with suppress(NotInstalledError):
            view = provided("panels", name)
            found[name] = view(registry) if isinstance(view, type) else view
    return found
