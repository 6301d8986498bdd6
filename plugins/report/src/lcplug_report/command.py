"""`lcplug report`, and the function behind it."""

import hashlib
import logging
import math
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

from lcplug_core import (
    PAGE_SUFFIXES,
    RESULT_COLUMNS,
    SOURCE_SEPARATOR,
    Model,
    Reading,
    Run,
    Table,
    add_inputs,
    add_model,
    check_destination,
    check_output,
    chosen_model,
    chosen_priors,
    map_curves,
    panel_views,
    reading,
    router,
    tally,
)
from lcplug_report.packing import number, script_json
from lcplug_report.pages import write_page
from lcplug_report.selection import WAYS, Row, Selection, group_of
from lcplug_report.star import StarPages

LIMIT = 1000
SELECT = "uncertain"
LISTED_NUMBERS = ("probability", "novelty", "period_days", "amplitude_mag")


def report(
    inputs: Any,
    path: str | PathLike[str],
    model: Model | str | PathLike[str] | None = None,
    *,
    priors: Mapping[str, float] | None = None,
    limit: int = LIMIT,
    select: str = SELECT,
    **options: Unpack[Reading],
) -> Table:
    """Write the page for looking at, and vetting, classified curves. Returns `classify`'s table.

    Of more than `limit` curves, it shows from each class those that `select` asks for.
    """
    check_destination(Path(path), PAGE_SUFFIXES)
    job = StarPages(router(model, priors, **options), panel_views(), Selection(limit, select))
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
    add = parser.add_argument
    add_model(parser)
    add("-o", "--output", required=True, metavar="PAGE", help="e.g. report.html")
    add("--limit", type=int, default=LIMIT, metavar="N", help=f"curves shown (default: {LIMIT})")
    what = f"which of each class to show, if there are more (default: {SELECT})"
    add("--select", choices=WAYS, default=SELECT, help=what)
    add_inputs(parser)

    def run(arguments: Namespace) -> int:
        check_output(arguments, PAGE_SUFFIXES)
        options = reading(arguments) | {"limit": arguments.limit, "select": arguments.select}
        model, priors = chosen_model(arguments), chosen_priors(arguments)
        table = report(arguments.paths, arguments.output, model, priors=priors, **options)
        statuses = Counter(table["status"])
        told = tally(statuses)
        if len(table) > arguments.limit:
            told += f"; it shows {arguments.limit:,}, {WAYS[arguments.select]} of each class"
        logging.getLogger("lcplug").info("wrote %s: %s", arguments.output, told)
        return int("error" in statuses)

    return run
