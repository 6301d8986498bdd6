"""Options that several commands share."""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from lcplug_core.api import Reading
from lcplug_core.errors import UsageError
from lcplug_core.inputs import File, list_sources
from lcplug_core.lightcurve import VALUE_KINDS
from lcplug_core.output import check_destination, is_result
from lcplug_core.registry import Registry

Run = Callable[[Namespace], int]


def add_registry(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("registry")
    group.add_argument("--registry", metavar="FILE", help="lay this file over the built-in one")
    group.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="change one value in it"
    )


def add_inputs(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a file, or a folder of them")
    parser.add_argument("--jobs", type=int, metavar="N", help="processes (default: all cores)")
    parser.add_argument("--stitch", action="store_true", help="join the curves of each star")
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


def reading(arguments: Namespace) -> Any:
    """The API's keywords for what `add_inputs` parsed."""
    if not any(os.path.lexists(path) for path in arguments.paths):
        raise UsageError(f"no such file or folder: {arguments.paths[0]}")
    registry, pipeline = (
        Registry(arguments.registry, arguments.set),
        getattr(arguments, "pipeline", None),
    )
    for setting in arguments.set:
        section, name = setting.split(".")[:2]
        if section == "pipelines" and pipeline is None:
            raise UsageError(f"--set {setting} needs --pipeline: a model keeps its own recipe")
        if section == "pipelines" and pipeline and name not in registry.lineage(pipeline):
            raise UsageError(f"--set {setting} does not affect the pipeline '{pipeline}'")
    given = {name: getattr(arguments, name) for name in Reading.__annotations__}
    return given | {"registry": registry}


def check_output(arguments: Namespace, suffixes: Collection[str] | None = None) -> None:
    """Refuse an output that cannot be written, or that would replace an input."""
    if arguments.output is None:
        return
    output = Path(arguments.output)
    check_destination(output, suffixes)
    if not output.exists():
        return

    def is_output(path: str | None) -> bool:
        return path is not None and os.path.exists(path) and output.samefile(path)

    others = [getattr(arguments, name, None) for name in ("labels", "model", "registry")]
    files = [file.path for file in list_sources(arguments.paths) if isinstance(file, File)]
    # An earlier result in an input folder is no input.
    if any(map(is_output, others)) or (any(map(is_output, files)) and not is_result(output)):
        raise UsageError(f"cannot write {output}: it is one of the inputs")
