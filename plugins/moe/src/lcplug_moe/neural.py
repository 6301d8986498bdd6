"""What the neural classifiers share: validation stars, the stored state, and predicting."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from lcplug_core import Array, Batch, Pipeline, State, UsageError
from lcplug_core.numerics.odds import softmax
from lcplug_moe.augmentation import augmented
from lcplug_moe.owner import trained
from lcplug_moe.training import Training


@dataclass(frozen=True)
class Neural(Training):
    """`validation_share` of each class's stars decide when to stop, and calibrate the model.

    `augment` tops up the rare classes with noisy and smoothed copies.
    """

    validation_share: float = 0.15
    augment: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 <= self.validation_share <= 0.5:
            raise ValueError(f"validation_share must be from 0 to 0.5, not {self.validation_share}")

    def inputs(self, batch: Batch) -> Iterable[Array]:
        """What the network learns from. Each table of vectors gets a `Scaler` if `scaled`."""
        raise NotImplementedError

    def network(self, pipeline: Pipeline, classes: int, sizes: Sequence[int], new: bool) -> Any:
        """The network for scaled inputs of these sizes. Unless it is `new`, it will be restored."""
        raise NotImplementedError

    @property
    def scaled(self) -> bool:
        return False

    def checksums(self, batch: Batch) -> list[int]:
        """Of the frozen backbones, which the model file does not hold."""
        return []

    def fit(self, batch: Batch, targets: Array, weights: Array) -> State:
        from lcplug_moe import devices, loop

        device, classes = devices.choose(self.device), int(targets.max()) + 1
        validating = validation_rows(batch.stars, targets, self.validation_share, self.seed)
        grown, sample_weight = batch, _balanced(targets, weights, ~validating)
        validation_weight = _balanced(targets, weights, validating)
        if self.augment:
            grown, targets, sample_weight = augmented(batch, targets, sample_weight, self.seed)
            validation_weight = np.pad(validation_weight, (0, len(grown) - len(batch)))
        data = loop.TrainingData([], targets.astype(np.int64), sample_weight, validation_weight)
        make = partial(self.network, batch.pipeline, classes, new=True)
        arrays = loop.fitted(self, self.inputs(grown), self.scaled, make, data, device)
        state = {f"weights.{name}": array for name, array in arrays.items()}
        state |= {"classes": np.array(classes), "checksums": np.array(self.checksums(batch), int)}
        held_out = np.full((len(batch), classes), np.nan)
        if validating.any():
            held_out[validating] = self.predict(state, batch.take(validating))
        return state | {"held_out": held_out}

    def predict(self, state: State, batch: Batch) -> Array:
        scores = self.coordinates(state, batch).astype(float)
        # An infinite score becomes NaN, of which the model makes an error.
        with np.errstate(invalid="ignore"):
            return softmax(scores)

    def coordinates(self, state: State, batch: Batch) -> Array:
        """The scores of the classes, in which an odd star lies far from the training stars."""
        model = trained(self, batch.pipeline, state)

        def scores(rest: Batch) -> Array:
            for stored, found in zip(state["checksums"], self.checksums(rest), strict=True):
                require_same_backbone(stored, found)
            [values] = self.inputs(rest)
            return model.ask("scores", values)

        return batch.kept(model.key, scores)


def require_same_backbone(stored: int, found: int) -> None:
    if stored != found:
        raise UsageError(
            "the backbone's weights are not those that the model was trained on; "
            "give the right ones as backbone_dir"
        )


def validation_rows(stars: Array, targets: Array, share: float, seed: int) -> Array:
    """A mask of whole stars, with a share of each class. No class loses its last star."""
    random, validating = np.random.default_rng(seed), np.zeros(len(stars), bool)
    for label in np.unique(targets):
        members = random.permutation(np.unique(stars[targets == label]))
        missing = int(share * len(members)) - np.isin(members, stars[validating]).sum()
        free = members[~np.isin(members, stars[validating])]
        more = validating | np.isin(stars, free[: max(missing, 0)])
        if np.isin(targets, targets[~more]).all():
            validating = more
    return validating


def _balanced(targets: Array, weights: Array, chosen: Array) -> Array:
    """Weights for the chosen rows alone, in which each class has the share that it had in all."""
    inside = np.bincount(targets, weights * chosen)
    boost = np.bincount(targets, weights) / np.where(inside > 0, inside, np.inf)
    balanced = weights * chosen * boost[targets]
    return balanced / (balanced.sum() or 1)
