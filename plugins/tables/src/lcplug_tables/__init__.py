"""The tables that users give, and those that they get."""

import lazy_loader

from lcplug_core import Command, hookimpl, require_api

require_api(1)

__getattr__, _, __all__ = lazy_loader.attach_stub(__name__, __file__)


@hookimpl
def lcplug_exports() -> list[Command]:
    return [Command(name, f"lcplug_tables:{name}") for name in __all__]
