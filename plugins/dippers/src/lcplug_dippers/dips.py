"""`lcplug dips`: a table of events, a summary of each star, and plots."""

import logging
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from functools import partial
from pathlib import Path
from typing import Any, Unpack

import lcplug_core as lcplug
from lcplug_core import (
    LightCurve,
    Output,
    Pipeline,
    Prepared,
    Reading,
    Run,
    Table,
    Tabulation,
    Unread,
)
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
Rows = list[dict[str, Any]]


@dataclass(frozen=True)
class Dips:
    """`stars` has a row for each curve. So has `events` for each curve with no answer."""

    events: Table
    stars: Table


def dips(
    inputs: Any,
    pipeline: str = PIPELINE,
    *,
    plots: Output = None,
    **reading: Unpack[Reading],
) -> Dips:
    """Measure every dip and burst. `plots` is a folder for a picture of each curve."""
    return Dips(*_tabulation(pipeline, plots, reading).tables(inputs, **reading))


def dips_to(
    inputs: Any,
    output: Output,
    pipeline: str = PIPELINE,
    *,
    summary: Output = None,
    plots: Output = None,
    resume: bool = False,
    **reading: Unpack[Reading],
) -> Counter[str]:
    """Write the events of `dips` in bounded memory, and its stars to `summary`.

    It counts the stars of each status.
    """
    work = _tabulation(pipeline, plots, reading)
    events, stars = work.write(inputs, [output, summary], resume, **reading)
    logging.getLogger("lcplug").info("%d dips and bursts in %d curves", events["ok"], stars.total())
    return stars


def _tabulation(name: str, plots: Output, reading: Reading) -> Tabulation:
    pipeline = lcplug.pipeline_named(name, **reading)
    pipeline.component("features", "dip_summary")
    folder = None if plots is None else Path(plots)
    if folder is not None:
        folder.mkdir(parents=True, exist_ok=True)
    return Tabulation(
        [EVENT_COLUMNS, STAR_COLUMNS],
        partial(_rows, pipeline, folder),
        lambda: [pipeline.recipe(), pipeline.revisions(), folder],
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
) -> tuple[Rows, Rows]:
    summary: DipSummary = pipeline.component("features", "dip_summary")
    event_rows, star_rows = [], []
    for curve in curves:
        prepared, found = measure(pipeline, curve)
        row = lcplug.status_row(prepared)
        star_rows.append(row | found)
        if not found:
            event_rows.append(row)
            continue
        each = [(segment, summary.events(segment)) for segment in prepared.curves]
        events = [event for _, part in each for event in part.found]
        event_rows += [
            row | asdict(event) | {"truncated": str(event.truncated).lower()} for event in events
        ]
        if plots is not None:
            from lcplug_dippers.plots import save_plot

            save_plot(plots, row | found, each)
    return event_rows, star_rows


def command(parser: ArgumentParser) -> Run:
    lcplug.add_table_output(parser)
    parser.add_argument("--summary", metavar="OUT", help="also write a table with a row a star")
    parser.add_argument("--plots", metavar="FOLDER", help="draw each curve with its events shaded")
    parser.add_argument("--pipeline", default=PIPELINE, metavar="NAME", help="default: %(default)s")
    lcplug.add_resume(parser)
    lcplug.add_inputs(parser)

    def run(arguments: Namespace) -> int:
        for option in ("output", "summary"):
            lcplug.check_output(arguments, lcplug.TABLE_SUFFIXES, option)
        options = lcplug.reading(arguments)
        options |= {name: getattr(arguments, name) for name in ("summary", "plots", "resume")}
        return int(
            "error" in dips_to(arguments.paths, arguments.output, arguments.pipeline, **options)
        )

    return run
