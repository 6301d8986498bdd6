"""Forests and boosting: scikit-learn to fit, plain arrays to predict."""

from lcplug_core import Component, hookimpl, require_api

require_api(1)


@hookimpl
def lcplug_classifiers() -> list[Component]:
    return [
        Component(name, f"lcplug_trees.classifiers:{target}", summary, ("numba", "sklearn"))
        for name, target, summary in (
            ("random_forest", "RandomForest", "a random forest"),
            ("extra_trees", "ExtraTrees", "extremely randomised trees"),
            ("boosting", "Boosting", "histogram gradient boosting"),
            ("blend", "Blend", "boosting and extra trees together"),
        )
    ]
