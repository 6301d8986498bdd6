"""The one training loop: seeded, with progress, early stopping and checkpoints."""

import hashlib
import logging
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

import lcplug_core as lcplug
from lcplug_core import Array, LcplugError
from lcplug_moe import devices
from lcplug_moe.checkpoints import Progress, arrays_of, restore
from lcplug_moe.scaling import Scaler
from lcplug_moe.training import Training

MOMENTUM = 0.9
WEIGHT_DECAY = 0.05
# An epoch of a small training set would otherwise be over before anything is learnt.
FEWEST_STEPS = 12
LONGEST_GRADIENT = 5.0
ROOM_FOR_DATA = 0.4


class Network(nn.Module):
    def losses(self, inputs: Sequence[Tensor], targets: Tensor) -> Tensor:
        """A loss for each row: what to minimise in training mode, and to stop by otherwise."""
        return nn.functional.cross_entropy(self(*inputs).float(), targets, reduction="none")


class Chain(Network):
    """Layers in a row, from one input to the scores of the classes."""

    def __init__(self, *layers: nn.Module) -> None:
        super().__init__()
        self.layers = nn.Sequential(*layers)

    def forward(self, given: Tensor) -> Tensor:
        return self.layers(given)


@dataclass(frozen=True, eq=False)
class TrainingData:
    """Rows are drawn for training by `sample_weight`, and scored by `validation_weight`."""

    inputs: Sequence[Array]
    targets: Array
    sample_weight: Array
    validation_weight: Array
    _uploaded: list[Tensor] = field(default_factory=list, init=False)

    def upload(self, device: torch.device) -> None:
        """Keep the data on the device, unless it would crowd out the network's workings."""
        arrays = [*self.inputs, self.targets]
        room = (
            ROOM_FOR_DATA * torch.cuda.mem_get_info(device)[0]
            if device.type == "cuda"
            else math.inf
        )
        if sum(array.nbytes for array in arrays) < room:
            self._uploaded[:] = [torch.from_numpy(array).to(device) for array in arrays]

    def losses(self, network: Network, rows: Array, device: torch.device) -> Tensor:
        if self._uploaded:
            places = devices.sent(rows, device)
            *inputs, targets = (values[places] for values in self._uploaded)
        else:
            *inputs, targets = (devices.sent(a[rows], device) for a in (*self.inputs, self.targets))
        with devices.mixed_precision(device):
            return network.losses(inputs, targets)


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


def fitted(
    settings: Training,
    tables: Iterable[Array],
    scaled: bool,
    make: Callable[[list[int]], Network],
    data: TrainingData,
    device: torch.device,
) -> dict[str, Array]:
    """The weights of a network that `make` gives for the inputs' sizes, and of any scalers."""
    inputs, scalers = [], []
    with seeded(device, settings.seed, 0):
        for values in tables:
            inputs.append(values.astype(np.float32, copy=False))
            if scaled:
                scalers.append(Scaler(values.shape[1]))
                scalers[-1].learn(inputs[-1], data.sample_weight, settings.seed)
                inputs[-1] = scalers[-1](torch.from_numpy(inputs[-1])).numpy()
        network = make([scaler.size for scaler in scalers])
    with devices.stopping_at_faults(), _without_denormals():
        train(settings, network, replace(data, inputs=inputs), device)
        return arrays_of(nn.ModuleDict({"network": network, "scalers": nn.ModuleList(scalers)}))


@contextmanager
def _without_denormals() -> Iterator[None]:
    """An expert with next to no weight has such tiny gradients, on which a CPU is very slow."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


def train(settings: Training, network: Network, data: TrainingData, device: torch.device) -> None:
    """Train the network in place, and leave it with its best weights."""
    checkpoint = _checkpoint(settings, network, data)
    scaler = torch.amp.GradScaler("cuda", enabled=device.type == "cuda")
    progress = Progress(network.to(device), _optimiser(settings, network), scaler)
    data.upload(device)
    if checkpoint and checkpoint.exists():
        progress.load(checkpoint)
        logging.getLogger("lcplug").info("resuming after epoch %d", len(progress.losses))
    batches = devices.BatchSize(settings.batch_size)
    steps = max(math.ceil(np.count_nonzero(data.sample_weight) / settings.batch_size), FEWEST_STEPS)
    done, losses = len(progress.losses), progress.losses
    with lcplug.progress(total=settings.epochs * steps, initial=done * steps, unit="steps") as bar:
        for epoch in range(done, settings.epochs):
            if losses and epoch - 1 - np.argmin(losses) >= settings.patience:
                break
            # Each epoch has its own seed, so a checkpoint needs no random state.
            random = np.random.default_rng([settings.seed, epoch])
            drawn = random.choice(
                len(data.sample_weight), (steps, settings.batch_size), p=data.sample_weight
            )
            rate = settings.learning_rate * settings.decay ** (epoch // settings.decay_epochs)
            progress.optimiser.param_groups[0]["lr"] = rate
            network.train()
            with seeded(device, settings.seed, epoch + 1):
                for rows in drawn:
                    batches.run(partial(_gradients, network, data, rows, device, scaler))
                    _step(progress)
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


def _optimiser(settings: Training, network: Network) -> torch.optim.Optimizer:
    # Fused, it skips an overflowed step without the host having to look. SGD is not, since
    # its momentum would stay uninitialised if the first step overflowed.
    if settings.optimiser == "sgd":
        return torch.optim.SGD(network.parameters(), momentum=MOMENTUM)
    return torch.optim.AdamW(network.parameters(), weight_decay=WEIGHT_DECAY, fused=True)


def _checkpoint(settings: Training, network: Network, data: TrainingData) -> Path | None:
    """Named by the settings and the data, so that no other run or fold resumes from it."""
    if settings.checkpoint_dir is None:
        return None
    free = ("epochs", "patience", *settings.local)
    fixed = {name: value for name, value in asdict(settings).items() if name not in free}
    digest = hashlib.sha256(f"{type(settings).__name__}{fixed}{network}".encode())
    for array in (*data.inputs, data.targets, data.sample_weight, data.validation_weight):
        digest.update(np.ascontiguousarray(array).data)
    (folder := Path(settings.checkpoint_dir).expanduser()).mkdir(parents=True, exist_ok=True)
    return folder / f"checkpoint-{digest.hexdigest()[:16]}.npz"


def _gradients(
    network: Network,
    data: TrainingData,
    rows: Array,
    device: torch.device,
    scaler: torch.amp.GradScaler,
    size: int,
) -> None:
    """Add up the batch's gradient from parts of `size`.

    That changes no step, except in a network with BatchNorm, which sees each part by itself.
    """
    network.zero_grad()
    parts = np.array_split(rows, math.ceil(len(rows) / size))
    with _one_step_of_running_means(network, len(parts)):
        for part in parts:
            loss = data.losses(network, part, device).sum() / len(rows)
            torch.autograd.backward(scaler.scale(loss))


@contextmanager
def _one_step_of_running_means(network: Network, parts: int) -> Iterator[None]:
    """BatchNorm forgets as much over the parts as over one batch, and nothing if they fail."""
    norms = [m for m in network.modules() if isinstance(m, nn.BatchNorm1d | nn.BatchNorm2d)]
    momenta = [norm.momentum for norm in norms]
    before = [(buffer, buffer.clone()) for norm in norms for buffer in norm.buffers()]
    for norm in norms if parts > 1 else ():
        norm.momentum = norm.momentum and 1 - (1 - norm.momentum) ** (1 / parts)
    try:
        yield
    except RuntimeError:
        for buffer, values in before:
            buffer.copy_(values)
        raise
    finally:
        for norm, momentum in zip(norms, momenta, strict=True):
            norm.momentum = momentum


def _step(progress: Progress) -> None:
    scaler = progress.scaler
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
