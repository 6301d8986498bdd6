"""Which features decided a star's class, and what is usual for that class."""

from dataclasses import dataclass

import numpy as np

from lcplug_core.batch import Batch, Tabled
from lcplug_core.pipeline import Pipeline
from lcplug_core.roles import Array, State
from lcplug_core.segments import Prepared
from lcplug_core.trust.novelty import class_quantiles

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


def reasons_for(
    pipeline: Pipeline, state: State, novelty_state: State, curve: Prepared, own: int
) -> list[Reason]:
    """The reasons for the class numbered `own`, in the longest segment, the weightiest first."""
    batch = Batch(pipeline, [max(curve.usable, key=lambda s: s.weight)], np.zeros(1, int))
    [shares] = pipeline.classifier.predict(state, batch)
    kept, usual = class_quantiles(novelty_state, (0.1, 0.5, 0.9))
    if len(usual) != len(shares) or own >= len(shares):
        return []
    rival = int(np.where(np.arange(len(shares)) == own, -1, shares).argmax())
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
    changed = Tabled(batch.take(np.zeros(len(tried), int)), names, table)
    logs = np.log(np.vstack([shares, pipeline.classifier.predict(state, changed)]) + 1e-4)
    base, *others = logs[:, own] - logs[:, rival]
    meanings, found = pipeline.meanings, []
    for column, odds in zip(tried, others, strict=True):
        name, value = names[kept[column]], values[kept[column]]
        low, _, high = usual[own, :, column]
        if base > odds and np.isfinite(value):
            found.append(Reason(name, meanings[name], value, low, high, base - odds))
    return sorted(found, key=lambda reason: -reason.weight)
