"""The commands that list what can be run, and their functions."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from lcplug_core import Registry, Run, load_model
from lcplug_core.discovery import (
    install_command,
    installed_plugins,
    offered,
    owners,
    providers,
    require_ready,
)
from lcplug_core.errors import NotInstalledError
from lcplug_core.modelfile import MANIFEST
from lcplug_core.recipes.assembly import ROLE_OF_KEY, listed_steps
from lcplug_core.recipes.registry import built_in
from lcplug_running.options import add_registry

Rows = list[dict[str, Any]]


def pipelines(registry: Any = None) -> Rows:
    """List the registry's pipelines.

    Parameters
    ----------
    registry : path or Registry, optional
        A file to lay over the built-in registry.

    Returns
    -------
    list of dict
        Each pipeline's `name`, `summary`, the `plugins` that it needs, and those `missing`.
    """
    registry, rows = Registry.of(registry), []
    working = {name for name, plugin in installed_plugins().items() if not plugin.error}
    for name in registry.pipeline_names:
        needed, summary = (
            _plugins_needed(registry, name),
            registry.recipe(name).get("summary") or "",
        )
        missing = [plugin for plugin in needed if plugin not in working]
        rows.append({"name": name, "summary": summary, "plugins": needed, "missing": missing})
    return rows


def _plugins_needed(registry: Registry, name: str) -> list[str]:
    """The plugins that offer a pipeline's components, whether they are installed or not."""
    recipe, steps = registry.recipe(name), [("loaders", one) for one in built_in()["loaders"]]
    for key, role in ROLE_OF_KEY.items():
        steps += [(role, step) for step, _ in listed_steps(recipe.get(key), key)]
    found = (owners(role, step) or providers(role).get(step, ()) for role, step in steps)
    return list(dict.fromkeys(plugin for plugins in found for plugin in plugins))


def models(model: Any = None) -> Rows:
    """List the bundled models.

    Parameters
    ----------
    model : str or path, optional
        Describe only the model of this name or file.

    Returns
    -------
    list of dict
        Each model's `name`, `summary`, `pipeline`, number of `features`, training `curves` and
        `class_mix`; or the `error` that keeps it from opening here.
    """
    bundled, rows = offered("models"), []
    for name in [model] if model else bundled:
        row = {"name": str(name), "summary": bundled[name].summary if name in bundled else ""}
        try:
            facts = _opened_facts(name) if model else _stored_facts(bundled[name].path)
        except NotInstalledError as error:
            rows.append(row | {"error": str(error)})
        else:
            rows.append(row | {key: value for key, value in facts.items() if key != "marks"})
    return rows


def _opened_facts(model: Any) -> dict[str, Any]:
    pipeline = (opened := load_model(model)).pipeline
    return {"pipeline": pipeline.name, "features": len(pipeline.feature_names)} | opened.training


def _stored_facts(path: Path) -> dict[str, Any]:
    """The same without importing the model's components, which takes seconds with torch."""
    with ZipFile(path) as archive:
        manifest = json.loads(archive.read(MANIFEST))
    for key, _, step in (name.partition(".") for name in manifest["revisions"]):
        require_ready(ROLE_OF_KEY[key], step)
    recipe = {"pipeline": manifest["pipeline"], "features": len(manifest["features"])}
    return recipe | manifest["training"]


def pipelines_command(parser: ArgumentParser) -> Run:
    add_registry(parser)

    def run(arguments: Namespace) -> int:
        for row in pipelines(Registry(arguments.registry, arguments.set)):
            print(f"{row['name']}: {row['summary']}\n  plugins: {', '.join(row['plugins'])}")
            if row["missing"]:
                print(f"  not ready: {install_command(row['missing'])}")
        return 0

    return run


def models_command(parser: ArgumentParser) -> Run:
    parser.add_argument("model", nargs="?", metavar="MODEL", help="describe only this name or file")

    def run(arguments: Namespace) -> int:
        for row in (rows := models(arguments.model)):
            print(row["name"] + (row["summary"] and f": {row['summary']}"))
            if "error" in row:
                print(f"  not ready: {row['error']}")
                continue
            print("  pipeline: {pipeline}, {features} features".format_map(row))
            print(f"  trained on: {row['curves']:,} curves")
            if "adapted_to" in row:
                print(f"  adapted to: {row['adapted_to']:,} curves")
            mix = (f"{label} {share:.1%}" for label, share in row["class_mix"].items())
            print(f"  classes, and their mix: {', '.join(mix)}")
        if not rows:
            needed = {plugin for plugin, *_ in providers("models").values()}
            print(f"no models are installed: {install_command(needed)}")
        return 0

    return run
