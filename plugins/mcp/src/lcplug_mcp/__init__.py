"""Lets an assistant drive lcplug, by the Model Context Protocol."""

from lcplug_core import Command, hookimpl, require_api

require_api(1)

NEEDS = ("lcplug_tables", "lcplug_running", "lcplug_training")


@hookimpl
def lcplug_commands() -> list[Command]:
    summary = "serve lcplug's tools to an assistant, within one folder"
    module = "lcplug_mcp.command"
    return [Command("mcp", f"{module}:command", summary, NEEDS, f"{module}:mcp")]
