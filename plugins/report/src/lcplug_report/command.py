"""`lcplug report`, and the function behind it."""

import logging
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Unpack

from lcplug_core import (
    RESULT_COLUMNS,
    Model,
    Reading,
    Registry,
    Run,
    check_destination,
    map_curves,
    takes_reading,
)
from lcplug_report.packing import script_json
from lcplug_report.pages import write_page
from lcplug_report.sample import Sample
from lcplug_report.selection import WAYS, Row, Selection
from lcplug_report.star import StarPages, panel_views
from lcplug_running import (
    Priors,
    SlowJob,
    add_inputs,
    add_model,
    chosen_model,
    chosen_priors,
    reading,
    router_for,
)
from lcplug_tables import (
    PAGE_SUFFIXES,
    Table,
    TableSource,
    Vetting,
    add_parameters,
    check_output,
    tally,
)

FOR_THE_PAGE = ("page", "key", "vector")


@takes_reading
def report(
    inputs: Any,
    path: str | PathLike[str],
    model: Model | str | PathLike[str] | None = None,
    *,
    priors: Priors = None,
    labels: TableSource | None = None,
    limit: int = 1000,
    select: Literal["uncertain", "novel", "random"] = "uncertain",
    no_panels: bool = False,
    **options: Unpack[Reading],
) -> Table:
    """Write a page on which to look at classified stars, and vet them.

    Parameters
    ----------
    inputs : path, LightCurve, tuple of arrays, table, or a list of these
        Files, folders, stars' names, or curves in memory.
    path : path
        The `.html` file to write.
    model : str, path or Model, optional
        A bundled model's name, a model file or a model; by default, one for each survey.
    priors : dict or 'auto', optional
        The share of each class that is expected among these stars, or 'auto' to estimate it.
    labels : path or table, optional
        An earlier export, whose decisions the page starts with.
    limit : int, default 1000
        The most curves to show.
    select : {'uncertain', 'novel', 'random'}, default 'uncertain'
        Which of each class to show, if there are more.
    no_panels : bool, default False
        Leave out measurements, dips and images, which take most of the time.

    Returns
    -------
    Table
        What `classify` gives.
    """
    check_destination(Path(path), PAGE_SUFFIXES)
    sample = Sample(None if labels is None else Vetting(labels))
    panels = {} if no_panels else panel_views(Registry.of(options.get("registry")))
    job = StarPages(router_for(inputs, model, priors, **options), panels, Selection(limit, select))
    shown = Selection(limit, select)

    def rows() -> Iterator[Row]:
        offered = []
        for row in map_curves(inputs, job if no_panels else SlowJob(job), **options):
            sample.meet(row)
            offered += [row] if "page" in row else []
            if len(offered) == limit:
                shown.offer(offered)
                offered = []
            yield {name: cell for name, cell in row.items() if name not in FOR_THE_PAGE}
        shown.offer(offered)

    table = Table(RESULT_COLUMNS, rows())
    index, pages = script_json(sample.index(table, shown)), [row["page"] for row in shown.rows]
    write_page("report.html", path, title=Path(path).stem, index=index, pages=pages)
    return table


def command(parser: ArgumentParser) -> Run:
    add_model(parser)
    parser.add_argument("-o", "--output", required=True, metavar="PAGE", help="e.g. report.html")
    own = add_parameters(parser, report, labels="CSV", limit="N", select="", no_panels="")
    add_inputs(parser)

    def run(arguments: Namespace) -> int:
        check_output(arguments, PAGE_SUFFIXES)
        options = reading(arguments) | own(arguments)
        model, priors = chosen_model(arguments), chosen_priors(arguments)
        table = report(arguments.paths, arguments.output, model, priors=priors, **options)
        statuses = Counter(table["status"])
        told = tally(statuses)
        if len(table) > arguments.limit:
            told += f"; it shows {arguments.limit:,}, {WAYS[arguments.select]} of each class"
        logging.getLogger("lcplug").info("wrote %s: %s", arguments.output, told)
        return int("error" in statuses)

    return run
