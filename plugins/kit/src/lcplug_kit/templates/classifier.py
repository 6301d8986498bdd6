"""Gives each segment the class whose mean features are nearest."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from lcplug_core import Array, Batch, State, require_positive


@dataclass(frozen=True)
class Template:
    """Its fields are its parameters in the registry."""

    furthest_sigmas: float = 3.0

    features_only: ClassVar = True

    def __post_init__(self) -> None:
        require_positive(self, "furthest_sigmas")

    def fit(self, batch: Batch, targets: Array, weights: Array) -> State:
        """Return plain arrays: they are all that the model file keeps."""
        known = np.ma.masked_invalid(batch.features())
        state = {"centre": known.mean(axis=0).filled(0), "spread": known.std(axis=0).filled(1)}
        scaled = self._scaled(state, batch)
        members = (targets == np.unique(targets)[:, None]) * weights
        return state | {"means": members @ scaled / members.sum(axis=1, keepdims=True)}

    def predict(self, state: State, batch: Batch) -> Array:
        """The core calibrates these, so only their order and spacing matter."""
        offsets = self._scaled(state, batch)[:, None] - state["means"]
        odds = np.exp(-(offsets**2).mean(axis=2))
        return odds / odds.sum(axis=1, keepdims=True)

    def _scaled(self, state: State, batch: Batch) -> Array:
        scaled = np.nan_to_num((batch.features() - state["centre"]) / (state["spread"] + 1e-12))
        return np.clip(scaled, -self.furthest_sigmas, self.furthest_sigmas)
