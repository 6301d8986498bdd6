"""The commands that give one row for each curve."""

import json
import logging
import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from typing import Any

from lcplug_core import api
from lcplug_core.commands.options import Run, add_inputs, check_output, reading
from lcplug_core.output import TABLE_SUFFIXES, format_columns, screen_cell, write_csv
from lcplug_core.table import Table

OUTPUT_HELP = f"write a table ({', '.join(TABLE_SUFFIXES)}) instead of printing"


def classify(parser: ArgumentParser) -> Run:
    parser.add_argument("-m", "--model", help="a bundled name or a file (default: by survey)")
    parser.add_argument("-o", "--output", metavar="OUT", help=OUTPUT_HELP)
    add_inputs(parser)

    def run(arguments: Namespace) -> int:
        check_output(arguments, TABLE_SUFFIXES)
        table = api.classify(arguments.paths, arguments.model, **reading(arguments))
        return _deliver(table, arguments.output)

    return run


def features(parser: ArgumentParser) -> Run:
    parser.add_argument("--pipeline", required=True, metavar="NAME", help="see `lcplug pipelines`")
    parser.add_argument("-o", "--output", metavar="OUT", help=OUTPUT_HELP)
    add_inputs(parser)

    def run(arguments: Namespace) -> int:
        check_output(arguments, TABLE_SUFFIXES)
        table = api.features(arguments.paths, arguments.pipeline, **reading(arguments))
        return _deliver(table, arguments.output)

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


def _readable(report: dict[str, Any]) -> str:
    dropped = [f"{count} {reason}" for reason, count in report.get("dropped", {}).items()]
    report = report | {"bands": ", ".join(report.get("bands", ())), "dropped": ", ".join(dropped)}
    shown = {name: value for name, value in report.items() if value not in ("", None)}
    return "\n".join(f"{name:14}{screen_cell(value)}" for name, value in shown.items())


def _deliver(table: Table, output: str | None) -> int:
    statuses = Counter(table["status"])
    if output is not None:
        table.write(output)
        tally = ", ".join(f"{count:,} {status}" for status, count in statuses.items())
        logging.getLogger("lcplug").info("wrote %s: %s", output, tally or "no rows")
    elif sys.stdout.isatty():
        print(format_columns(table.to_dict()))
    else:
        write_csv(table.to_dict(), sys.stdout)
    return int("error" in statuses)
