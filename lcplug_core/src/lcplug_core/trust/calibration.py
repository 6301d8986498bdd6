"""Makes probabilities match how often they are right, and adapts them to a field's class mix."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from lcplug_core.errors import UsageError
from lcplug_core.numerics import Array


@dataclass(frozen=True)
class Calibration:
    """Raises `floor` plus each probability to a `power`, which keeps the classes' order."""

    power: float = 1.0
    floor: float = 0.0

    def __call__(self, probabilities: Array) -> Array:
        odds = (probabilities + self.floor) ** self.power
        return odds / odds.sum(axis=-1, keepdims=True)


def prior_odds(trained: Mapping[str, float], expected: Mapping[str, float]) -> Array:
    """How many times commoner each trained class is expected to be.

    Classes that `expected` leaves out share what remains of 1, as they did in training.
    """
    named = {label: expected[label] for label in trained if label in expected}
    others = [label for label in trained if label not in named]
    remainder = 1 - sum(named.values())
    if not all(0 <= share < np.inf for share in named.values()) or (remainder == 1 and not others):
        raise UsageError("priors must be shares or counts, none negative and not all zero")
    if others and remainder < 1e-9:
        raise UsageError(
            f"the priors leave nothing for {', '.join(others)}; give each a share or 0"
        )
    rest = remainder / sum(trained[label] for label in others) if others else 0.0
    return np.array([named[c] / share if c in named else rest for c, share in trained.items()])
