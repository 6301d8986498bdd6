"""The `plot` methods of curves and tables, and a curve's picture in a notebook."""

import math
from io import BytesIO
from itertools import product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lcplug_core import LightCurve, UsageError
from lcplug_report.display import VALUE_LABELS, shown_values, thinned, time_label, trusted_points
from lcplug_tables import Table

MOST_POINTS = 20_000
MARGIN = 0.05
CURVE_INCHES = (9, 3)
MARKED = list(product("os^Dv", range(10)))


def curve_plot(curve: LightCurve, period_days: float | None = None, ax: Axes | None = None) -> Axes:
    """Draw a curve against time, or against phase from its first point.

    A period of NaN, which is how a result says that there is none, draws it against time.
    """
    if period_days is not None and math.isnan(period_days):
        period_days = None
    if period_days is not None and not 0 < period_days < math.inf:
        raise UsageError(f"period_days must be a positive number, not {period_days}")
    ax = ax or _new_axes(CURVE_INCHES)
    values, errors = shown_values(curve)
    kept = thinned(curve.time, values, MOST_POINTS, period_days or math.nan)
    x = curve.time if period_days is None else (curve.time - curve.time[:1]) / period_days % 1
    bands = np.full(len(kept), "") if curve.band is None else curve.band[kept]
    names, size = np.unique(bands).tolist(), 2 if len(kept) > 1500 else 4
    drawn = [
        ax.errorbar(
            x[own], values[own], None if errors is None else errors[own],
            fmt=".+x"[number // 10 % 3], markersize=size, elinewidth=0.3,
        )
        for number, own in enumerate(kept[bands == name] for name in names)
    ]  # fmt: skip
    if len(names) > 1:
        _legend(ax, drawn, names)
    if errors is not None and not (trusted := trusted_points(curve)).all():
        low, high = (values - errors)[trusted].min(), (values + errors)[trusted].max()
        ax.set_ylim(low - MARGIN * (high - low), high + MARGIN * (high - low))
    if curve.kind == "mag":
        ax.yaxis.set_inverted(True)
    ax.set_xlabel(time_label(curve) if period_days is None else f"phase at {period_days:.7g} days")
    ax.set_ylabel(VALUE_LABELS[curve.kind])
    ax.ticklabel_format(useOffset=False, style="plain")
    ax.set_title(curve.id, loc="left", parse_math=False)
    return ax


def table_plot(table: Table, ax: Axes | None = None) -> Axes:
    """Draw classified stars by period and amplitude. The legend counts those that lack either."""
    if not {"label", "period_days", "amplitude_mag"} <= set(table.columns):
        raise UsageError("only the table that classify gives can be plotted")
    ax = ax or _new_axes((9, 4.5))
    drawn, names = [], []
    for number, label in enumerate(sorted(set(table["label"]) - {""})):
        stars = table[table["label"] == label]
        known = stars[(stars["period_days"] > 0) & (stars["amplitude_mag"] > 0)]
        marker, colour = MARKED[number % len(MARKED)]
        style: Any = {"marker": marker, "color": f"C{colour}", "markersize": 4, "linestyle": ""}
        drawn += ax.plot(known["period_days"], known["amplitude_mag"], alpha=0.7, **style)
        share = f"{len(known):,} of " if len(known) < len(stars) else ""
        names.append(f"{label} ({share}{len(stars):,})")
    if ((table["period_days"] > 0) & (table["amplitude_mag"] > 0)).any():
        ax.set(xscale="log", yscale="log")
    ax.set(xlabel="period (days)", ylabel="amplitude (mag)")
    _legend(ax, drawn, names)
    return ax


def curve_picture(curve: LightCurve) -> bytes:
    figure = Figure(figsize=CURVE_INCHES, layout="constrained")
    curve_plot(curve, ax=figure.subplots())
    return png(figure)


def png(figure: Figure) -> bytes:
    figure.savefig(stream := BytesIO(), format="png", dpi=100)
    return stream.getvalue()


def _new_axes(inches: tuple[float, float]) -> Axes:
    # Only here may a window open, so pages and pictures never choose a backend.
    from matplotlib import pyplot

    return pyplot.subplots(figsize=inches, layout="constrained")[1]


def _legend(ax: Axes, drawn: list[Any], names: list[str]) -> None:
    legend = ax.legend(drawn, names, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)
