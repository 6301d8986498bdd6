"""Writes reference.md from the hooks' docstrings and the installed plugins. It needs torch."""

import dataclasses
import inspect
import re
from pathlib import Path

from lcplug_core.discovery import KINDS, ROLES, import_component, installed_plugins
from lcplug_core.hookspecs import BundledModel, Command, Component, Hooks

PAGE = Path(__file__).with_name("reference.md")
OURS = sorted(path.parent.name for path in PAGE.parents[1].glob("plugins/*/pyproject.toml"))
OPENING = """# Reference

`docs/make_reference.py` writes this page from the code. `lcplug plugins NAME` shows the same for
whatever is installed, with the meaning of every feature.
"""


def manual(described: object) -> str:
    """A docstring, with its example fenced."""
    text = inspect.getdoc(described) or ""
    return re.sub(r"(?ms)^(>>> .*?)(\n\n|\Z)", r"```pycon\n\1\n```\2", text)


def row(plugin: str, kind: str, offer: Component) -> str:
    cells = [f"`{offer.name}`", plugin, offer.summary]
    if kind in ROLES:
        fields = dataclasses.fields(import_component(kind, offer.name))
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
        parts.append(f"### `{description.__name__}({names})`\n\n{manual(description)}\n")
    for kind in KINDS:
        columns = ["Name", "Plugin", "What it is", *(["Parameters"] if kind in ROLES else [])]
        table = [f"| {' | '.join(columns)} |", "|---" * len(columns) + "|"]
        table += [
            row(name, kind, o)
            for name in OURS
            for o in installed_plugins()[name].offers.get(kind, ())
        ]
        parts.append(f"## `lcplug_{kind}`\n\n{manual(getattr(Hooks, f'lcplug_{kind}'))}\n")
        parts.append("\n".join(table) + "\n")
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
