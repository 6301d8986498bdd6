"""Simulated variable stars, and realistic observing of them."""

from lcplug_core import Command, hookimpl, require_api

require_api(1)


@hookimpl
def lcplug_commands() -> list[Command]:
    summary = "write simulated light curves, with their classes and periods"
    return [Command("simulate", "lcplug_simulate.command:simulate", summary)]
