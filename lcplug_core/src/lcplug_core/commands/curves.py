"""The commands that give one row for each curve."""

import json
import os
from argparse import ArgumentParser, Namespace
from typing import Any

from lcplug_core import api
from lcplug_core.catalogue import Catalogue, TableSource
from lcplug_core.commands.options import (
    Run,
    add_inputs,
    add_table_output,
    check_output,
    chosen_model,
    deliver,
    reading,
)
from lcplug_core.errors import UsageError
from lcplug_core.output import TABLE_SUFFIXES, screen_cell


def classify(parser: ArgumentParser) -> Run:
    parser.add_argument("-m", "--model", help="a bundled name or a file (default: by survey)")
    parser.add_argument(
        "--priors",
        metavar="MIX",
        help="the expected class mix: CLASS=SHARE,... or a table with 'label' and 'share' columns",
    )
    add_table_output(parser)
    add_inputs(parser)

    def run(arguments: Namespace) -> int:
        check_output(arguments, TABLE_SUFFIXES)
        options = reading(arguments) | {"priors": _priors(arguments.priors)}
        table = api.classify(arguments.paths, chosen_model(arguments), **options)
        return deliver(table, arguments.output)

    return run


def features(parser: ArgumentParser) -> Run:
    parser.add_argument("--pipeline", required=True, metavar="NAME", help="see `lcplug pipelines`")
    add_table_output(parser)
    add_inputs(parser)

    def run(arguments: Namespace) -> int:
        check_output(arguments, TABLE_SUFFIXES)
        table = api.features(arguments.paths, arguments.pipeline, **reading(arguments))
        return deliver(table, arguments.output)

    return run


def inspect(parser: ArgumentParser) -> Run:
    parser.add_argument("--json", action="store_true", help="print a list of objects")
    add_inputs(parser)

    def run(arguments: Namespace) -> int:
        reports = api.inspect(arguments.paths, **reading(arguments))
        if arguments.json:
            print(json.dumps(reports, indent=1))
        else:
            print("\n\n".join(map(_readable, reports)))
        return int(any(report["status"] == "error" for report in reports))

    return run


def _priors(given: str | None) -> dict[str, float]:
    if given is None:
        return {}
    rows: TableSource = given
    if "=" in given and not os.path.exists(given):
        pairs = (pair.partition("=") for pair in given.split(",") if pair.strip())
        rows = [{"label": label, "share": share} for label, _, share in pairs]
    table = Catalogue(rows, needed=["label", "share"], keys=())
    priors = dict(zip(table.texts("label"), table.numbers("share").tolist(), strict=True))
    if len(priors) < len(table.rows):
        raise UsageError("the priors give a class twice")
    return priors


def _readable(report: dict[str, Any]) -> str:
    dropped = [f"{count} {reason}" for reason, count in report.get("dropped", {}).items()]
    report = report | {"bands": ", ".join(report.get("bands", ())), "dropped": ", ".join(dropped)}
    shown = {name: value for name, value in report.items() if value not in ("", None)}
    return "\n".join(f"{name:14}{screen_cell(value)}" for name, value in shown.items())
