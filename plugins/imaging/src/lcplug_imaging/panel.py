"""Shows in a report what a model's imagers make of a star."""

from collections.abc import Mapping
from typing import Any

from lcplug_core import Model, Panel, Prepared


def images(prepared: Prepared, row: Mapping[str, Any], model: Model) -> Panel | None:
    segment = max(prepared.curves, key=len)
    drawn = {
        step.name: step.component.images([segment])[0] for step in model.pipeline.steps["imagers"]
    }
    # An image goes by its expert's name, as the routing weights do.
    experts = {
        imager: step.name
        for step in model.pipeline.steps["experts"]
        for imager in step.stored_parameters().get("imagers", ())
    }
    pictures = {
        name if experts.get(name, name) == name else f"{experts[name]}: {name}": image
        for name, image in drawn.items()
        if image.ndim == 2 and len(image) > 1
    }
    title = f"Images of the segment from day {segment.time[0]:.1f}"
    return Panel(title, images=pictures) if pictures else None
