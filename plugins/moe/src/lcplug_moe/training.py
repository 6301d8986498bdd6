"""The settings of training that all the networks share."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from lcplug_core import require_positive
from lcplug_moe.protocols import DeviceName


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
    device: DeviceName = "auto"
    checkpoint_dir: str | None = None

    local: ClassVar[tuple[str, ...]] = ("device", "checkpoint_dir")

    def __post_init__(self) -> None:
        require_positive(self, "epochs", "patience", "batch_size", "learning_rate")
        require_positive(self, "decay", "decay_epochs")
        if self.seed < 0:
            raise ValueError(f"seed must be at least 0, not {self.seed}")
