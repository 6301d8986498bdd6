"""Any scikit-learn estimator as a classifier. `lcplug.register` makes these."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from lcplug_core import Array, Batch, State, UsageError
from lcplug_core.numerics.odds import softmax
from lcplug_trees import arrays
from lcplug_trees.classifiers import inputs_of

FORESTS = ("RandomForestClassifier", "ExtraTreesClassifier")
BOOSTING = "HistGradientBoostingClassifier"
LINEAR = ("LogisticRegression", "LinearDiscriminantAnalysis")


@dataclass(frozen=True)
class ScikitLearn:
    """Missing features take their training median, since most estimators refuse NaN."""

    estimator: ClassVar[Any] = None
    features_only: ClassVar = True
    # What was fitted is plain arrays, so a saved model opens without the estimator.
    stored_as: ClassVar = "scikit_learn"
    unsavable: ClassVar = ""

    @classmethod
    def around(cls, estimator: Any) -> type:
        from sklearn.base import clone, is_classifier

        if isinstance(estimator, type) or not is_classifier(estimator):
            raise UsageError(f"register takes a classifier, such as SVC(), not {estimator!r}")
        kind, storable = type(estimator), (*FORESTS, BOOSTING, *LINEAR)
        members: dict[str, Any] = {"estimator": clone(estimator), "__module__": "__main__"}
        if kind.__name__ not in storable or not kind.__module__.startswith("sklearn."):
            members["unsavable"] = (
                f"{kind.__name__} cannot be stored as plain arrays, so it can be evaluated but not "
                f"saved; these can be: {', '.join(storable)}"
            )
        return type(kind.__name__, (cls,), members)

    def fit(self, batch: Batch, targets: Array, weights: Array) -> State:
        from sklearn.base import clone
        from sklearn.impute import SimpleImputer
        from sklearn.pipeline import Pipeline
        from sklearn.utils.validation import has_fit_parameter

        if self.estimator is None:
            raise UsageError("scikit_learn needs an estimator: give one to lcplug.register")
        imputer = SimpleImputer(strategy="median", keep_empty_features=True)
        features, estimator = imputer.fit_transform(inputs_of(batch)), clone(self.estimator)
        unseeded = [
            k for k, v in estimator.get_params().items() if k.endswith("random_state") and v is None
        ]
        estimator.set_params(**dict.fromkeys(unseeded, 0))
        step, last = estimator.steps[-1] if isinstance(estimator, Pipeline) else ("", estimator)
        keyword = f"{step}__sample_weight" if step else "sample_weight"
        estimator.fit(
            features,
            targets,
            **({keyword: weights} if has_fit_parameter(last, "sample_weight") else {}),
        )
        return {"medians": imputer.statistics_.astype(np.float32), **self._state(estimator)}

    def _state(self, fitted: Any) -> State:
        if self.unsavable:
            # A dict, since NumPy would unpack an estimator that has a length.
            return {"estimator": np.array({"fitted": fitted})}
        if (kind := type(fitted).__name__) in LINEAR:
            return {"slopes": fitted.coef_, "offsets": fitted.intercept_}
        if kind == BOOSTING:
            return arrays.from_boosting(fitted) | {"boosted": np.array(True)}
        return arrays.from_forest(fitted)

    def predict(self, state: State, batch: Batch) -> Array:
        features = inputs_of(batch)
        features = np.where(np.isnan(features), state["medians"], features)
        if "slopes" in state:
            return _from_margins(features @ state["slopes"].T + state["offsets"])
        if "estimator" not in state:
            scores = arrays.scores(state, features)
            return softmax(scores) if "boosted" in state else scores / scores.sum(axis=1)[:, None]
        fitted = state["estimator"].item()["fitted"]
        if hasattr(fitted, "predict_proba"):
            return fitted.predict_proba(features)
        if hasattr(fitted, "decision_function"):
            return _from_margins(fitted.decision_function(features).reshape(len(features), -1))
        return np.eye(len(fitted.classes_))[fitted.predict(features)]


def _from_margins(margins: Array) -> Array:
    """With two classes, scikit-learn gives the margin of the second alone."""
    return softmax(np.c_[0 * margins, margins] if margins.shape[1] == 1 else margins)
