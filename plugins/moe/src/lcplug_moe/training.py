"""The one training loop: seeded, with progress, early stopping and checkpoints."""

import hashlib
import logging
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import ClassVar, Literal

import numpy as np
import torch
from torch import Tensor, nn

import lcplug_core as lcplug
from lcplug_core import Array, LcplugError, require_positive
from lcplug_moe import devices
from lcplug_moe.checkpoints import Progress, arrays_of, restore

MOMENTUM = 0.9
WEIGHT_DECAY = 0.05
# An epoch of a small training set would otherwise be over before anything is learnt.
FEWEST_STEPS = 12
LONGEST_GRADIENT = 5.0


class Network(nn.Module):
    def losses(self, inputs: Sequence[Tensor], targets: Tensor) -> Tensor:
        """A loss for each row: what to minimise in training mode, and to stop by otherwise."""
        return nn.functional.cross_entropy(self(*inputs).float(), targets, reduction="none")


@dataclass(frozen=True, eq=False)
class TrainingData:
    """Rows are drawn for training by `sample_weight`, and scored by `validation_weight`."""

    inputs: Sequence[Array]
    targets: Array
    sample_weight: Array
    validation_weight: Array

    def losses(self, network: Network, rows: Array, device: torch.device) -> Tensor:
        with devices.mixed_precision(device):
            inputs = [devices.sent(values[rows], device) for values in self.inputs]
            return network.losses(inputs, devices.sent(self.targets[rows], device))


@contextmanager
def seeded(device: torch.device, *seed: int) -> Iterator[None]:
    """Seed torch for a while, and give the caller's own random state back."""
    number = int(np.random.SeedSequence(seed).generate_state(1)[0])
    on_cuda = device.type == "cuda"
    with torch.random.fork_rng(devices=[device] if on_cuda else []):
        torch.default_generator.manual_seed(number)
        if on_cuda:
            torch.cuda.manual_seed(number)
        yield


@dataclass(frozen=True)
class Training:
    """The learning rate is multiplied by `decay` every `decay_epochs`. Training stops after
    `patience` epochs with no gain on the validation stars, and keeps the best epoch.

    With a `checkpoint_dir`, each epoch is saved, and the same training goes on from where it was.
    """

    epochs: int = 30
    patience: int = 6
    batch_size: int = 64
    optimiser: Literal["adamw", "sgd"] = "adamw"
    learning_rate: float = 1e-3
    decay: float = 0.2
    decay_epochs: int = 10
    seed: int = 0
    device: devices.DeviceName = "auto"
    checkpoint_dir: str | None = None

    local: ClassVar[tuple[str, ...]] = ("device", "checkpoint_dir")

    def __post_init__(self) -> None:
        require_positive(self, "epochs", "patience", "batch_size", "learning_rate")
        require_positive(self, "decay", "decay_epochs")
        if self.seed < 0:
            raise ValueError(f"seed must be at least 0, not {self.seed}")

    def train(self, network: Network, data: TrainingData, device: torch.device) -> None:
        """Train the network in place, and leave it with its best weights."""
        checkpoint = self._checkpoint(network, data)
        progress = Progress(network.to(device), self._optimiser(network))
        if checkpoint and checkpoint.exists():
            progress.load(checkpoint)
            logging.getLogger("lcplug").info("resuming after epoch %d", len(progress.losses))
        scaler = torch.amp.GradScaler("cuda", enabled=device.type == "cuda")
        batches = devices.BatchSize(self.batch_size)
        steps = max(math.ceil(np.count_nonzero(data.sample_weight) / self.batch_size), FEWEST_STEPS)
        done, losses = len(progress.losses), progress.losses
        with lcplug.progress(total=self.epochs * steps, initial=done * steps, unit="steps") as bar:
            for epoch in range(done, self.epochs):
                if losses and epoch - 1 - np.argmin(losses) >= self.patience:
                    break
                # Each epoch has its own seed, so a checkpoint needs no random state.
                random = np.random.default_rng([self.seed, epoch])
                drawn = random.choice(
                    len(data.sample_weight), (steps, self.batch_size), p=data.sample_weight
                )
                rate = self.learning_rate * self.decay ** (epoch // self.decay_epochs)
                progress.optimiser.param_groups[0]["lr"] = rate
                network.train()
                with seeded(device, self.seed, epoch + 1):
                    for rows in drawn:
                        batches.run(partial(_gradients, network, data, rows, device, scaler))
                        _step(progress, scaler)
                        bar.update()
                network.eval()
                if data.validation_weight.any():
                    losses.append(_validation_loss(network, data, device, batches))
                    bar.set_postfix(epoch=epoch + 1, validation_loss=losses[-1], refresh=False)
                else:  # With nothing to judge by, the latest epoch counts as the best.
                    losses.append(-epoch)
                if losses[-1] == min(losses):
                    progress.best = arrays_of(network)
                if checkpoint:
                    progress.save(checkpoint)
        if math.isinf(min(losses)) or not all(np.isfinite(a).all() for a in progress.best.values()):
            raise LcplugError("training diverged; lower learning_rate")
        restore(network, progress.best)

    def _optimiser(self, network: Network) -> torch.optim.Optimizer:
        # Fused, it skips an overflowed step without the host having to look. SGD is not, since
        # its momentum would stay uninitialised if the first step overflowed.
        if self.optimiser == "sgd":
            return torch.optim.SGD(network.parameters(), momentum=MOMENTUM)
        return torch.optim.AdamW(network.parameters(), weight_decay=WEIGHT_DECAY, fused=True)

    def _checkpoint(self, network: Network, data: TrainingData) -> Path | None:
        """Named by the settings and the data, so that no other run or fold resumes from it."""
        if self.checkpoint_dir is None:
            return None
        free = ("epochs", "patience", *self.local)
        settings = {name: value for name, value in asdict(self).items() if name not in free}
        digest = hashlib.sha256(f"{type(self).__name__}{settings}{network}".encode())
        for array in (*data.inputs, data.targets, data.sample_weight, data.validation_weight):
            digest.update(np.ascontiguousarray(array).data)
        (folder := Path(self.checkpoint_dir).expanduser()).mkdir(parents=True, exist_ok=True)
        return folder / f"checkpoint-{digest.hexdigest()[:16]}.npz"


def _gradients(
    network: Network,
    data: TrainingData,
    rows: Array,
    device: torch.device,
    scaler: torch.amp.GradScaler,
    size: int,
) -> None:
    """Add up the batch's gradient from parts of `size`, so that little memory changes no step."""
    network.zero_grad()
    for part in np.array_split(rows, math.ceil(len(rows) / size)):
        loss = data.losses(network, part, device).sum() / len(rows)
        torch.autograd.backward(scaler.scale(loss))


def _step(progress: Progress, scaler: torch.amp.GradScaler) -> None:
    scaler.unscale_(progress.optimiser)
    nn.utils.clip_grad_norm_(progress.network.parameters(), LONGEST_GRADIENT, foreach=True)
    scaler.step(progress.optimiser)
    scaler.update()


def _validation_loss(
    network: Network, data: TrainingData, device: torch.device, batches: devices.BatchSize
) -> float:
    rows = np.flatnonzero(data.validation_weight)
    losses = batches.map(lambda part: data.losses(network, rows[part], device), len(rows))
    loss = float(np.average(losses, weights=data.validation_weight[rows]))
    return loss if math.isfinite(loss) else math.inf
