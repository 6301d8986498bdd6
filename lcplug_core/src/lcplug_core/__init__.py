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
    from lcplug_core.api import (
        Reading,
        classify,
        evaluate,
        examples,
        features,
        inspect,
        map_curves,
        read,
        train,
    )
    from lcplug_core.batch import Batch, Prepared, prepare
    from lcplug_core.catalogue import Catalogue
    from lcplug_core.commands.options import (
        Run,
        add_inputs,
        add_labels,
        add_table_output,
        check_output,
        chosen_model,
        deliver,
        reading,
    )
    from lcplug_core.evaluation import answers_of, cross_validate, fitted_folds, score
    from lcplug_core.lightcurve import (
        FRACTION_PER_UNIT,
        MAG_PER_FRACTION,
        MAX_POINTS,
        LightCurve,
        ValueKind,
        once_per_curve,
        stitch,
    )
    from lcplug_core.model import Model, status_row
    from lcplug_core.modelfile import load_model, save_model
    from lcplug_core.output import LEADING_COLUMNS, TABLE_SUFFIXES, check_destination, replacing
    from lcplug_core.pipeline import Pipeline
    from lcplug_core.registry import Registry
    from lcplug_core.roles import Array, ReadOptions, State, Summary, Unread
    from lcplug_core.settings import require_positive
    from lcplug_core.table import Table
    from lcplug_core.training import Example, fit

__version__ = "0.1.0"

_LAZY = {
    "api": "Reading classify evaluate examples features inspect map_curves read train",
    "batch": "Batch Prepared prepare",
    "catalogue": "Catalogue",
    "commands.options": "Run add_inputs add_labels add_table_output check_output chosen_model "
    "deliver reading",
    "evaluation": "answers_of cross_validate fitted_folds score",
    "lightcurve": "FRACTION_PER_UNIT MAG_PER_FRACTION MAX_POINTS LightCurve ValueKind "
    "once_per_curve stitch",
    "model": "Model status_row",
    "modelfile": "load_model save_model",
    "output": "LEADING_COLUMNS TABLE_SUFFIXES check_destination replacing",
    "pipeline": "Pipeline",
    "registry": "Registry",
    "roles": "Array ReadOptions State Summary Unread",
    "settings": "require_positive",
    "table": "Table",
    "training": "Example fit",
}

__all__ = [
    "FRACTION_PER_UNIT", "LEADING_COLUMNS", "MAG_PER_FRACTION", "MAX_POINTS", "TABLE_SUFFIXES",
    "Array", "Batch", "BundledModel", "Catalogue", "Command", "CompanionFileError", "Component",
    "Example", "LcplugError", "LightCurve", "Model", "Pipeline", "Prepared", "ReadOptions",
    "Reading", "Registry", "Run", "SkipCurve", "State", "Summary", "Table", "Unread",
    "UnreadableError", "UsageError", "ValueKind", "add_inputs", "add_labels", "add_table_output",
    "answers_of", "check_destination", "check_output", "chosen_model", "classify", "cross_validate",
    "deliver", "evaluate", "examples", "features", "fit", "fitted_folds", "hookimpl", "inspect",
    "load_model", "map_curves", "once_per_curve", "prepare", "read", "reading", "replacing",
    "require_api", "require_positive", "save_model", "score", "status_row", "stitch", "train",
    "unknown_name",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    for module, names in _LAZY.items():
        if name in names.split():
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module '{__name__}' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
