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
        classify,
        classify_to,
        features,
        features_to,
        inspect,
        pipeline_named,
        read,
        router,
    )
    from lcplug_core.bars import progress
    from lcplug_core.batch import Batch
    from lcplug_core.cache import cache_folder
    from lcplug_core.catalogue import Catalogue, as_number, star_key
    from lcplug_core.commands.labelled import describe_scores
    from lcplug_core.commands.options import (
        Run,
        add_inputs,
        add_labels,
        add_model,
        add_resume,
        add_table_output,
        check_output,
        chosen_model,
        chosen_priors,
        deliver,
        reading,
    )
    from lcplug_core.evaluation import answers_of, cross_validate, score
    from lcplug_core.example import Example, TrainingRows, match_labels, prepare_for_training
    from lcplug_core.kit.checks import check_plugin
    from lcplug_core.labelled import adapt, evaluate, examples, train
    from lcplug_core.lightcurve import (
        FRACTION_PER_UNIT,
        MAG_PER_FRACTION,
        MAX_POINTS,
        SOURCE_SEPARATOR,
        LightCurve,
        ValueKind,
        magnitudes,
        once_per_curve,
        stitch,
    )
    from lcplug_core.model import RESULT_COLUMNS, Model, status_row
    from lcplug_core.modelfile import load_model, save_model
    from lcplug_core.output import (
        LEADING_COLUMNS,
        PAGE_SUFFIXES,
        TABLE_SUFFIXES,
        check_destination,
        replacing,
    )
    from lcplug_core.pipeline import Pipeline
    from lcplug_core.reasons import Reason
    from lcplug_core.registry import Registry
    from lcplug_core.roles import Array, ReadOptions, State, Summary, Unread
    from lcplug_core.routing import opened
    from lcplug_core.running.crew import Crew, Orders
    from lcplug_core.running.streaming import tally
    from lcplug_core.runs import Output, Reading, Tabulation, map_curves
    from lcplug_core.segments import Prepared, prepare
    from lcplug_core.settings import add_fields, require_positive
    from lcplug_core.table import Table
    from lcplug_core.training import fit, fitted_folds
    from lcplug_core.trials import load_plugin, register
    from lcplug_core.views import Evaluation, Panel, file_stem, panel_views

__version__ = "0.1.0"

_LAZY = {
    "api": "classify classify_to features features_to inspect pipeline_named read router",
    "bars": "progress",
    "batch": "Batch",
    "cache": "cache_folder",
    "catalogue": "Catalogue as_number star_key",
    "commands.labelled": "describe_scores",
    "commands.options": "Run add_inputs add_labels add_model add_resume add_table_output "
    "check_output chosen_model chosen_priors deliver reading",
    "evaluation": "answers_of cross_validate score",
    "example": "Example TrainingRows match_labels prepare_for_training",
    "kit.checks": "check_plugin",
    "labelled": "adapt evaluate examples train",
    "lightcurve": "FRACTION_PER_UNIT MAG_PER_FRACTION MAX_POINTS SOURCE_SEPARATOR LightCurve "
    "ValueKind magnitudes once_per_curve stitch",
    "model": "RESULT_COLUMNS Model status_row",
    "modelfile": "load_model save_model",
    "output": "LEADING_COLUMNS PAGE_SUFFIXES TABLE_SUFFIXES check_destination replacing",
    "pipeline": "Pipeline",
    "reasons": "Reason",
    "registry": "Registry",
    "roles": "Array ReadOptions State Summary Unread",
    "routing": "opened",
    "running.crew": "Crew Orders",
    "running.streaming": "tally",
    "runs": "Output Reading Tabulation map_curves",
    "segments": "Prepared prepare",
    "settings": "add_fields require_positive",
    "table": "Table",
    "training": "fit fitted_folds",
    "trials": "load_plugin register",
    "views": "Evaluation Panel file_stem panel_views",
}

__all__ = [
    "FRACTION_PER_UNIT", "LEADING_COLUMNS", "MAG_PER_FRACTION", "MAX_POINTS", "PAGE_SUFFIXES",
    "RESULT_COLUMNS", "SOURCE_SEPARATOR", "TABLE_SUFFIXES", "Array", "Batch", "BundledModel",
    "Catalogue", "Command", "CompanionFileError", "Component", "Crew", "Evaluation", "Example",
    "LcplugError", "LightCurve", "Model", "Orders", "Output", "Panel", "Pipeline", "Prepared",
    "ReadOptions", "Reading", "Reason", "Registry", "Run", "SkipCurve", "State", "Summary", "Table",
    "Tabulation", "TrainingRows", "Unread", "UnreadableError", "UsageError", "ValueKind", "adapt",
    "add_fields", "add_inputs", "add_labels", "add_model", "add_resume", "add_table_output",
    "answers_of", "as_number", "cache_folder", "check_destination", "check_output", "check_plugin",
    "chosen_model", "chosen_priors", "classify", "classify_to", "cross_validate", "deliver",
    "describe_scores", "evaluate", "examples", "features", "features_to", "file_stem", "fit",
    "fitted_folds", "hookimpl", "inspect", "load_model", "load_plugin", "magnitudes", "map_curves",
    "match_labels", "once_per_curve", "opened", "panel_views", "pipeline_named", "prepare",
    "prepare_for_training", "progress", "read", "reading", "register", "replacing", "require_api",
    "require_positive", "router", "save_model", "score", "star_key", "status_row", "stitch",
    "tally", "train", "unknown_name",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    for module, names in _LAZY.items():
        if name in names.split():
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module '{__name__}' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
