"""Draws a curve with its continuum, and its events shaded."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from lcplug_core import MAG_PER_FRACTION, LightCurve, replacing
from lcplug_dippers.events import Events
from lcplug_tables import file_stem

COLOURS = {"dip": "#0072b2", "burst": "#e69f00"}
SHADE = 0.3
MOST_PANELS = 12


def plot_events(title: str, segments: Sequence[tuple[LightCurve, Events]]) -> Figure:
    """A panel for each visit; of very many, the first dozen."""
    shown = segments[:MOST_PANELS]
    height = 0.9 + 2.7 * len(shown)
    figure = Figure(figsize=(12, height))
    margins = {"left": 0.07, "right": 0.99, "bottom": 0.55 / height, "top": 1 - 0.45 / height}
    panels = figure.subplots(len(shown), squeeze=False, gridspec_kw=margins)[:, 0]
    for panel, (curve, events) in zip(panels, shown, strict=True):
        time = curve.time[0] + events.series.time
        panel.plot(time, 1 + events.series.grid.flux, ".", color="black", markersize=2)
        continuum = np.exp(-events.continuum / MAG_PER_FRACTION)
        [line] = panel.plot(time, continuum, color="#d55e00", label="continuum")
        for kind, colour in COLOURS.items():
            spans = [(e.start, e.duration_days) for e in events.found if e.kind == kind]
            across = panel.get_xaxis_transform()
            panel.broken_barh(spans, (0, 1), transform=across, color=colour, alpha=SHADE)
        panel.set_ylabel("flux, no known scale" if curve.kind == "difference" else "relative flux")
        panel.ticklabel_format(useOffset=False, style="plain")
        panel.margins(x=0.01)
    if len(shown) < len(segments):
        title += f" (the first {len(shown)} of {len(segments)} visits)"
    panels[0].set_title(title, loc="left", parse_math=False)
    panels[-1].set_xlabel("time (days)")
    patches = [Patch(color=colour, alpha=SHADE, label=kind) for kind, colour in COLOURS.items()]
    figure.legend(handles=[line, *patches], loc="upper right", ncols=3, frameon=False)
    return figure


def save_plot(
    folder: Path, star: Mapping[str, Any], segments: Sequence[tuple[LightCurve, Events]]
) -> None:
    indices = ", ".join(f"{name} = {star[name]:.2f}" for name in "MQ" if np.isfinite(star[name]))
    title = f"{star['id']}: {star['morphology'].replace('_', ' ')}, {indices}"
    with replacing(folder / f"{file_stem(segments[0][0])}.png") as draft:
        plot_events(title, segments).savefig(draft, dpi=100)
