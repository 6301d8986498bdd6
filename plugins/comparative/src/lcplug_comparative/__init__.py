"""A library of time-series features, their greedy selection and a Gaussian classifier."""

from dataclasses import replace

import lazy_loader

from lcplug_core import Command, Component, hookimpl, require_api

require_api(1)

__getattr__, _, __all__ = lazy_loader.attach(
    __name__, submod_attrs={"selection": ["select"], "comparison": ["compare"]}
)


def _component(name: str, target: str, summary: str, *needs: str, revision: int = 1) -> Component:
    return Component(name, f"lcplug_comparative.{target}", summary, ("numba", *needs), revision)


@hookimpl
def lcplug_detrenders() -> list[Component]:
    summary = "bring to Kepler's cadence, and cut quarters"
    regrid = _component("regrid", "regrid:Regrid", summary, revision=2)
    return [replace(regrid, earlier={1: "lcplug_comparative.earlier:Regrid1"})]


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
        Command(
            "select",
            "lcplug_comparative.selection_command:command",
            "choose the few features that tell labelled stars apart",
            ("lcplug_tables", "lcplug_running", "lcplug_training"),
            "lcplug_comparative.selection:select",
        ),
        Command(
            "compare",
            "lcplug_comparative.comparison_command:command",
            "compare the classes of two catalogues, and list the disagreements",
            ("lcplug_tables",),
            "lcplug_comparative.comparison:compare",
        ),
    ]
