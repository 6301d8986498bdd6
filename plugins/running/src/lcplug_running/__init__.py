"""Runs a job over many curves: in order, on all cores, in bounded memory, and resumably."""

import lazy_loader

from lcplug_core import Command, hookimpl, require_api

require_api(1)

NEEDS = ("lcplug_tables",)
__getattr__, _, __all__ = lazy_loader.attach_stub(__name__, __file__)


@hookimpl
def lcplug_exports() -> list[Command]:
    return [Command(name, f"lcplug_running:{name}", requires=NEEDS) for name in __all__]


@hookimpl
def lcplug_commands() -> list[Command]:
    return [
        Command(name, f"lcplug_running.{module}:{name}_command", summary, NEEDS)
        for module, name, summary in (
            ("commands", "classify", "give each light curve a class, probabilities and a period"),
            ("commands", "inspect", "show what was read from each file, and what was dropped"),
            ("commands", "features", "write a pipeline's features for each light curve"),
            ("listings", "pipelines", "list the registry's pipelines and the plugins they need"),
            ("listings", "models", "list the bundled models"),
        )
    ]
