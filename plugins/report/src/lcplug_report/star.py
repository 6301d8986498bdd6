"""The job that classifies curves, and gathers what each star's page shows."""

import logging
import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from lcplug_core import (
    LightCurve,
    Model,
    NotInstalledError,
    Panel,
    Prepared,
    Unread,
    offered,
    provided,
)
from lcplug_report.display import VALUE_LABELS, shown_values, slow_trend, thinned
from lcplug_report.packing import TIME_STEPS, image_address, number, packed, script_json
from lcplug_report.selection import Row, Selection
from lcplug_report.spectrum import spectrum_of
from lcplug_training import reasons_for

# A Kepler quarter is drawn whole.
MOST_POINTS = 5000
LIKELIEST = 7
REASONS = 5


@dataclass(frozen=True, eq=False)
class StarPages:
    """Gives the rows of `classify`. Those that may be shown also have a `page`, in JSON."""

    router: Any
    panels: Mapping[str, Callable[[Prepared, Row, Model], Panel | None]]
    selection: Selection

    def __call__(self, curves: Sequence[LightCurve | Unread]) -> list[Row]:
        answers = self.router.answers(curves)
        rows: list[Row] = [row for _, _, row in answers]
        self.selection.offer(rows)
        admitted = set(map(id, self.selection.rows))
        for n, (curve, (model, prepared, row)) in enumerate(zip(curves, answers, strict=True)):
            if id(row) in admitted:
                page = _plotted(curve, row.get("period_days", math.nan))
                if row.get("label"):
                    page |= self._explained(prepared, row, model)
                rows[n] = row | {"page": script_json(page)}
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


def _plotted(curve: LightCurve | Unread, period_days: float) -> dict[str, Any]:
    page: dict[str, Any] = {}
    if isinstance(curve, Unread) or not len(curve):
        return page
    if spectrum := spectrum_of(curve, period_days):
        period_days = period_days if period_days > 0 else spectrum.peak_period_days
        page["spectrum"] = {
            "per_day": spectrum.per_day[[0, -1]].tolist(),
            # Roots keep the noise floor apart from zero, for the logarithmic axis.
            "roots": packed(np.sqrt(spectrum.amplitude)),
            "unit": spectrum.unit,
        }
    values, errors = shown_values(curve)
    kept = thinned(curve.time, values, MOST_POINTS, period_days)
    page["curve"] = drawn = {
        "points": len(curve),
        "label": VALUE_LABELS[curve.kind],
        "flipped": curve.kind == "mag",
        "period": number(period_days),
        "time": packed(curve.time[kept], TIME_STEPS),
        "value": packed(values[kept]),
    }
    if errors is not None:
        drawn["error"] = packed(errors[kept], 255)
    if curve.band is not None:
        names, band = np.unique(curve.band[kept], return_inverse=True)
        drawn |= {"bands": names.tolist(), "band": packed(band, max(len(names) - 1, 1))}
    if trend := slow_trend(curve, values, period_days):
        drawn["trend"] = {"time": packed(trend[0]), "level": packed(trend[1])}
    return page


def _described(panel: Panel) -> dict[str, Any]:
    spans = [[float(start), float(end), str(word)] for start, end, word in panel.spans]
    bars = [[str(name), float(share)] for name, share in panel.bars.items()]
    images = [[str(caption), image_address(image)] for caption, image in panel.images.items()]
    script_json([spans, bars])  # A NaN must fail here, where it costs only this panel.
    return {"title": str(panel.title), "spans": spans, "bars": bars, "images": images}


def panel_views() -> dict[str, Any]:
    """The functions that give panels, by name, from the plugins that can be used here."""
    found = {}
    for name in offered("panels"):
        with suppress(NotInstalledError):
            found[name] = provided("panels", name)
    return found
