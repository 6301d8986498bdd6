"""The kit for authors of plugins: trying a component, a package to start from, and checks."""

import lazy_loader

from lcplug_core import Command, hookimpl, require_api

require_api(1)

__getattr__, _, __all__ = lazy_loader.attach_stub(__name__, __file__)


@hookimpl
def lcplug_exports() -> list[Command]:
    return [Command(name, f"lcplug_kit:{name}") for name in __all__]


@hookimpl
def lcplug_commands() -> list[Command]:
    return [
        Command(name, f"lcplug_kit.commands:{name.replace('-', '_')}", summary)
        for name, summary in (
            ("new-plugin", "write a working plugin to start from"),
            ("check-plugin", "check that a plugin keeps the rules of its roles"),
        )
    ]
