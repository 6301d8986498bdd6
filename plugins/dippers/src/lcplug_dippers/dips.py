"""`lcplug dips`: a table of events, a summary of each star, and plots."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from functools import partial
from pathlib import Path
from typing import Any, Unpack

import lcplug_core as lcplug
from lcplug_core import LightCurve, Pipeline, Prepared, Reading, Run, Unread
from lcplug_dippers.events import Event
from lcplug_dippers.summary import DipSummary
from lcplug_running import (
    Output,
    Tabulation,
    add_inputs,
    add_resume,
    in_memory,
    pipeline_named,
    reading,
    writing,
)
from lcplug_tables import TABLE_SUFFIXES, Table, add_parameters, add_table_output, check_output

PIPELINE = "dips"
TEXT: dict[str, Any] = dict.fromkeys(lcplug.LEADING_COLUMNS, str)
EVENT_COLUMNS = (
    TEXT
    | {field.name: float for field in fields(Event)}
    | dict.fromkeys(("time", "start", "end", "duration_days", "fwhm_days"), "d")
    | {"kind": str, "truncated": str, "note": str}
)
STAR_COLUMNS = (
    TEXT
    | {"morphology": str}
    | dict.fromkeys(["M", "Q", "period_days", *DipSummary.meanings], float)
    | dict.fromkeys(("period_days", "median_duration_days", "P_rot"), "d")
    | {"ansdell_dipper": str, "note": str}
)
Rows = list[dict[str, Any]]


@dataclass(frozen=True)
class Dips:
    """`stars` has a row for each curve. So has `events` for each curve with no answer."""

    events: Table
    stars: Table


@in_memory
def dips(
    inputs: Any, pipeline: str = PIPELINE, *, plots: Output = None, **options: Unpack[Reading]
) -> Tabulation[Dips]:
    """Measure every dip and burst, and give each star a morphology.

    Parameters
    ----------
    inputs : path, LightCurve, tuple of arrays, table, or a list of these
        Files, folders, stars' names, or curves in memory.
    pipeline : str, default 'dips'
        A pipeline that has the extractor `dip_summary`.
    plots : path, optional
        A folder in which to draw each curve with its events shaded.

    Returns
    -------
    Dips
    """
    built = pipeline_named(pipeline, **options)
    built.component("features", "dip_summary")
    if (folder := None if plots is None else Path(plots)) is not None:
        folder.mkdir(parents=True, exist_ok=True)
    kinds, job = [EVENT_COLUMNS, STAR_COLUMNS], partial(_rows, built, folder)
    return Tabulation(
        kinds, job, lambda: [built.recipe(), built.revisions(), folder], Dips, further_columns=dict
    )


dips_to = writing(dips, summary="Also write a table with a row for each star.")


def with_events(pipeline: Pipeline, curve: LightCurve | Unread) -> Prepared:
    """A curve after the pipeline's detrenders. A failure to find its events is its problem."""
    prepared = lcplug.prepare(pipeline, curve)
    lcplug.Batch.of(pipeline, [prepared]).features(["dips"])
    return prepared


def measure(pipeline: Pipeline, curve: LightCurve | Unread) -> tuple[Prepared, dict[str, Any]]:
    """That curve, and its summary if it has no problem."""
    prepared = with_events(pipeline, curve)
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
    add_table_output(parser)
    own = add_parameters(parser, dips_to, summary="OUT", plots="FOLDER", pipeline="NAME")
    add_resume(parser)
    add_inputs(parser)

    def run(arguments: Namespace) -> int:
        for option in ("output", "summary"):
            check_output(arguments, TABLE_SUFFIXES, option)
        options = reading(arguments) | own(arguments) | {"resume": arguments.resume}
        return int("error" in dips_to(arguments.paths, arguments.output, **options))

    return run
