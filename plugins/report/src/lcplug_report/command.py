"""`lcplug report`, and the function behind it."""

import hashlib
import logging
import math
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
    Run,
    check_destination,
    map_curves,
    takes_reading,
)
from lcplug_report.packing import number, script_json
from lcplug_report.pages import write_page
from lcplug_report.selection import WAYS, Row, Selection, group_of
from lcplug_report.star import StarPages, panel_views
from lcplug_running import (
    Priors,
    add_inputs,
    add_model,
    chosen_model,
    chosen_priors,
    reading,
    router_for,
)
from lcplug_tables import (
    PAGE_SUFFIXES,
    SOURCE_SEPARATOR,
    Table,
    add_parameters,
    check_output,
    tally,
)

LISTED_NUMBERS = ("probability", "novelty", "period_days", "amplitude_mag")


@takes_reading
def report(
    inputs: Any,
    path: str | PathLike[str],
    model: Model | str | PathLike[str] | None = None,
    *,
    priors: Priors = None,
    limit: int = 1000,
    select: Literal["uncertain", "novel", "random"] = "uncertain",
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
    limit : int, default 1000
        The most curves to show.
    select : {'uncertain', 'novel', 'random'}, default 'uncertain'
        Which of each class to show, if there are more.

    Returns
    -------
    Table
        What `classify` gives.
    """
    check_destination(Path(path), PAGE_SUFFIXES)
    job = StarPages(
        router_for(inputs, model, priors, **options), panel_views(), Selection(limit, select)
    )
    shown = Selection(limit, select)

    def rows() -> Iterator[Row]:
        offered = []
        for row in map_curves(inputs, job, **options):
            offered += [row] if "page" in row else []
            if len(offered) == limit:
                shown.offer(offered)
                offered = []
            yield {name: cell for name, cell in row.items() if name != "page"}
        shown.offer(offered)

    table = Table(RESULT_COLUMNS, rows())
    index = script_json(_index(table, shown))
    title, pages = Path(path).stem, [row["page"] for row in shown.rows]
    # The browser files decisions under this, since all local pages may share one store.
    identity = hashlib.sha256("".join([ascii(title), index, *pages]).encode()).hexdigest()[:32]
    write_page("report.html", path, title=title, identity=identity, index=index, pages=pages)
    return table


def _index(table: Table, shown: Selection) -> dict[str, Any]:
    """What the page needs at once. The rest is decoded a star at a time."""
    stars = [
        {name: row.get(name, "") for name in ("id", "label", "model", "note")}
        | {"group": group_of(row), "files": row["source"].split(SOURCE_SEPARATOR)}
        | {name: number(row.get(name, math.nan)) for name in LISTED_NUMBERS}
        for row in shown.rows
    ]
    classes = [name.removeprefix("p_") for name in table.columns if name.startswith("p_")]
    return {
        "stars": stars,
        "classes": sorted(classes),
        "counts": sorted(Counter(map(group_of, table)).items()),
        "total": len(table),
        "selection": WAYS[shown.way],
    }


def command(parser: ArgumentParser) -> Run:
    add_model(parser)
    parser.add_argument("-o", "--output", required=True, metavar="PAGE", help="e.g. report.html")
    own = add_parameters(parser, report, limit="N", select="")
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
