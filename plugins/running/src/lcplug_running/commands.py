"""The commands that give one row for each curve."""

import json
from argparse import ArgumentParser, Namespace
from typing import Any

from lcplug_core import Run
from lcplug_running import functions
from lcplug_running.options import (
    add_inputs,
    add_model,
    add_resume,
    chosen_model,
    chosen_priors,
    reading,
)
from lcplug_tables import TABLE_SUFFIXES, add_parameters, add_table_output, check_output
from lcplug_tables.writers import screen_cell


def classify_command(parser: ArgumentParser) -> Run:
    add_model(parser)
    add_table_output(parser)
    add_resume(parser)
    add_inputs(parser)

    def run(arguments: Namespace) -> int:
        check_output(arguments, TABLE_SUFFIXES)
        options = reading(arguments) | {"resume": arguments.resume}
        options |= {"priors": chosen_priors(arguments), "model": chosen_model(arguments)}
        return int("error" in functions.classify_to(arguments.paths, arguments.output, **options))

    return run


def features_command(parser: ArgumentParser) -> Run:
    own = add_parameters(parser, functions.features, pipeline="NAME", cache="FOLDER")
    add_table_output(parser)
    add_resume(parser)
    add_inputs(parser)

    def run(arguments: Namespace) -> int:
        check_output(arguments, TABLE_SUFFIXES)
        options = reading(arguments) | own(arguments) | {"resume": arguments.resume}
        return int("error" in functions.features_to(arguments.paths, arguments.output, **options))

    return run


def inspect_command(parser: ArgumentParser) -> Run:
    parser.add_argument("--json", action="store_true", help="print a list of objects")
    add_inputs(parser)

    def run(arguments: Namespace) -> int:
        reports = functions.inspect(arguments.paths, **reading(arguments))
        if arguments.json:
            print(json.dumps(reports, indent=1))
        else:
            print("\n\n".join(map(_readable, reports)))
        return int(any(report["status"] == "error" for report in reports))

    return run


def _readable(report: dict[str, Any]) -> str:
    dropped = [f"{count} {reason}" for reason, count in report.get("dropped", {}).items()]
    report = report | {"bands": ", ".join(report.get("bands", ())), "dropped": ", ".join(dropped)}
    report["sectors"] = ", ".join(map(str, report.get("sectors", ())))
    # The usual rounding would hide half a day, or an arcsecond.
    report |= {n: f"{report[n]:.10g}" for n in ("time_zero", "ra_deg", "dec_deg") if report.get(n)}
    shown = {name: value for name, value in report.items() if value not in ("", None)}
    return "\n".join(f"{name:14}{screen_cell(value)}" for name, value in shown.items())
