"""Finds the installed plugins and what they announce, without importing any component."""

from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import entry_points
from importlib.util import find_spec
from pkgutil import resolve_name
from typing import Any

import pluggy

from lcplug_core.errors import NotInstalledError, UsageError, explain
from lcplug_core.hookspecs import Hooks

ROLES = ("loaders", "detrenders", "features", "imagers", "experts", "classifiers")
KINDS = (*ROLES, "commands", "models")


@dataclass
class Plugin:
    """One plugin's descriptions by kind, or the error that it gave on loading."""

    name: str
    offers: dict[str, list[Any]] = field(default_factory=dict)
    error: str = ""


@cache
def installed_plugins() -> dict[str, Plugin]:
    """The plugins by name. One that fails to load is kept, with its error."""
    found = {}
    for entry in sorted(entry_points(group="lcplug"), key=lambda entry: entry.name):
        try:
            found[entry.name] = describe_plugin(entry.name, entry.load())
        except Exception as error:
            found[entry.name] = Plugin(entry.name, error=explain(error))
    return found


def describe_plugin(name: str, module: object) -> Plugin:
    """Call a plugin's hooks. Each has a manager of its own, so that a fault names its owner."""
    manager = pluggy.PluginManager("lcplug")
    manager.add_hookspecs(Hooks)
    manager.register(module, name)
    manager.check_pending()
    answers = {kind: getattr(manager.hook, f"lcplug_{kind}")() for kind in KINDS}
    return Plugin(name, {kind: list(found[0]) for kind, found in answers.items() if found})


def offered(kind: str) -> dict[str, Any]:
    """Every description of one kind, by name."""
    plugins = installed_plugins().values()
    return {offer.name: offer for plugin in plugins for offer in plugin.offers.get(kind, ())}


def import_component(role: str, name: str) -> Any:
    """Import the class behind a component's name."""
    owners = [
        plugin.name
        for plugin in installed_plugins().values()
        if any(offer.name == name for offer in plugin.offers.get(role, ()))
    ]
    if len(owners) > 1:
        raise UsageError(f"'{name}' is claimed by the plugins {' and '.join(owners)}; remove one")
    component = offered(role)[name]
    if missing := [module for module in component.requires if find_spec(module) is None]:
        remedy = f"reinstall {owners[0]}"
        if component.extra:
            remedy = f'in a checkout of lcplug, run: pip install ".[{component.extra}]"'
        raise NotInstalledError(f"'{name}' needs {', '.join(missing)}: {remedy}")
    try:
        return resolve_name(component.target)
    except Exception as error:
        raise NotInstalledError(
            f"'{name}' of plugin {owners[0]} fails to import: {explain(error)}"
        ) from error
