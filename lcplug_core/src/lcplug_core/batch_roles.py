"""The roles that pull their input from a lazy `Batch`. The others are in `roles`."""

from collections.abc import Mapping
from typing import Protocol, runtime_checkable

from lcplug_core.batch import Batch
from lcplug_core.numerics import Array
from lcplug_core.roles import State


class Expert(Protocol):
    """Gives an embedding for each segment that the classifier chose for it."""

    def embed(self, batch: Batch) -> Array:
        """It may ask the batch for `images(name)`, `features()` or `curves`."""


class Classifier(Protocol):
    """Pulls what it needs from the batch, which computes nothing else."""

    def fit(self, batch: Batch, targets: Array, weights: Array) -> State:
        """Named arrays, from a class number (from 0, each one present) and weight for each segment.

        They are all that a model file keeps. For calibration it is called again on folds, unless
        it returns `held_out`: probabilities for whole stars that it kept out, and NaN for the rest.
        """

    def predict(self, state: State, batch: Batch) -> Array:
        """A row of probabilities for each segment."""


@runtime_checkable
class WithColumns(Protocol):
    """A classifier that adds columns to the output, with a number for each segment."""

    def columns(self, state: State, batch: Batch) -> Mapping[str, Array]: ...


@runtime_checkable
class WithCoordinates(Protocol):
    """A classifier with short vectors in which to judge novelty, in place of its features."""

    def coordinates(self, state: State, batch: Batch) -> Array: ...
