"""Finds the installed plugins and what they announce, without importing any component."""

import json
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import pluggy

from lcplug_core.errors import NotInstalledError, Scalar, UsageError, explain, located, unknown_name
from lcplug_core.hookspecs import BundledModel, Command, Component, Hooks

ROLES = ("loaders", "detrenders", "features", "imagers", "experts", "classifiers", "measurements")
KINDS = (*ROLES, "commands", "exports", "panels", "views", "models", "executors")
DESCRIPTIONS: dict[str, type] = dict.fromkeys([*ROLES, "executors"], Component)
DESCRIPTIONS["models"] = BundledModel
# The plugin that owns what is registered outside any file of plugins.
NOTEBOOK = "registered"
# Source that was changed after this may not be the code that is running.
STARTED = time.time()


@dataclass
class Plugin:
    """One plugin's descriptions by kind, or its error on loading. A lone script has a `file`."""

    name: str
    offers: dict[str, list[Any]] = field(default_factory=dict)
    error: str = ""
    file: Path | None = None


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
    for command in (command for command in offers.get("commands", ()) if command.function):
        export = Command(command.name.replace("-", "_"), command.function, "", command.requires)
        offers.setdefault("exports", []).append(export)
    return Plugin(name, offers)


@cache
def providers(kind: str) -> dict[str, list[str]]:
    """For each name that the project's plugins offer, installed or not, the plugins that it takes.

    The one that offers it comes first. The index is written when the wheel is built.
    """
    scripts = entry_points(group="console_scripts", name="lcplug")
    indexes = (
        script.dist.read_text("extra_metadata/offers.json") for script in scripts if script.dist
    )
    return json.loads(next(filter(None, indexes), "{}")).get(kind, {})


def offered(kind: str) -> dict[str, Any]:
    """Every description of one kind, by name."""
    return {o.name: o for p in installed_plugins().values() for o in p.offers.get(kind, ())}


def owners(kind: str, name: str) -> list[str]:
    """The plugins that offer a name."""
    plugins = installed_plugins().values()
    return [p.name for p in plugins if any(offer.name == name for offer in p.offers.get(kind, ()))]


def sole_owner(kind: str, name: str) -> str:
    """Refuse a name that several plugins offer. That stops only what uses the name."""
    first, *others = owners(kind, name)
    if others:
        both = " and ".join([first, *others])
        raise NotInstalledError(f"'{name}' is claimed by the plugins {both}; rename or remove one")
    return first


def is_known(kind: str, name: str) -> bool:
    return name in offered(kind) or name in providers(kind)


def require_offered(kind: str, name: str) -> None:
    """Refuse a name that no plugin offers, with the way to get it or the nearest that exists."""
    if name in offered(kind):
        return
    if needed := providers(kind).get(name):
        plugin = installed_plugins().get(needed[0])
        remedy = install_command([other for other in needed if other not in installed_plugins()])
        if plugin and plugin.error:
            remedy = f"its plugin {plugin.name} is broken: {plugin.error}"
        raise NotInstalledError(located(name, f"'{name}' is not installed: {remedy}"))
    what = "feature extractor" if kind == "features" else kind.removesuffix("s")
    # A name that was not typed into a registry comes from a model, so it is not misspelt.
    if kind in ROLES and not isinstance(name, Scalar):
        problem = f"it needs the {what} '{name}': install its plugin, or give --plugin"
    else:
        problem = unknown_name(what, name, {*offered(kind), *providers(kind)})
    raise UsageError(located(name, problem + broken_hint()))


def broken_hint() -> str:
    """A name may be unknown because its plugin is broken."""
    broken = [plugin for plugin in installed_plugins().values() if plugin.error]
    return "".join(f" (the plugin {plugin.name} is broken: {plugin.error})" for plugin in broken)


def install_command(plugins: Iterable[str]) -> str:
    folders = " ".join(f"./plugins/{plugin}" for plugin in plugins)
    return f"in a checkout of lcplug, run: pip install {folders}"


def require_ready(kind: str, name: str) -> tuple[str, Any]:
    """The owner and the description of a name, unless something that it needs is missing."""
    require_offered(kind, name)
    owner, offer = sole_owner(kind, name), offered(kind)[name]
    if missing := [module for module in offer.requires if not find_spec(module)]:
        remedy = f"reinstall {owner}"
        if all(module.startswith("lcplug_") for module in missing):
            remedy = install_command(module.removeprefix("lcplug_") for module in missing)
        elif isinstance(offer, Component) and offer.extra:
            remedy = f'in a checkout of lcplug, run: pip install ".[{offer.extra}]"'
        raise NotInstalledError(f"'{name}' needs {', '.join(missing)}: {remedy}")
    return owner, offer


def provided(kind: str, name: str, revision: int | None = None) -> Any:
    """Import the class or function behind a name; for a stored model, that of its `revision`."""
    owner, offer = require_ready(kind, name)
    target = offer.target if revision is None or revision == offer.revision else None
    if (target := target or offer.earlier.get(revision)) is None:
        raise UsageError(
            f"was trained with revision {revision} of {kind}.{name}, but the plugin {owner} "
            f"has only revision {offer.revision}; use the code that it was trained with"
        )
    try:
        return resolve_name(target) if isinstance(target, str) else target
    except (Exception, SystemExit) as error:
        raise NotInstalledError(
            f"'{name}' of plugin {owner} fails to import: {explain(error)}"
        ) from error
