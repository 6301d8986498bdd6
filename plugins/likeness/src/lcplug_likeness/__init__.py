"""Ranks stars by their likeness to another, and by their oddness within a sample."""

import lazy_loader

from lcplug_core import Command, hookimpl, require_api

require_api(1)

NEEDS = ("lcplug_tables", "lcplug_running")
__getattr__, _, __all__ = lazy_loader.attach_stub(__name__, __file__)


@hookimpl
def lcplug_commands() -> list[Command]:
    module = "lcplug_likeness.commands"
    return [
        Command(name, f"{module}:{name}_command", summary, NEEDS, f"{module}:{name}")
        for name, summary in (
            ("similar", "rank stars by their likeness to a given star or file"),
            ("odd", "rank stars by how unlike the rest of their sample they are"),
        )
    ]
