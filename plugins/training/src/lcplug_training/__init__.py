"""Training and scoring on labelled stars, in folds that are split by star."""

import lazy_loader

from lcplug_core import Command, hookimpl, require_api

require_api(1)

NEEDS = ("lcplug_tables", "lcplug_running")
__getattr__, _, __all__ = lazy_loader.attach_stub(__name__, __file__)


@hookimpl
def lcplug_exports() -> list[Command]:
    return [Command(name, f"lcplug_training:{name}", requires=NEEDS) for name in __all__]


@hookimpl
def lcplug_commands() -> list[Command]:
    return [
        Command(name, f"lcplug_training.commands:{name}", summary, NEEDS)
        for name, summary in (
            ("train", "train a pipeline on labelled curves and save the model"),
            ("evaluate", "score a pipeline in folds grouped by star, or score a model"),
        )
    ]
