"""Loaders for the files of missions, surveys, brokers and observers."""

from lcplug_core import Command, Component, hookimpl, require_api

require_api(1)


@hookimpl
def lcplug_loaders() -> list[Component]:
    summary = "FITS, text, Parquet and other tables, in files or in memory"
    return [Component("tables", "lcplug_formats.loader:Tables", summary, ("rustfits",))]


@hookimpl
def lcplug_views() -> list[Command]:
    return [Command("to_lightkurve", "lcplug_formats.export:to_lightkurve", "a lightkurve object")]
