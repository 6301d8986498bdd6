"""Components of every role, as a stranger's plugin would write them."""

from collections import Counter
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from lcplug_core import Component, SkipCurve

WORK = Counter()


@dataclass(frozen=True)
class Halves:
    def detrend(self, curve):
        middle = len(curve) // 2
        return [curve.select(slice(middle)), curve.select(slice(middle, None))]


@dataclass(frozen=True)
class Skew:
    power: int = 3
    meanings: ClassVar = {"skew": "an odd moment"}

    def extract(self, curve):
        WORK["skew"] += 1
        if curve.id == "raises":
            raise ZeroDivisionError("no luck")
        if curve.id == "declines":
            raise SkipCurve("not my kind")
        flux = curve.relative_flux
        return {"skew": np.mean(((flux - flux.mean()) / flux.std()) ** self.power)}


@dataclass(frozen=True)
class Costly:
    meanings: ClassVar = {"costly": "a feature that nothing asks for"}

    def extract(self, curve):
        WORK["costly"] += 1
        return {"costly": 1.0}


@dataclass(frozen=True)
class Density:
    def images(self, curves):
        WORK["images"] += len(curves)
        return np.stack([np.histogram2d(c.time, c.value, 4, density=False)[0] for c in curves])


@dataclass(frozen=True)
class Profile:
    def embed(self, batch):
        WORK["profile"] += len(batch)
        counts = batch.images("density").sum(axis=1)
        return counts / counts.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class Quartiles:
    def embed(self, batch):
        WORK["quartiles"] += len(batch)
        return np.array([np.percentile(c.relative_flux, [1, 25, 75, 99]) for c in batch.curves])


@dataclass(frozen=True)
class Router:
    """Sends each segment to one expert by its skew, and takes the nearest class mean there."""

    experts: ClassVar = ("profile", "quartiles")

    def fit(self, batch, targets, weights):
        return {
            name: np.array([batch.embeddings(name)[targets == t].mean(axis=0) for t in (0, 1)])
            for name in self.experts
        }

    def predict(self, state, batch):
        route = batch.features(["skew"])[:, 0] > -1
        probabilities = np.zeros((len(batch), 2))
        for choice, name in enumerate(self.experts):
            if (chosen := route == choice).any():
                offsets = batch.take(chosen).embeddings(name)[:, None] - state[name]
                probabilities[chosen] = np.eye(2)[(offsets**2).sum(axis=2).argmin(axis=1)]
        return probabilities


def described(*classes, revision=1):
    return [
        Component(c.__name__.lower(), f"toys:{c.__name__}", "a toy", (), revision) for c in classes
    ]


OFFERS = {
    "detrenders": described(Halves),
    "features": described(Skew, Costly),
    "imagers": described(Density),
    "experts": described(Profile, Quartiles),
    "classifiers": described(Router),
}
REGISTRY = """
pipelines:
  routed:
    detrenders: [halves]
    features: [skew, costly]
    imagers: [density]
    experts: [profile, quartiles]
    classifier: router
"""
