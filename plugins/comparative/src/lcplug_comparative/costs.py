"""What features cost. Stored times, not live ones, so that one input gives one selection."""

import json
import math
from functools import cache
from pathlib import Path

from lcplug_core import Pipeline

# Written by `benchmarks/comparative.py costs`.
COSTS_FILE = Path(__file__).with_name("costs.json")


@cache
def stored_costs() -> dict[str, dict[str, float]]:
    """Milliseconds for a Kepler quarter: of each `library` task, and of other `extractors`."""
    return json.loads(COSTS_FILE.read_bytes())


def feature_costs(pipeline: Pipeline) -> dict[str, float]:
    """Each feature's cost alone: from its extractor's `costs_ms`, else that of the whole extractor.

    One that was never measured is infinite, so that accuracy decides among such features.
    """
    costs: dict[str, float] = {}
    for step in pipeline.steps["features"]:
        whole = stored_costs()["extractors"].get(step.name, math.inf)
        costs |= dict.fromkeys(step.component.meanings, whole)
        costs |= step.traits.costs_ms
    return costs
