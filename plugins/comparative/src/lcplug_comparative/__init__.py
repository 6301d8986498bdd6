"""A library of time-series features, their greedy selection and a Gaussian classifier."""

from importlib import import_module
from typing import Any

from lcplug_core import Command, Component, hookimpl, require_api

require_api(1)

_LAZY = {"select": "selection", "compare": "comparison"}


def __getattr__(name: str) -> Any:
    """`select` and `compare` load on first use, so that discovery imports no NumPy."""
    if name not in _LAZY:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return getattr(import_module(f"{__name__}.{_LAZY[name]}"), name)


def _component(name: str, target: str, summary: str, *needs: str, revision: int = 1) -> Component:
    return Component(name, f"lcplug_comparative.{target}", summary, ("numba", *needs), revision)


@hookimpl
def lcplug_detrenders() -> list[Component]:
    return [_component("regrid", "regrid:Regrid", "bring to Kepler's cadence, and cut quarters")]


@hookimpl
def lcplug_features() -> list[Component]:
    return [
        _component("barbara5", "five:Five", "the five features of Barbara et al. 2022", revision=2),
        _component(
            "library", "library:Library", "thousands of features to select from", "pywt", revision=2
        ),
    ]


@hookimpl
def lcplug_classifiers() -> list[Component]:
    return [
        _component("gaussian", "classifiers:Gaussian", "one Gaussian for each class"),
        _component(
            "selected_gaussian", "classifiers:SelectedGaussian", "the same, on features it selects"
        ),
        _component("linear_svm", "classifiers:LinearSvm", "a linear SVM", "sklearn"),
    ]


@hookimpl
def lcplug_commands() -> list[Command]:
    return [
        Command(name, f"lcplug_comparative.commands:{name}", summary)
        for name, summary in (
            ("select", "choose the few features that tell labelled stars apart"),
            ("compare", "compare the classes of two catalogues, and list the disagreements"),
        )
    ]
