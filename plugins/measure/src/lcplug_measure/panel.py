"""Shows in a report what `lcplug measure` finds: flares, eclipses, transits and frequencies."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from lcplug_core import Model, Panel, Prepared, Registry
from lcplug_measure.command import PIPELINE

LISTED_FREQUENCIES = 6
# Each column that is listed, the column of its uncertainty, its name on the page, and its unit.
LISTED = (
    ("period_days", "period_error_days", "period", "d"),
    ("epoch", "epoch_error_days", "epoch", ""),
    ("depth_ppm", "depth_error_ppm", "depth", "ppm"),
    ("secondary_depth_ppm", "secondary_depth_error_ppm", "second depth", "ppm"),
    ("duration_hours", "duration_error_hours", "duration", "h"),
    ("rotation_spectrum_days", "rotation_spectrum_error_days", "rotation", "d"),
    ("numax_uhz", "numax_error_uhz", "\N{GREEK SMALL LETTER NU} max", "µHz"),
)


class Measured:
    def __init__(self, registry: Registry) -> None:
        self.pipeline = registry.pipeline(PIPELINE)

    def __call__(self, prepared: Prepared, row: Mapping[str, Any], model: Model) -> Panel | None:
        # Only workers need the kernels.
        from lcplug_measure.stars import measured

        assert prepared.given is not None
        found = measured(self.pipeline, prepared.given, dict(row))
        facts = dict(_facts(found, row["note"].split("; ")))
        half_days = found["duration_hours"] / 48 if found["duration_hours"] > 0 else 0.0
        spans = [
            (e.get("start", e["time"] - half_days), e.get("end", e["time"] + half_days), e["kind"])
            for e in found["events"]
            # A contact binary is never out of eclipse, so its minima would hide the curve.
            if half_days or "start" in e
        ]
        frequencies = [mode["frequency_per_day"] for mode in found["frequencies"]]
        return Panel("Measured", spans, facts=facts, frequencies_per_day=frequencies)


def _facts(found: Mapping[str, Any], known_notes: list[str]) -> Iterator[tuple[str, str]]:
    if found.get("vsx_type"):
        yield "VSX type", found["vsx_type"]
    for column, error, name, unit in LISTED:
        if found[error] > 0 and math.isfinite(found[column] + found[error]):
            yield name, f"{_with_error(found[column], found[error])} {unit}".strip()
    for kind, count in Counter(event["kind"] for event in found["events"]).items():
        yield f"{kind}s", str(count)
    for mode in found["frequencies"][:LISTED_FREQUENCIES]:
        size = f"{mode['amplitude_ppm']:,.0f} ppm" if mode["amplitude_ppm"] > 0 else ""
        parts = f"{mode['frequency_per_day']:.4f}/d", size, mode["combination"]
        yield mode["name"], ", ".join(filter(None, parts))
    if len(found["frequencies"]) > LISTED_FREQUENCIES:
        yield "modes", str(len(found["frequencies"]))
    if new := [note for note in found["note"].split("; ") if note and note not in known_notes]:
        yield "note", "; ".join(new)


def _with_error(value: float, error: float) -> str:
    places = max(1 - math.floor(math.log10(error)), 0)
    return f"{value:.{places}f} ± {error:.{places}f}"
