"""The core of lcplug. Public names load on first use, so that discovery imports no NumPy."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from lcplug_core.errors import (
    CompanionFileError,
    LcplugError,
    SkipCurve,
    UnreadableError,
    UsageError,
    unknown_name,
)
from lcplug_core.hookspecs import BundledModel, Command, Component, hookimpl, require_api

if TYPE_CHECKING:
    from lcplug_core.api import classify, evaluate, examples, features, inspect, read, train
    from lcplug_core.batch import Batch
    from lcplug_core.evaluation import answers_of, cross_validate, score
    from lcplug_core.lightcurve import (
        FRACTION_PER_UNIT,
        MAG_PER_FRACTION,
        MAX_POINTS,
        LightCurve,
        ValueKind,
        once_per_curve,
        stitch,
    )
    from lcplug_core.model import Model
    from lcplug_core.modelfile import load_model, save_model
    from lcplug_core.output import LEADING_COLUMNS, check_destination, replacing
    from lcplug_core.registry import Registry
    from lcplug_core.roles import Array, ReadOptions, State, Summary, Unread
    from lcplug_core.settings import require_positive
    from lcplug_core.table import Table
    from lcplug_core.training import Example, fit

__version__ = "0.1.0"

_LAZY = {
    "api": ("classify", "evaluate", "examples", "features", "inspect", "read", "train"),
    "batch": ("Batch",),
    "evaluation": ("answers_of", "cross_validate", "score"),
    "lightcurve": (
        "FRACTION_PER_UNIT",
        "MAG_PER_FRACTION",
        "MAX_POINTS",
        "LightCurve",
        "ValueKind",
        "once_per_curve",
        "stitch",
    ),
    "model": ("Model",),
    "modelfile": ("load_model", "save_model"),
    "output": ("LEADING_COLUMNS", "check_destination", "replacing"),
    "registry": ("Registry",),
    "roles": ("Array", "ReadOptions", "State", "Summary", "Unread"),
    "settings": ("require_positive",),
    "table": ("Table",),
    "training": ("Example", "fit"),
}

__all__ = [
    "FRACTION_PER_UNIT", "LEADING_COLUMNS", "MAG_PER_FRACTION",
    "MAX_POINTS", "Array", "Batch", "BundledModel", "Command", "CompanionFileError", "Component",
    "Example", "LcplugError", "LightCurve", "Model", "ReadOptions", "Registry", "SkipCurve",
    "State", "Summary", "Table", "Unread", "UnreadableError", "UsageError", "ValueKind",
    "answers_of", "check_destination", "classify", "cross_validate", "evaluate", "examples",
    "features", "fit", "hookimpl", "inspect", "load_model", "once_per_curve", "read", "replacing",
    "require_api", "require_positive", "save_model", "score", "stitch", "train", "unknown_name",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    for module, names in _LAZY.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module '{__name__}' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
