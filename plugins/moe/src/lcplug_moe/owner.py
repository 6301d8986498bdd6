"""Reaches the one process that holds torch and the devices. Workers never import torch."""

import hashlib
from collections.abc import Hashable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

import numpy as np

from lcplug_core import Pipeline, State, offered, provided


class NotLoaded(Exception):
    """The owner does not hold this model, or holds it no longer."""


def by_owner(function: str, *arguments: Any) -> Any:
    """Call a function of `serving`."""
    target = f"lcplug_moe.serving:{function}"
    if "in_main_process" in offered("exports"):
        return provided("exports", "in_main_process")(target, *arguments)
    return resolve_name(target)(*arguments)


@dataclass(frozen=True, eq=False)
class Trained:
    """A classifier's state, which is sent to the owner once and then goes by its `key`."""

    key: str
    classifier: Any
    pipeline: Pipeline
    state: State

    def ask(self, function: str, *arguments: Any) -> Any:
        try:
            return by_owner(function, self.key, *arguments)
        except NotLoaded:
            return by_owner(function, self, *arguments)


# The core hands over the same state with every chunk of curves.
_latest: dict[Hashable, Trained] = {}


def trained(classifier: Any, pipeline: Pipeline, state: State) -> Trained:
    if (known := _latest.get(place := (classifier, id(pipeline), id(state)))) is None:
        parts = classifier, pipeline.steps["imagers"], pipeline.steps["experts"]
        digest = hashlib.sha256(repr(parts).encode())
        for name, array in state.items():
            digest.update(name.encode() + np.asarray(array).tobytes())
        _latest.clear()
        known = _latest[place] = Trained(digest.hexdigest(), classifier, pipeline, state)
    return known
