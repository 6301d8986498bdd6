"""Selection for a user: the features that were chosen, how well they do, and their pipeline."""

import json
import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

import yaml

from lcplug_comparative.classifiers import Gaussian, SelectedGaussian
from lcplug_comparative.costs import feature_costs
from lcplug_core import Model, Pipeline, Reading, Registry, UsageError, replacing, takes_reading
from lcplug_tables import Table
from lcplug_training import Example, cross_validate, examples, fit, score

DEFAULT_PIPELINE = "barbara2022_select"
DEFAULT_NAME = "selected"
OUTER_FOLDS = 5
STEP_COLUMNS: dict[str, type | str] = {
    "feature": str,
    "accuracy": float,
    "cost_ms": "ms",
    "meaning": str,
}


@dataclass(frozen=True, eq=False)
class Selection:
    """`steps` has a row for each feature, with the accuracy that it brought the selection to.

    That flatters, since those stars chose it. `held_out` is as `evaluate` gives, with
    the whole selection repeated in each fold; it is empty if the stars are too few for folds.
    """

    steps: Table
    held_out: dict[str, Any] = field(repr=False)
    model: Model = field(repr=False)
    examples: Sequence[Example] = field(repr=False)

    @property
    def features(self) -> list[str]:
        return self.steps["feature"].tolist()

    def recipe(self) -> dict[str, Any]:
        """A pipeline that computes only these features, and fits a Gaussian to each class."""
        pipeline, chosen = self.model.pipeline, set(self.features)
        extractors = zip(pipeline.steps["features"], pipeline.recipe()["features"], strict=True)
        [selector] = pipeline.steps["classifier"]
        return {
            "summary": f"{len(chosen)} features selected from those of {pipeline.name}",
            "detrenders": pipeline.recipe()["detrenders"],
            "features": [
                entry for step, entry in extractors if chosen & {*step.component.meanings}
            ],
            "only_features": self.features,
            "classifier": {"gaussian": asdict(Gaussian(selector.component.pooling_stars))},
        }

    def write(self, path: str | PathLike[str], name: str = DEFAULT_NAME) -> None:
        """Save the recipe as a registry, for `--registry PATH --pipeline NAME`."""
        # JSON turns the registry's own kinds of text and lists into plain ones.
        registry = json.loads(json.dumps({"pipelines": {name: self.recipe()}}))
        notes = [" ".join(f"# {s['feature']}: {s['meaning']}".split()) for s in self.steps]
        text = yaml.safe_dump(registry, sort_keys=False, default_flow_style=None, width=100)
        with replacing(Path(path)) as draft:
            draft.write_text("\n".join([*notes, text]), encoding="utf-8")

    def plot(self, path: str | PathLike[str]) -> None:
        """Draw the error against the number of features, the stars in them, and the t-SNE map."""
        from lcplug_comparative.plots import draw

        draw(self.model, self.examples, self.held_out, Path(path))


@takes_reading
def select(
    inputs: Any,
    labels: Any,
    pipeline: str = DEFAULT_PIPELINE,
    *,
    group: str | None = None,
    folds: int = SelectedGaussian.folds,
    margin: float = SelectedGaussian.margin,
    least_gain: float = SelectedGaussian.least_gain,
    most_features: int = SelectedGaussian.most_features,
    credit_log_odds: float = SelectedGaussian.credit_log_odds,
    pooling_stars: float = SelectedGaussian.pooling_stars,
    cache: str | PathLike[str] | None = None,
    **options: Unpack[Reading],
) -> Selection:
    """Choose the few features that tell labelled stars apart.

    Parameters
    ----------
    inputs : path, LightCurve, tuple of arrays, table, or a list of these
        Files, folders, stars' names, or curves in memory.
    labels : path, table or dict
        Each star's class: a table with `label` and `id` or `file`, or a dict from id to label.
    pipeline : str, default 'barbara2022_select'
        The pipeline whose features are offered. Its classifier plays no part.
    group : str, optional
        The column of the labels whose curves stay in one fold; by default `star`, else `id`.
    folds : int, default 10
        The folds in which candidates are scored.
    margin : float, default 0.01
        Take the cheapest feature within this of the best.
    least_gain : float, default 0.01
        Stop when no feature gains this much.
    most_features : int, default 30
        Stop at this many features.
    credit_log_odds : float, default 0
        Give part credit to stars within these log odds of a boundary; try 6.
    pooling_stars : float, default 20
        How many stars' worth of the pooled covariance each class gets.
    cache : path or 'off', optional
        The folder in which features are kept between runs.

    Returns
    -------
    Selection
    """
    try:
        selector = SelectedGaussian(
            pooling_stars, folds, margin, least_gain, most_features, credit_log_odds
        )
    except ValueError as error:
        raise UsageError(str(error)) from error
    options["registry"] = registry = Registry.of(options.get("registry"))
    source = registry.pipeline(f"{pipeline}+selected_gaussian")
    if not source.feature_names:
        raise UsageError(f"pipeline '{pipeline}' has no features to select from")
    [step] = source.steps["classifier"]
    steps = source.steps | {"experts": [], "classifier": [replace(step, component=selector)]}
    selecting = Pipeline(pipeline, steps, source.only)

    labelled = examples(inputs, labels, selecting, group=group, cache=cache, **options)
    stars = Counter(label for label, _ in {(e.label, e.star) for e in labelled})
    if lone := sorted(label for label, count in stars.items() if count == 1):
        logging.getLogger("lcplug").warning(
            "no fold can test a class of one star, so the accuracies mislead: %s", ", ".join(lone)
        )
    model = fit(selecting, labelled, final=False)
    return Selection(_steps(model), _held_out(selecting, labelled), model, labelled)


def _steps(model: Model) -> Table:
    costs, meanings = feature_costs(model.pipeline), model.pipeline.meanings
    reached = zip(model.state["features"].tolist(), model.state["accuracies"], strict=False)
    rows = ((name, accuracy, costs[name], meanings[name]) for name, accuracy in reached)
    return Table(STEP_COLUMNS, (dict(zip(STEP_COLUMNS, row, strict=True)) for row in rows))


def _held_out(pipeline: Pipeline, examples: Sequence[Example]) -> dict[str, Any]:
    try:
        answers = cross_validate(pipeline, examples, OUTER_FOLDS, 0)
    except UsageError:
        return {}
    return score([example for example in examples if not example.train_only], answers)
