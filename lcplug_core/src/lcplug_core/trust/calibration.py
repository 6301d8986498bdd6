"""Makes probabilities match how often they are right, and adapts them to a field's class mix."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np

from lcplug_core.errors import UsageError
from lcplug_core.roles import Array

POWERS = np.geomspace(1 / 32, 4, 71)
# Forests give exact zeros and Gaussians vanishing tails, which no power could mend.
FLOORS = (1e-12, 1e-8, 1e-6, 1e-5, 1e-4, 1e-3, 3e-3, 1e-2, 3e-2)
FITTED_CURVES = 5000


@dataclass(frozen=True)
class Calibration:
    """Raises `floor` plus each probability to a `power`, which keeps the classes' order."""

    power: float = 1.0
    floor: float = 0.0

    def __call__(self, probabilities: Array) -> Array:
        odds = (probabilities + self.floor) ** self.power
        return odds / odds.sum(axis=-1, keepdims=True)

    @classmethod
    def fit(cls, held_out: Array, targets: Array, weights: Array) -> "Calibration":
        """The likeliest, given probabilities for curves that the classifier had not seen."""
        # By the rule of succession, a few right answers do not prove that all will be.
        doubt = 1 / (len(targets) + 2) / (held_out.shape[1] - 1)
        some = np.random.default_rng(0).permutation(len(targets))[:FITTED_CURVES]
        truth = np.full(held_out[some].shape, doubt)
        truth[np.arange(len(some)), targets[some]] = 1 - doubt * (held_out.shape[1] - 1)
        held_out, truth = held_out[some], truth * weights[some, None]
        trials = (cls(float(power), floor) for power, floor in product(POWERS, FLOORS))
        return max(trials, key=lambda trial: np.vdot(truth, np.log(trial(held_out))))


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
