"""A library of time-series features, their greedy selection and a Gaussian classifier."""

from lcplug_core import Component, hookimpl, require_api

require_api(1)


def _component(name: str, target: str, summary: str, *requires: str) -> Component:
    return Component(name, f"lcplug_comparative.{target}", summary, ("numba", *requires))


@hookimpl
def lcplug_detrenders() -> list[Component]:
    return [_component("regrid", "regrid:Regrid", "bring to Kepler's cadence, and cut quarters")]


@hookimpl
def lcplug_features() -> list[Component]:
    return [
        _component("barbara5", "five:Five", "the five features of Barbara et al. 2022"),
        _component("library", "library:Library", "thousands of features to select from", "pywt"),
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
