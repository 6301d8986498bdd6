"""The commands that give one row for each curve."""

import json
from argparse import ArgumentParser, Namespace
from typing import Any

from lcplug_core import api
from lcplug_core.commands.options import (
    Run,
    add_inputs,
    add_model,
    add_resume,
    add_table_output,
    check_output,
    chosen_model,
    chosen_priors,
    reading,
)
from lcplug_core.tables.output import TABLE_SUFFIXES
from lcplug_core.tables.writers import screen_cell


def classify(parser: ArgumentParser) -> Run:
    add_model(parser)
    add_table_output(parser)
    add_resume(parser)
    add_inputs(parser)

    def run(arguments: Namespace) -> int:
        check_output(arguments, TABLE_SUFFIXES)
        options = reading(arguments) | {
            "priors": chosen_priors(arguments),
            "resume": arguments.resume,
        }
        model = chosen_model(arguments)
        return int("error" in api.classify_to(arguments.paths, arguments.output, model, **options))

    return run


def features(parser: ArgumentParser) -> Run:
    parser.add_argument("--pipeline", required=True, metavar="NAME", help="see `lcplug pipelines`")
    add_table_output(parser)
    add_resume(parser)
    add_inputs(parser)

    def run(arguments: Namespace) -> int:
        check_output(arguments, TABLE_SUFFIXES)
        given = arguments.paths, arguments.output, arguments.pipeline
        return int(
            "error" in api.features_to(*given, resume=arguments.resume, **reading(arguments))
        )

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
