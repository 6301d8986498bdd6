"""Forests and boosting: scikit-learn to fit, plain arrays to predict."""

from lcplug_core import Command, Component, hookimpl, require_api

require_api(1)


@hookimpl
def lcplug_classifiers() -> list[Component]:
    return [
        Component(name, f"lcplug_trees.{target}", summary, ("numba", "sklearn"))
        for name, target, summary in (
            ("random_forest", "classifiers:RandomForest", "a random forest"),
            ("extra_trees", "classifiers:ExtraTrees", "extremely randomised trees"),
            ("boosting", "classifiers:Boosting", "histogram gradient boosting"),
            ("blend", "classifiers:Blend", "boosting and extra trees together"),
            ("pruned_forest", "ranking:PrunedForest", "a forest on the best unlike features"),
            ("scikit_learn", "estimators:ScikitLearn", "an estimator that was given to `register`"),
        )
    ]


@hookimpl
def lcplug_experts() -> list[Component]:
    return [Component("pooled_pixels", "lcplug_trees.pixels:PooledPixels", "an image, in blocks")]


@hookimpl
def lcplug_commands() -> list[Command]:
    summary = "rank a pipeline's features by extra trees, and prune the correlated"
    module, needs = "lcplug_trees.command", ("lcplug_tables", "lcplug_running", "lcplug_training")
    return [Command("rank", f"{module}:command", summary, needs, f"{module}:rank")]
