"""Simulated variable stars, and realistic observing of them."""

from lcplug_core import Command, hookimpl, require_api

require_api(1)


@hookimpl
def lcplug_commands() -> list[Command]:
    summary = "write simulated light curves, with their classes and periods"
    module, needs = "lcplug_simulate.command", ("lcplug_tables",)
    return [Command("simulate", f"{module}:command", summary, needs, f"{module}:simulate")]
