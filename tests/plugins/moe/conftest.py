from dataclasses import dataclass

import numpy as np
import pytest

import lcplug
from lcplug_core import Component
from made import eclipsing, modes, observe, sampling, sawtooth

# Random backbones and small images, so that nothing is downloaded and all is quick.
REGISTRY = """
pipelines:
  small:
    detrenders: [even_segments]
    imagers:
      - series
      - cwt: &size {pixels: 32}
      - {gasf: *size, gadf: *size, recurrence: *size, wavelet_spectrum: *size, trace: *size}
    experts:
      - cwt: &random {backbone: resnet10t, pretrained: false, bands: 1}
      - {gaf: *random, recurrence: *random, spectral: *random, temporal: *random}
    classifier:
      mixture: {epochs: 4, batch_size: 32, device: cpu}
  tuned:
    extends: small
    imagers: [cwt: *size]
    classifier:
      transfer: {backbone: resnet10t, pretrained: false, device: cpu,
        frozen: false, epochs: 1, batch_size: 8}
  frozen:
    extends: tuned
    classifier:
      transfer: {backbone: resnet10t, pretrained: false, device: cpu,
        epochs: 4, learning_rate: 0.02}
  lstm:
    extends: small
    classifier:
      bilstm: {width: 8, layers: 1, epochs: 4, batch_size: 16, learning_rate: 0.01, device: cpu}
"""


@dataclass(frozen=True)
class Blur:
    """An outside imager, with no `transform`."""

    def images(self, curves):
        return np.array([np.resize(curve.relative_flux, (32, 32)) for curve in curves])


@pytest.fixture(scope="session")
def registry_file(tmp_path_factory):
    pytest.importorskip("torch")
    pytest.importorskip("timm")
    path = tmp_path_factory.mktemp("moe") / "small.yaml"
    path.write_text(REGISTRY)
    return path


@pytest.fixture(scope="session")
def stars():
    """Makes curves of two segments each, whose ids begin with their labels."""

    def make(count=7, seed=0):
        return [
            observe(
                lambda time, star=star, n=n: star(time * (1 + (n + seed / 3) / 30)),
                sampling(20.1),
                seed=100 * seed + n,
                id=f"{star.__name__}_{n}",
            )
            for star in (eclipsing, modes, sawtooth)
            for n in range(count)
        ]

    return make


@pytest.fixture(scope="session")
def train(registry_file, stars):
    """Trains a pipeline of the registry above, with settings that start after its name."""

    def run(name, *settings, curves=None):
        registry = lcplug.Registry(registry_file, [f"pipelines.{name}.{s}" for s in settings])
        curves = curves or stars()
        labels = {curve.id: curve.id.partition("_")[0] for curve in curves}
        return lcplug.train(curves, labels, name, registry=registry, jobs=1)

    return run


@pytest.fixture(scope="session")
def accuracy(stars):
    def measure(model):
        table = lcplug.classify(stars(3, seed=1), model)
        return np.mean([row["id"].startswith(row["label"] or "?") for row in table])

    return measure


@pytest.fixture(scope="session")
def mixture_file(train, tmp_path_factory):
    path = tmp_path_factory.mktemp("moe") / "small.lcmodel"
    lcplug.save_model(train("small"), path)
    return path


@pytest.fixture
def outside_imager(install):
    install("outside", imagers=[Component("blur", Blur, "")])
