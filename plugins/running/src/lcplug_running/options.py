"""The options of the commands that read light curves."""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Collection
from glob import iglob
from typing import Any, Unpack

from lcplug_core import (
    Model,
    Pipeline,
    Reading,
    ReadOptions,
    Registry,
    UsageError,
    load_model,
    read,
)
from lcplug_core.inputs import Reader
from lcplug_core.run import registry_of
from lcplug_running.priors import AUTO, Priors
from lcplug_tables import Catalogue, TableSource, add_parameters

MODEL_SETTING = "model."


def add_registry(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("registry").add_argument
    add("--registry", metavar="FILE", help="lay this file over the built-in one")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="change one value in it")


def add_inputs(parser: ArgumentParser) -> None:
    """Add the paths, and an option for each keyword of `Reading`."""
    what = "a file, a folder, or a star such as 'KIC 1026032'"
    parser.add_argument("paths", nargs="+", metavar="PATH", help=what)
    add_parameters(parser, read, stitch="", star="NAME", catalogue="TABLE", mask="RANGES")
    group = parser.add_argument_group("running")
    add_parameters(group, read, jobs="N", timeout="SECONDS", scheduler="ADDRESS")
    group = parser.add_argument_group(
        "reading", "Needed only where a file does not say. Columns go by name or by number from 1."
    )
    columns = {name: "NAME" for name in Reading.__annotations__ if name.endswith("_column")}
    add_parameters(group, read, **columns, value_kind="", survey="NAME")
    add_registry(parser)


def add_resume(parser: ArgumentParser) -> None:
    parser.add_argument("--resume", action="store_true", help="finish an interrupted run of -o")


def add_model(parser: ArgumentParser) -> None:
    parser.add_argument("-m", "--model", help="a bundled name or a file (default: by survey)")
    parser.add_argument(
        "--priors",
        metavar="MIX",
        help="the expected class mix: CLASS=SHARE,..., a table with 'label' and 'share' columns, "
        "or 'auto' to estimate it from these stars",
    )


def chosen_priors(arguments: Namespace) -> Priors:
    if (given := arguments.priors) in (None, AUTO):
        return given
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
    if not any(os.path.lexists(path) or _matches(path) for path in arguments.paths):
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


def _matches(pattern: str) -> bool:
    return any(iglob(os.path.expanduser(pattern), recursive=True))


def pipeline_named(name: str, **options: Unpack[Reading]) -> Pipeline:
    """A pipeline of the registry that `options` gives."""
    return registry_of(options).pipeline(name)
