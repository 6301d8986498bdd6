"""What the commands that write a table share."""

import json
import logging
import os
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from lcplug_core import UsageError, check_destination
from lcplug_core.inputs import list_sources
from lcplug_tables.destinations import TABLE_SUFFIXES, other_than
from lcplug_tables.table import Table
from lcplug_tables.writers import print_table


def add_table_output(parser: ArgumentParser) -> None:
    what = f"write a table ({', '.join(TABLE_SUFFIXES)}) instead of printing"
    parser.add_argument("-o", "--output", metavar="OUT", help=what)


def check_output(
    arguments: Namespace, suffixes: Collection[str] | None = None, option: str = "output"
) -> None:
    """Refuse an option's file if it cannot be written, or would replace an input or another."""
    if getattr(arguments, option) is None:
        return
    output = Path(getattr(arguments, option))
    check_destination(output, suffixes)
    others = list(
        _texts([v for name, v in vars(arguments).items() if name not in (option, "paths")])
    )
    if any(Path(text).resolve() == output.resolve() for text in others):
        raise UsageError(f"cannot write {output}: it is one of the inputs, or another output")
    if output.exists():
        if any(os.path.exists(text) and output.samefile(text) for text in others):
            raise UsageError(f"cannot write {output}: it is one of the inputs")
        other_than(output, list_sources(getattr(arguments, "paths", [])))


def _texts(given: object) -> Iterator[str]:
    if isinstance(given, str):
        yield given
    for part in given if isinstance(given, list) else ():
        yield from _texts(part)


def deliver(table: Table, output: str | None) -> int:
    """Write or print a table, and give the exit status that its `status` column calls for."""
    statuses = Counter(table["status"] if "status" in table.columns else ["rows"] * len(table))
    if output is not None:
        table.write(output)
        logging.getLogger("lcplug").info("wrote %s: %s", output, tally(statuses))
    else:
        print_table(table.kinds, [table.to_dict()])
    return int("error" in statuses)


def tally(statuses: Counter[str]) -> str:
    return ", ".join(f"{count:,} {status}" for status, count in statuses.items()) or "no rows"


def as_json(report: dict[str, Any]) -> str:
    """JSON has no NaN or infinity, so they become null."""
    return json.dumps(json.loads(json.dumps(report), parse_constant=lambda _: None), indent=1)
