"""The commands that say what is installed."""

import dataclasses
from argparse import ArgumentParser, Namespace

from lcplug_core.commands.options import Run, add_registry
from lcplug_core.discovery import (
    ROLES,
    Plugin,
    import_component,
    installed_plugins,
    offered,
    owners,
)
from lcplug_core.errors import NotInstalledError, UsageError, unknown_name
from lcplug_core.modelfile import load_model
from lcplug_core.recipes.assembly import install_command, plugins_needed
from lcplug_core.recipes.registry import Registry


def plugins(parser: ArgumentParser) -> Run:
    parser.add_argument("name", nargs="?", metavar="NAME", help="a plugin or a component")

    def run(arguments: Namespace) -> int:
        found = installed_plugins()
        components = {name for role in ROLES for name in offered(role)}
        if arguments.name not in {None, *found, *components}:
            raise UsageError(unknown_name("plugin", arguments.name, {*found, *components}))
        for plugin in found.values():
            _print_plugin(plugin, arguments.name)
        if not found:
            print("no plugins are installed")
        return 0

    return run


def pipelines(parser: ArgumentParser) -> Run:
    add_registry(parser)

    def run(arguments: Namespace) -> int:
        registry = Registry(arguments.registry, arguments.set)
        working = {name for name, plugin in installed_plugins().items() if not plugin.error}
        for name in registry.pipeline_names:
            recipe = registry.recipe(name)
            needed = list(dict.fromkeys(["formats", *plugins_needed(recipe)]))
            print(f"{name}: {recipe.get('summary') or ''}\n  plugins: {', '.join(needed)}")
            if missing := [plugin for plugin in needed if plugin not in working]:
                print(f"  not ready: {install_command(missing)}")
        return 0

    return run


def models(parser: ArgumentParser) -> Run:
    parser.add_argument("model", nargs="?", metavar="MODEL", help="describe only this name or file")

    def run(arguments: Namespace) -> int:
        bundled = offered("models")
        for name in [arguments.model] if arguments.model else bundled:
            print(f"{name}: {bundled[name].summary}" if name in bundled else name)
            try:
                model = load_model(name)
            except NotInstalledError as error:
                print(f"  not ready: {error}")
                continue
            print(
                f"  pipeline: {model.pipeline.name}, {len(model.pipeline.feature_names)} features"
            )
            print(f"  trained on: {model.training['curves']:,} curves")
            if "adapted_to" in model.training:
                print(f"  adapted to: {model.training['adapted_to']:,} curves")
            mix = (f"{label} {share:.1%}" for label, share in model.training["class_mix"].items())
            print(f"  classes, and their mix: {', '.join(mix)}")
        if not bundled and not arguments.model:
            print(f"no models are installed: {install_command(['models'])}")
        return 0

    return run


def _print_plugin(plugin: Plugin, wanted: str | None) -> None:
    whole = wanted in (None, plugin.name)
    offers = [
        (kind, offer)
        for kind, found in plugin.offers.items()
        for offer in found
        if whole or offer.name == wanted
    ]
    if whole or offers:
        print(f"{plugin.name}: broken: {plugin.error}" if plugin.error else plugin.name)
    for kind, offer in offers:
        print(f"  {kind:12} {offer.name:18} {offer.summary}")
        if rivals := [owner for owner in owners(kind, offer.name) if owner != plugin.name]:
            print(f"      not usable: also claimed by {', '.join(rivals)}")
            continue
        if wanted and kind in ROLES:
            component = import_component(kind, offer.name)
            for field in dataclasses.fields(component):
                default = "" if field.default is dataclasses.MISSING else f" = {field.default}"
                print(f"      parameter {field.name}{default}")
            meanings = getattr(component, "meanings", {})
            # Names that depend on the parameters are shown for their defaults.
            meanings = component().meanings if isinstance(meanings, property) else meanings
            for name, meaning in meanings.items():
                print(f"      {name:28} {meaning}")
