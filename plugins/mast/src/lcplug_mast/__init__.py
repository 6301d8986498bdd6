"""Downloads Kepler, K2 and TESS light curves from MAST."""

from lcplug_core import Command, Component, hookimpl, require_api

require_api(1)


@hookimpl
def lcplug_loaders() -> list[Component]:
    summary = "Kepler, K2 and TESS stars by name, downloaded from MAST"
    return [Component("mast", "lcplug_mast.loader:Mast", summary)]


@hookimpl
def lcplug_commands() -> list[Command]:
    summary = "fetch the Kepler, K2 and TESS light curves of named stars from MAST"
    target, function = "lcplug_mast.command:download", "lcplug_mast.downloads:download"
    return [Command("download", target, summary, ("lcplug_tables",), function)]
