"""Finds the installed plugins and what they announce, without importing any component."""

import time
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import entry_points
from importlib.util import find_spec
from pkgutil import resolve_name
from typing import Any

import pluggy

from lcplug_core.errors import NotInstalledError, explain
from lcplug_core.hookspecs import BundledModel, Command, Component, Hooks

ROLES = ("loaders", "detrenders", "features", "imagers", "experts", "classifiers")
KINDS = (*ROLES, "commands", "panels", "views", "models", "executors")
DESCRIPTIONS: dict[str, type] = dict.fromkeys([*ROLES, "executors"], Component)
DESCRIPTIONS["models"] = BundledModel
# The plugin that owns what is registered outside any file of plugins.
NOTEBOOK = "registered"
# Source that was changed after this may not be the code that is running.
STARTED = time.time()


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
        except (Exception, SystemExit) as error:
            found[entry.name] = Plugin(entry.name, error=explain(error))
    return found


def describe_plugin(name: str, module: object) -> Plugin:
    """Call a plugin's hooks. Each has a manager of its own, so that a fault names its owner."""
    manager = pluggy.PluginManager("lcplug")
    manager.add_hookspecs(Hooks)
    manager.register(module, name)
    manager.check_pending()
    answers = {kind: getattr(manager.hook, f"lcplug_{kind}")() for kind in KINDS}
    offers = {kind: list(found[0]) for kind, found in answers.items() if found}
    for kind, found in offers.items():
        wanted = DESCRIPTIONS.get(kind, Command)
        if not all(isinstance(offer, wanted) for offer in found):
            raise TypeError(f"lcplug_{kind} must return a list of {wanted.__name__}")
    return Plugin(name, offers)


def offered(kind: str) -> dict[str, Any]:
    """Every description of one kind, by name."""
    plugins = installed_plugins().values()
    return {offer.name: offer for plugin in plugins for offer in plugin.offers.get(kind, ())}


def owners(kind: str, name: str) -> list[str]:
    """The plugins that offer a name."""
    plugins = installed_plugins().values()
    return [p.name for p in plugins if any(offer.name == name for offer in p.offers.get(kind, ()))]


def sole_owner(kind: str, name: str) -> str:
    """Refuse a name that several plugins offer. That stops only what uses the name."""
    first, *others = owners(kind, name)
    if others:
        claimants = " and ".join([first, *others])
        raise NotInstalledError(
            f"'{name}' is claimed by the plugins {claimants}; rename or remove one"
        )
    return first


def import_component(kind: str, name: str) -> Any:
    """Import the class behind a component's name, or the function behind a command's."""
    owner, offer = sole_owner(kind, name), offered(kind)[name]
    if missing := [module for module in getattr(offer, "requires", ()) if not find_spec(module)]:
        remedy = f"reinstall {owner}"
        if offer.extra:
            remedy = f'in a checkout of lcplug, run: pip install ".[{offer.extra}]"'
        raise NotInstalledError(f"'{name}' needs {', '.join(missing)}: {remedy}")
    try:
        return resolve_name(offer.target) if isinstance(offer.target, str) else offer.target
    except (Exception, SystemExit) as error:
        raise NotInstalledError(
            f"'{name}' of plugin {owner} fails to import: {explain(error)}"
        ) from error
