"""`lcplug plugins`, the core's one command, and the function behind it."""

from argparse import ArgumentParser, Namespace
from dataclasses import MISSING, fields
from typing import Any

from lcplug_core import discovery
from lcplug_core.discovery import ROLES, installed_plugins, offered
from lcplug_core.errors import UsageError, unknown_name
from lcplug_core.hookspecs import Run


def plugins(name: str | None = None) -> list[dict[str, Any]]:
    """List what the installed plugins offer.

    Parameters
    ----------
    name : str, optional
        Only this plugin or component, with each one's `parameters` and features' `meanings`.

    Returns
    -------
    list of dict
        Each plugin's `name`, any `error` on loading, and its `offers`.
    """
    known = {*installed_plugins(), *(name for role in ROLES for name in offered(role))}
    if name is not None and name not in known:
        raise UsageError(unknown_name("plugin", name, known))
    rows = []
    for plugin in installed_plugins().values():
        offers = [
            _offer(plugin.name, kind, offer, in_detail=name is not None)
            for kind, found in plugin.offers.items()
            for offer in found
            if kind != "exports" and name in (None, plugin.name, offer.name)
        ]
        if offers or name in (None, plugin.name):
            rows.append({"name": plugin.name, "error": plugin.error, "offers": offers})
    return rows


def _offer(plugin: str, kind: str, offer: Any, in_detail: bool) -> dict[str, Any]:
    rivals = [owner for owner in discovery.owners(kind, offer.name) if owner != plugin]
    row = {"kind": kind, "name": offer.name, "summary": offer.summary, "also_claimed_by": rivals}
    if in_detail and kind in ROLES and not rivals:
        component = discovery.provided(kind, offer.name)
        row["parameters"] = {field.name: field.default for field in fields(component)}
        if kind in ("features", "measurements"):
            # Names that depend on the parameters are shown for their defaults.
            is_fixed = not isinstance(component.meanings, property)
            row["meanings"] = (component if is_fixed else component()).meanings
    return row


def command(parser: ArgumentParser) -> Run:
    parser.add_argument("name", nargs="?", metavar="NAME", help="a plugin or a component")

    def run(arguments: Namespace) -> int:
        for plugin in plugins(arguments.name):
            print(plugin["name"] + (plugin["error"] and f": broken: {plugin['error']}"))
            for offer in plugin["offers"]:
                print("  {kind:12} {name:18} {summary}".format_map(offer))
                if rivals := ", ".join(offer["also_claimed_by"]):
                    print(f"      not usable: also claimed by {rivals}")
                for name, default in offer.get("parameters", {}).items():
                    print(f"      parameter {name}" + f" = {default}" * (default is not MISSING))
                for name, meaning in offer.get("meanings", {}).items():
                    print(f"      {name:28} {meaning}")
        if not installed_plugins():
            print("no plugins are installed")
        return 0

    return run
