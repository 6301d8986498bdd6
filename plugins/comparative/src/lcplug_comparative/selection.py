"""Selection for a user: the features that were chosen, how well they do, and their pipeline."""

import json
import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from os import PathLike
from pathlib import Path
from typing import Any

import yaml

import lcplug_core as lcplug
from lcplug_comparative.classifiers import Gaussian, SelectedGaussian
from lcplug_comparative.costs import feature_costs
from lcplug_core import Example, Model, Pipeline, Table, UsageError, replacing

DEFAULT_PIPELINE = "barbara2022_select"
DEFAULT_NAME = "selected"
OUTER_FOLDS = 5
STEP_COLUMNS = {"feature": str, "accuracy": float, "cost_ms": float, "meaning": str}


@dataclass(frozen=True, eq=False)
class Selection:
    """`steps` has a row for each feature, with the accuracy that it brought the selection to.

    That flatters, since those stars chose it. `held_out` is as `lcplug_core.evaluate` gives, with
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

        draw(self, Path(path))


def select(
    inputs: Any,
    labels: Any,
    pipeline: str = DEFAULT_PIPELINE,
    *,
    group: str | None = None,
    **options: Any,
) -> Selection:
    """Select from a pipeline's features. Its own classifier plays no part.

    `options` are the parameters of `selected_gaussian`, and those of `lcplug_core.Reading`.
    """
    rules = {f.name: options.pop(f.name) for f in fields(SelectedGaussian) if f.name in options}
    try:
        selector = SelectedGaussian(**rules)
    except ValueError as error:
        raise UsageError(str(error)) from error
    options["registry"] = registry = lcplug.Registry.of(options.get("registry"))
    source = registry.pipeline(f"{pipeline}+selected_gaussian")
    if not source.feature_names:
        raise UsageError(f"pipeline '{pipeline}' has no features to select from")
    [step] = source.steps["classifier"]
    steps = source.steps | {"experts": [], "classifier": [replace(step, component=selector)]}
    selecting = Pipeline(pipeline, steps, source.only)

    examples = lcplug.examples(inputs, labels, selecting, group=group, **options)
    stars = Counter(label for label, _ in {(e.label, e.star) for e in examples})
    if lone := sorted(label for label, count in stars.items() if count == 1):
        logging.getLogger("lcplug").warning(
            "no fold can test a class of one star, so the accuracies mislead: %s", ", ".join(lone)
        )
    model = lcplug.fit(selecting, examples, final=False)
    return Selection(_steps(model), _held_out(selecting, examples), model, examples)


def _steps(model: Model) -> Table:
    costs, meanings = feature_costs(model.pipeline), model.pipeline.meanings
    reached = zip(model.state["features"].tolist(), model.state["accuracies"], strict=False)
    rows = ((name, accuracy, costs[name], meanings[name]) for name, accuracy in reached)
    return Table(STEP_COLUMNS, (dict(zip(STEP_COLUMNS, row, strict=True)) for row in rows))


def _held_out(pipeline: Pipeline, examples: Sequence[Example]) -> dict[str, Any]:
    try:
        answers = lcplug.cross_validate(pipeline, examples, OUTER_FOLDS, 0)
    except UsageError:
        return {}
    return lcplug.score([example for example in examples if not example.train_only], answers)
