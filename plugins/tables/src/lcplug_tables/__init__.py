"""The tables that users give, and those that they get."""

import lazy_loader

from lcplug_core import Command, Component, hookimpl, require_api

require_api(1)

__getattr__, _, __all__ = lazy_loader.attach_stub(__name__, __file__)


@hookimpl
def lcplug_exports() -> list[Command]:
    return [Command(name, f"lcplug_tables:{name}") for name in __all__]


@hookimpl
def lcplug_features() -> list[Component]:
    summary = "weigh in Teff, log g, colour and parallax"
    return [Component("stellar_type", "lcplug_tables.stellar_type:StellarType", summary)]
