"""What commands share, the plugins' among them: their options, and delivering a table."""

import logging
import os
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any

from lcplug_core.errors import UsageError
from lcplug_core.inputs import Reader, list_sources
from lcplug_core.lightcurve import VALUE_KINDS
from lcplug_core.model import Model
from lcplug_core.modelfile import load_model
from lcplug_core.recipes.registry import Registry
from lcplug_core.roles import ReadOptions
from lcplug_core.running.pools import TIMEOUT_SECONDS
from lcplug_core.running.runs import Reading
from lcplug_core.running.streaming import tally
from lcplug_core.tables.catalogue import Catalogue, TableSource
from lcplug_core.tables.output import (
    TABLE_SUFFIXES,
    check_destination,
    other_than,
)
from lcplug_core.tables.table import Table
from lcplug_core.tables.writers import print_table

Run = Callable[[Namespace], int]
MODEL_SETTING = "model."


def add_registry(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("registry")
    group.add_argument("--registry", metavar="FILE", help="lay this file over the built-in one")
    group.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="change one value in it"
    )


def add_inputs(parser: ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", metavar="PATH", help="a file, a folder, or a star such as 'KIC 1026032'"
    )
    parser.add_argument("--stitch", action="store_true", help="join the curves of each star")
    parser.add_argument("--catalogue", metavar="TABLE", help="your own columns for each star")
    parser.add_argument("--cache", metavar="FOLDER", help="where features are kept, or 'off'")
    add = parser.add_argument_group("running").add_argument
    add("--jobs", type=int, metavar="N", help="worker processes (default: all cores)")
    what = f"give up on a curve after this long (default: {TIMEOUT_SECONDS})"
    add("--timeout", type=float, metavar="SECONDS", help=what)
    add("--scheduler", metavar="ADDRESS", help="run on a Dask cluster: its address, or its file")
    group = parser.add_argument_group(
        "reading",
        "Needed only where a file does not say. Columns go by name or by number from 1; "
        "the error, band and id columns may be 'none'.",
    )
    for name in ("time", "value", "error", "band", "id"):
        group.add_argument(f"--{name}-column", metavar="NAME", help=f"the {name} column")
    group.add_argument("--value-kind", choices=VALUE_KINDS, help="what the values are")
    group.add_argument("--survey", metavar="NAME", help="the survey that the curves are from")
    add_registry(parser)


def add_labels(parser: ArgumentParser) -> None:
    what = "a table with a 'label' column, and an 'id' or 'file' column"
    parser.add_argument("--labels", required=True, metavar="CSV", help=what)


def add_table_output(parser: ArgumentParser) -> None:
    what = f"write a table ({', '.join(TABLE_SUFFIXES)}) instead of printing"
    parser.add_argument("-o", "--output", metavar="OUT", help=what)


def add_resume(parser: ArgumentParser) -> None:
    parser.add_argument("--resume", action="store_true", help="finish an interrupted run of -o")


def add_model(parser: ArgumentParser) -> None:
    parser.add_argument("-m", "--model", help="a bundled name or a file (default: by survey)")
    parser.add_argument(
        "--priors",
        metavar="MIX",
        help="the expected class mix: CLASS=SHARE,... or a table with 'label' and 'share' columns",
    )


def chosen_priors(arguments: Namespace) -> dict[str, float]:
    if (given := arguments.priors) is None:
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


def chosen_model(arguments: Namespace) -> Model | None:
    """The model of `-m`, with each `--set model.NAME=VALUE` applied."""
    settings = [s.removeprefix(MODEL_SETTING) for s in arguments.set if s.startswith(MODEL_SETTING)]
    values = dict(setting.partition("=")[::2] for setting in settings)
    return None if arguments.model is None else load_model(arguments.model, **values)


def reading(arguments: Namespace, pipelines: Collection[str] = ()) -> Any:
    """The API's keywords for what `add_inputs` parsed.

    `pipelines` are those that the command uses, if not just that of `--pipeline`.
    """
    settings = [setting for setting in arguments.set if not setting.startswith(MODEL_SETTING)]
    if settings != arguments.set and getattr(arguments, "model", None) is None:
        raise UsageError("--set model.NAME=VALUE needs -m")
    registry = Registry(arguments.registry, settings)
    if not any(map(os.path.lexists, arguments.paths)):
        reader = Reader(registry.loaders(), ReadOptions())
        if not any(map(reader.locator, arguments.paths)):
            raise UsageError(f"no such file or folder: {arguments.paths[0]}")
    pipelines = pipelines or [name for name in [getattr(arguments, "pipeline", None)] if name]
    for setting in settings:
        section, name = setting.split(".")[:2]
        if section == "pipelines" and not pipelines:
            raise UsageError(f"--set {setting} needs --pipeline: a model keeps its own recipe")
        if section == "pipelines" and all(name not in registry.lineage(p) for p in pipelines):
            used = "' or '".join(pipelines)
            raise UsageError(f"--set {setting} does not affect the pipeline '{used}'")
    given = {name: getattr(arguments, name) for name in Reading.__annotations__}
    return given | {"registry": registry}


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
