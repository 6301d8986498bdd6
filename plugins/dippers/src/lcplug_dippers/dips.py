"""`lcplug dips`: a table of events, a summary of each star, and plots."""

import logging
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

import lcplug_core as lcplug
from lcplug_core import LightCurve, Pipeline, Prepared, Reading, Run, Table, Unread
from lcplug_dippers.events import Event
from lcplug_dippers.summary import DipSummary

PIPELINE = "dips"
TEXT = dict.fromkeys(lcplug.LEADING_COLUMNS, str)
EVENT_COLUMNS = (
    TEXT
    | {field.name: float for field in fields(Event)}
    | {"kind": str, "truncated": str, "note": str}
)
STAR_COLUMNS = (
    TEXT
    | {"morphology": str}
    | dict.fromkeys(["M", "Q", "period_days", *DipSummary.meanings], float)
    | {"ansdell_dipper": str, "note": str}
)
Rows = tuple[dict[str, Any], list[dict[str, Any]]]


@dataclass(frozen=True)
class Dips:
    """`stars` has a row for each curve. So has `events` for each curve with no answer."""

    events: Table
    stars: Table


def dips(
    inputs: Any,
    pipeline: str = PIPELINE,
    *,
    plots: str | PathLike[str] | None = None,
    **reading: Unpack[Reading],
) -> Dips:
    """Measure every dip and burst. `plots` is a folder for a picture of each curve."""
    built = lcplug.pipeline_named(pipeline, **reading)
    built.component("features", "dip_summary")
    folder = None if plots is None else Path(plots)
    if folder is not None:
        folder.mkdir(parents=True, exist_ok=True)
    rows = list(lcplug.map_curves(inputs, partial(_rows, built, folder), **reading))
    return Dips(
        Table(EVENT_COLUMNS, (event for _, events in rows for event in events)),
        Table(STAR_COLUMNS, (star for star, _ in rows)),
    )


def measure(pipeline: Pipeline, curve: LightCurve | Unread) -> tuple[Prepared, dict[str, Any]]:
    """A curve after the pipeline's detrenders, and its summary if it has no problem."""
    prepared = lcplug.prepare(pipeline, curve)
    # This finds the events, and records a failure against the curve.
    lcplug.Batch.of(pipeline, [prepared]).features(["dips"])
    summary: DipSummary = pipeline.component("features", "dip_summary")
    return prepared, {} if prepared.problem else summary.of_star(prepared.curves)


def _rows(
    pipeline: Pipeline, plots: Path | None, curves: Sequence[LightCurve | Unread]
) -> list[Rows]:
    summary: DipSummary = pipeline.component("features", "dip_summary")
    rows: list[Rows] = []
    for curve in curves:
        prepared, found = measure(pipeline, curve)
        row = lcplug.status_row(prepared)
        if not found:
            rows.append((row, [row]))
            continue
        each = [(segment, summary.events(segment)) for segment in prepared.curves]
        events = [event for _, part in each for event in part.found]
        cells = [
            row | asdict(event) | {"truncated": str(event.truncated).lower()} for event in events
        ]
        rows.append((row | found, cells))
        if plots is not None:
            from lcplug_dippers.plots import save_plot

            save_plot(plots, row | found, each)
    return rows


def command(parser: ArgumentParser) -> Run:
    lcplug.add_table_output(parser)
    parser.add_argument("--summary", metavar="OUT", help="also write a table with a row a star")
    parser.add_argument("--plots", metavar="FOLDER", help="draw each curve with its events shaded")
    parser.add_argument("--pipeline", default=PIPELINE, metavar="NAME", help="default: %(default)s")
    lcplug.add_inputs(parser)

    def run(arguments: Namespace) -> int:
        for option in ("output", "summary"):
            lcplug.check_output(arguments, lcplug.TABLE_SUFFIXES, option)
        options = lcplug.reading(arguments)
        found = dips(arguments.paths, arguments.pipeline, plots=arguments.plots, **options)
        kinds = found.events["kind"].tolist()
        tally = kinds.count("dip"), kinds.count("burst"), len(found.stars)
        logging.getLogger("lcplug").info("%d dips and %d bursts in %d curves", *tally)
        if arguments.summary is not None:
            lcplug.deliver(found.stars, arguments.summary)
        return lcplug.deliver(found.events, arguments.output)

    return run
