"""What the neural classifiers share: validation stars, the stored state, and predicting."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from lcplug_core import Array, Batch, Pipeline, State, UsageError
from lcplug_moe import devices
from lcplug_moe.augmentation import augmented
from lcplug_moe.checkpoints import arrays_of, restore, under
from lcplug_moe.scaling import Scaler
from lcplug_moe.training import Network, Training, TrainingData, seeded

CPU = torch.device("cpu")


class Chain(Network):
    """Layers in a row, from one input to the scores of the classes."""

    def __init__(self, *layers: nn.Module) -> None:
        super().__init__()
        self.layers = nn.Sequential(*layers)

    def forward(self, given: Tensor) -> Tensor:
        return self.layers(given)


@dataclass(frozen=True, eq=False)
class Restored:
    """A trained network on its device. `key` names its results without keeping it alive."""

    state: State
    network: Any
    scalers: Any
    device: torch.device
    batches: devices.BatchSize
    key: object = field(default_factory=object)


# The core hands over the same state with every chunk of curves.
_latest: dict[Hashable, Restored] = {}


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

    def network(self, pipeline: Pipeline, classes: int, sizes: Sequence[int], new: bool) -> Network:
        """The network for scaled inputs of these sizes. Unless it is `new`, it will be restored."""
        raise NotImplementedError

    @property
    def scaled(self) -> bool:
        return False

    def checksums(self, batch: Batch) -> list[int]:
        """Of the frozen backbones, which the model file does not hold."""
        return []

    def fit(self, batch: Batch, targets: Array, weights: Array) -> State:
        device, classes = devices.choose(self.device), int(targets.max()) + 1
        validating = validation_rows(batch.stars, targets, self.validation_share, self.seed)
        grown, sample_weight = batch, _balanced(targets, weights, ~validating)
        validation_weight = _balanced(targets, weights, validating)
        if self.augment:
            grown, targets, sample_weight = augmented(batch, targets, sample_weight, self.seed)
            validation_weight = np.pad(validation_weight, (0, len(grown) - len(batch)))
        inputs, scalers = [], []
        with seeded(device, self.seed, 0):
            for values in self.inputs(grown):
                inputs.append(values.astype(np.float32, copy=False))
                if self.scaled:
                    scalers.append(Scaler(values.shape[1]))
                    scalers[-1].learn(inputs[-1], sample_weight, self.seed)
                    inputs[-1] = scalers[-1](torch.from_numpy(inputs[-1])).numpy()
            network = self.network(batch.pipeline, classes, [s.size for s in scalers], new=True)
        self.train(
            network,
            TrainingData(inputs, targets.astype(np.int64), sample_weight, validation_weight),
            device,
        )
        whole = nn.ModuleDict({"network": network, "scalers": nn.ModuleList(scalers)})
        state = {f"weights.{name}": array for name, array in arrays_of(whole).items()}
        state |= {"classes": np.array(classes), "checksums": np.array(self.checksums(batch), int)}
        held_out = np.full((len(batch), classes), np.nan)
        if validating.any():
            held_out[validating] = self.predict(state, batch.take(validating))
        return state | {"held_out": held_out}

    def predict(self, state: State, batch: Batch) -> Array:
        return torch.from_numpy(self.coordinates(state, batch)).double().softmax(1).numpy()

    def coordinates(self, state: State, batch: Batch) -> Array:
        """The scores of the classes, in which an odd star lies far from the training stars."""
        ready = self.restored(state, batch.pipeline)

        def scores(rest: Batch) -> Array:
            for stored, found in zip(state["checksums"], self.checksums(rest), strict=True):
                require_same_backbone(stored, found)
            [values] = self.inputs(rest)

            def forward(rows: slice) -> Tensor:
                given = devices.sent(values[rows], ready.device).float()
                given = ready.scalers[0](given) if self.scaled else given
                with devices.mixed_precision(ready.device):
                    return ready.network(given)

            return ready.batches.map(forward, len(rest))

        return batch.kept(ready.key, scores)

    def restored(self, state: State, pipeline: Pipeline) -> Restored:
        device = devices.choose(self.device)
        if (ready := _latest.get(key := (self, id(state), device))) is None:
            weights = under("weights.", state)
            try:
                count = sum(name.endswith(".centre") for name in under("scalers.", weights))
                scalers = [Scaler(len(weights[f"scalers.{n}.centre"])) for n in range(count)]
                sizes = [scaler.size for scaler in scalers]
                with seeded(CPU, 0):
                    network = self.network(pipeline, int(state["classes"]), sizes, new=False)
                whole = nn.ModuleDict({"network": network, "scalers": nn.ModuleList(scalers)})
                restore(whole, weights)
            except (IndexError, KeyError, RuntimeError, TypeError) as error:
                raise UsageError("the model's weights do not fit its recipe") from error
            whole.eval().requires_grad_(False).to(device)
            batches = devices.BatchSize(devices.SEGMENTS_AT_ONCE[device.type])
            _latest.clear()
            ready = _latest[key] = Restored(state, network, scalers, device, batches)
        return ready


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
