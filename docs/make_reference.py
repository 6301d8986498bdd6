"""Writes reference.md from the hooks' docstrings and the installed plugins. It needs torch."""

import dataclasses
import inspect
from pathlib import Path

from lcplug_core import batch_roles, roles
from lcplug_core.discovery import KINDS, ROLES, installed_plugins, provided
from lcplug_core.hookspecs import BundledModel, Command, Component, Hooks
from lcplug_moe import protocols
from lcplug_running import pools

PAGE = Path(__file__).with_name("reference.md")
PROTOCOLS = {
    "loaders": (roles.Loader, roles.Locator, roles.PartLoader),
    "detrenders": (roles.Detrender,),
    "features": (roles.FeatureExtractor, roles.PartialExtractor, roles.Summariser, roles.Reviser),
    "imagers": (roles.Imager, protocols.DeviceImager),
    "experts": (batch_roles.Expert, protocols.MaskingExpert, protocols.FrozenExpert),
    "classifiers": (
        *(batch_roles.Classifier, batch_roles.WithColumns, batch_roles.WithCoordinates),
        protocols.BackboneHost,
    ),
    "measurements": (roles.Measurement,),
    "executors": (pools.Executor, pools.Pool),
}
OURS = sorted(path.parent.name for path in PAGE.parents[1].glob("plugins/*/pyproject.toml"))
OPENING = """# Reference

`docs/make_reference.py` writes this page from the code. `lcplug plugins NAME` shows the same for
whatever is installed, with the meaning of every feature.
"""


def source(*classes: type) -> str:
    return "```text\n" + "\n".join(map(inspect.getsource, classes)) + "```\n"


def row(plugin: str, kind: str, offer: Component) -> str:
    cells = [f"`{offer.name}`", plugin, offer.summary]
    if kind in ROLES:
        fields = dataclasses.fields(provided(kind, offer.name))
        cells.append(", ".join(f"`{field.name}={shown(field.default)}`" for field in fields))
    return f"| {' | '.join(cells)} |"


def shown(default: object) -> str:
    if default is dataclasses.MISSING or dataclasses.is_dataclass(default):
        return "{...}"
    if isinstance(default, tuple):
        return f"[{', '.join(map(shown, default))}]"
    if isinstance(default, float):
        return f"{default:g}"
    return "null" if default is None else str(default)


def reference() -> str:
    parts = [OPENING, "## What a hook returns\n"]
    for description in (Component, Command, BundledModel):
        names = ", ".join(field.name for field in dataclasses.fields(description))
        parts.append(f"### `{description.__name__}({names})`\n\n{inspect.getdoc(description)}\n")
    parts += ["## What a component may declare\n", source(roles.Traits)]
    for kind in KINDS:
        columns = ["Name", "Plugin", "What it is", *(["Parameters"] if kind in ROLES else [])]
        table = [f"| {' | '.join(columns)} |", "|---" * len(columns) + "|"]
        table += [
            row(name, kind, o)
            for name in OURS
            for o in installed_plugins()[name].offers.get(kind, ())
        ]
        parts.append(f"## `lcplug_{kind}`\n\n{inspect.getdoc(getattr(Hooks, f'lcplug_{kind}'))}\n")
        parts += [source(*PROTOCOLS[kind])] if kind in PROTOCOLS else []
        if kind == "exports":
            offers = {name: installed_plugins()[name].offers.get(kind, ()) for name in OURS}
            names = {p: ", ".join(f"`{o.name}`" for o in found) for p, found in offers.items()}
            table = ["| Plugin | Names |", "|---|---|"]
            table += [f"| {plugin} | {listed} |" for plugin, listed in names.items() if listed]
        parts.append("\n".join(table) + "\n")
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
