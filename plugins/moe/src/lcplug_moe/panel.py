"""Shows in a report which experts judged a star. Every report loads this, so it has no torch."""

from collections.abc import Mapping
from typing import Any

from lcplug_core import Model, Panel, Prepared


def routing(prepared: Prepared, row: Mapping[str, Any], model: Model) -> Panel | None:
    names = (step.name for step in model.pipeline.steps["experts"])
    weights = {name: row[f"w_{name}"] for name in names if f"w_{name}" in row}
    return Panel("Routing weights", bars=weights) if weights else None
