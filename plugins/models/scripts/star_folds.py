"""A model's recipe trained without each fifth of the real stars, to judge them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedGroupKFold
from training_sets import Member, Star

import lcplug
from lcplug_core import Array, Example, LightCurve, Model, Pipeline
from lcplug_training.evaluation import FOLDS
from lcplug_training.trust import fit_calibration

Weighting = Callable[[Sequence[Member]], list[Example]]


@dataclass(frozen=True)
class Folds:
    models: list[Model]
    fold_of: dict[str, int]

    @classmethod
    def of(
        cls,
        pipeline: Pipeline,
        members: Sequence[Member],
        stars: Sequence[Star],
        weighted: Weighting,
    ) -> Folds:
        groups = [star.row["star"] for star in stars]
        kinds = [star.row["set"] + star.row["label"] for star in stars]
        deal = StratifiedGroupKFold(FOLDS, shuffle=True, random_state=0).split(kinds, kinds, groups)
        fold_of = {groups[n]: fold for fold, (_, held) in enumerate(deal) for n in held}
        models = []
        for fold in range(FOLDS):
            rest = [m for m in members if fold not in map(fold_of.get, (m.example.star, m.host))]
            models.append(lcplug.fit(pipeline, weighted(rest), final=False))
        return cls(models, fold_of).calibrated(weighted(members))

    def calibrated(self, examples: Sequence[Example]) -> Folds:
        """Each model takes the calibration that suits the stars of the other folds."""
        real = [e for e in examples if not e.train_only and not e.curve.problem]
        folds = np.array([self.fold_of[example.star] for example in real])
        held_out: Array = np.empty((len(real), len(self.models[0].classes)))
        for fold, model in enumerate(self.models):
            curves = [real[n].curve for n in np.flatnonzero(folds == fold)]
            held_out[folds == fold] = model.unadapted(curves)[1]
        targets = np.array([self.models[0].classes.index(example.label) for example in real])
        weights, models = np.array([example.weight for example in real]), []
        for fold, model in enumerate(self.models):
            rest = folds != fold
            calibration = fit_calibration(held_out[rest], targets[rest], weights[rest])
            models.append(replace(model, calibration=calibration))
        return replace(self, models=models)

    def classify(
        self, stars: Sequence[Star], change: Callable[[LightCurve], LightCurve] = replace
    ) -> pd.DataFrame:
        """Each star's labels, and beside them the answer of the model that never saw it."""
        tables = []
        for fold, model in enumerate(self.models):
            held = [star for star in stars if self.fold_of.get(star.row["star"], 0) == fold]
            if held:
                tables.append(answers(held, model, change))
        return pd.concat(tables, ignore_index=True)


def answers(
    stars: Sequence[Star], model: Model, change: Callable[[LightCurve], LightCurve] = replace
) -> pd.DataFrame:
    """The table of `classify`, with each star's own row beside it as `true_label` and so on."""
    table = lcplug.classify([change(star.curve) for star in stars], model).to_pandas()
    truth = pd.DataFrame([star.row for star in stars]).add_prefix("true_")
    return pd.concat([table.fillna(dict.fromkeys(("label", "also", "note"), "")), truth], axis=1)
