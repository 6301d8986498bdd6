"""Which features decided a star's class, and what is usual for that class."""

from dataclasses import dataclass

import numpy as np

from lcplug_core import Array, Batch, Model, Prepared, State
from lcplug_training.fixed_features import FixedFeatures

# Asking the classifier about every feature would cost far more than the answer itself.
SHORTLIST = 16


@dataclass(frozen=True)
class Reason:
    """Four in five training curves of the class lie in the usual range. `weight` is the log odds
    against the runner-up that are lost if the feature takes the runner-up's usual value.
    """

    feature: str
    meaning: str
    value: float
    usual_low: float
    usual_high: float
    weight: float


def reasons_for(model: Model, curve: Prepared, label: str) -> list[Reason]:
    """The features that decide for a class in the longest segment, the weightiest first."""
    pipeline, state, novelty_state = model.pipeline, model.state, model.novelty_state
    if "features" not in novelty_state or curve.problem:
        return []
    own = model.classes.index(label)
    batch = Batch(pipeline, [max(curve.usable, key=lambda s: s.weight)], np.zeros(1, int))
    [probabilities] = pipeline.classifier.predict(state, batch)
    kept, usual = _usual_values(novelty_state)
    if len(usual) != len(probabilities) or own >= len(probabilities):
        return []
    rival = int(np.where(np.arange(len(probabilities)) == own, -1, probabilities).argmax())
    names = novelty_state["features"].tolist()
    [values] = batch.features(names)

    def oddness(number: int) -> Array:
        low, middle, high = usual[number]
        return np.abs(values[kept] - middle) / (high - low + 0.1 * novelty_state["spread"][kept])

    tried = np.argsort(
        np.nan_to_num(np.arcsinh(oddness(own)) - np.arcsinh(oddness(rival)), nan=np.inf)
    )[:SHORTLIST]
    table = np.tile(values, (len(tried), 1))
    table[np.arange(len(tried)), kept[tried]] = usual[rival, 1, tried]
    changed = FixedFeatures(batch.take(np.zeros(len(tried), int)), names, table)
    logs = np.log(np.vstack([probabilities, pipeline.classifier.predict(state, changed)]) + 1e-4)
    base, *others = logs[:, own] - logs[:, rival]
    meanings, found = pipeline.meanings, []
    for column, odds in zip(tried, others, strict=True):
        name, value = names[kept[column]], values[kept[column]]
        low, _, high = usual[own, :, column]
        if base > odds and np.isfinite(value):
            found.append(Reason(name, meanings[name], value, low, high, base - odds))
    return sorted(found, key=lambda reason: -reason.weight)


def _usual_values(state: State) -> tuple[Array, Array]:
    """The numbers of novelty's features, and their 10th, 50th and 90th centiles in each class."""
    kept, classes = state["kept"], np.split(state["reference"], state["class_starts"][1:])
    rows = [np.sort(c, axis=0)[(np.array([0.1, 0.5, 0.9]) * len(c)).astype(int)] for c in classes]
    scaled = np.sinh(rows / state["emphasis"][kept])
    return kept, scaled * state["spread"][kept] + state["centre"][kept]
