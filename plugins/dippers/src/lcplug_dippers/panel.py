"""Shades in a report the dips and bursts that `lcplug dips` lists."""

from collections.abc import Mapping
from typing import Any

from lcplug_core import Model, Panel, Prepared, Registry
from lcplug_dippers.dips import PIPELINE, with_events


class Events:
    def __init__(self, registry: Registry) -> None:
        self.pipeline = registry.pipeline(PIPELINE)

    def __call__(self, prepared: Prepared, row: Mapping[str, Any], model: Model) -> Panel | None:
        assert prepared.given is not None
        if (own := with_events(self.pipeline, prepared.given)).problem:
            return None
        summary = self.pipeline.component("features", "dip_summary")
        found = [event for segment in own.curves for event in summary.events(segment).found]
        return Panel("Dips and bursts", [(event.start, event.end, event.kind) for event in found])
