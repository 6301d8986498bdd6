"""A training run's progress as plain arrays, so that resuming it runs no code."""

import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from lcplug_core import Array, State, UsageError, replacing


def arrays_of(network: nn.Module) -> dict[str, Array]:
    return {name: value.cpu().numpy().copy() for name, value in network.state_dict().items()}


def restore(network: nn.Module, arrays: State) -> None:
    network.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})


def under(prefix: str, arrays: State) -> dict[str, Array]:
    return {name.removeprefix(prefix): arrays[name] for name in arrays if name.startswith(prefix)}


@dataclass
class Progress:
    """`losses` has the validation loss of each finished epoch, and `best` the weights to keep."""

    network: nn.Module
    optimiser: torch.optim.Optimizer
    scaler: torch.amp.GradScaler
    losses: list[float] = field(default_factory=list)
    best: dict[str, Array] = field(default_factory=dict)

    def save(self, path: Path) -> None:
        parts = {"network": arrays_of(self.network), "best": self.best}
        parts["scaler"] = {name: np.array(own) for name, own in self.scaler.state_dict().items()}
        for number, moments in self.optimiser.state_dict()["state"].items():
            parts[f"optimiser.{number}"] = {
                name: value.cpu().numpy() for name, value in moments.items() if value is not None
            }
        arrays: Any = {
            f"{part}.{name}": parts[part][name] for part in parts for name in parts[part]
        }
        with replacing(path) as draft:
            np.savez(draft, losses=self.losses, **arrays)

    def load(self, path: Path) -> None:
        try:
            with np.load(path, allow_pickle=False) as stored:
                arrays = dict(stored)
            restore(self.network, under("network.", arrays))
            moments: dict[int, dict[str, torch.Tensor]] = {}
            for number, weights in enumerate(self.network.parameters()):
                for name, array in under(f"optimiser.{number}.", arrays).items():
                    value = torch.tensor(array)
                    # A fused optimiser needs the moments laid out in memory as the weights are.
                    if value.ndim:
                        value = torch.empty_like(weights).copy_(value)
                    moments.setdefault(number, {})[name] = value
            self.optimiser.load_state_dict(self.optimiser.state_dict() | {"state": moments})
            # A checkpoint from a CPU has no scale, and one from a card may be resumed on a CPU.
            if scale := under("scaler.", arrays):
                self.scaler.load_state_dict({name: own.item() for name, own in scale.items()})
            self.losses, self.best = arrays["losses"].tolist(), under("best.", arrays)
        except (zipfile.BadZipFile, EOFError, KeyError, RuntimeError, ValueError) as error:
            raise UsageError(
                f"the checkpoint {path} is damaged; delete it to start again"
            ) from error
