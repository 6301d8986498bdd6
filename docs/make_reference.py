"""Writes reference.md from the installed plugins. It needs torch."""

import dataclasses
from pathlib import Path

from lcplug_core.discovery import KINDS, ROLES, installed_plugins, provided
from lcplug_core.hookspecs import Component

PAGE = Path(__file__).with_name("reference.md")
HEADINGS = {"features": "Feature extractors", "panels": "Panels of a report"}
ON_OTHER_PAGES = ("commands", "exports", "views")
OURS = sorted(path.parent.name for path in PAGE.parents[1].glob("plugins/*/pyproject.toml"))
OPENING = """# Components

These are the steps that a [pipeline](registry.md) can name, with their parameters and defaults,
followed by what else the bundled plugins offer. `lcplug plugins NAME` describes one in full, with
the meaning of each feature. `docs/make_reference.py` writes this page from the code.
"""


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
    parts = [OPENING]
    for kind in KINDS:
        if kind in ON_OTHER_PAGES:
            continue
        columns = ["Name", "Plugin", "What it is", *(["Parameters"] if kind in ROLES else [])]
        table = [f"| {' | '.join(columns)} |", "|---" * len(columns) + "|"]
        table += [
            row(name, kind, o)
            for name in OURS
            for o in installed_plugins()[name].offers.get(kind, ())
        ]
        parts += [f"## {HEADINGS.get(kind, kind.capitalize())}\n", "\n".join(table) + "\n"]
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
