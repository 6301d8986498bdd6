"""Times the mixture for each k and each expert, beside a plain dense float32 version.

    python benchmarks/moe.py                  on one CPU thread
    python benchmarks/moe.py --networks       with the other classifiers too
    python benchmarks/moe.py --device cuda    runs the tests marked for CUDA first

A time runs from light curves in memory to probabilities: preparation, images and networks.
"""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

os.environ.update({f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL", "NUMBA")})

import numpy as np
import torch

import lcplug_core as lcplug
from lcplug_core import Batch, LightCurve, Model
from lcplug_moe.backbones import SMALL_BACKBONE, Canvas
from lcplug_moe.experts import Frozen
from lcplug_simulate.observing import simulate

FIVE = ["cwt", "gaf", "recurrence", "spectral", "temporal"]
NETWORKS = ("transfer", "bilstm", "conv_transformer", "resnet1d")
LABELS = ("eb_detached", "eb_contact", "delta_scuti", "gamma_dor", "rr_lyrae", "rotational")
DENSE_BATCH = {"cpu": 16, "cuda": 256}


def prepared(model: Model, curves: Sequence[LightCurve]) -> list[lcplug.Prepared]:
    return [lcplug.prepare(model.pipeline, curve) for curve in curves]


def answer(model: Model, curves: Sequence[LightCurve]) -> None:
    model.probabilities(prepared(model, curves))


def plain_dense(model: Model, backbone: Frozen, device: str, curves: Sequence[LightCurve]) -> None:
    """All five experts in float32, on images that the host makes. The small heads are left out."""
    pipeline = model.pipeline
    segments = Batch.of(pipeline, prepared(model, curves)).curves
    for name in FIVE:
        expert = pipeline.component("experts", name)
        imagers = [pipeline.component("imagers", imager) for imager in expert.imagers]
        canvas = Canvas(imagers, backbone.network.pretrained_cfg).to(device)
        for start in range(0, len(segments), DENSE_BATCH[device]):
            some = segments[start : start + DENSE_BATCH[device]]
            images = torch.from_numpy(np.stack([imager.images(some) for imager in imagers], axis=1))
            with torch.no_grad():
                backbone(canvas(images.to(device)).contiguous(), expert.bands).cpu()


def briefly_trained(name: str, device: str, curves: Sequence[LightCurve]) -> Model:
    """Its speed does not depend on how well it was trained."""
    step = lcplug.Registry().pipeline(name).steps["classifier"][0].name
    settings = [f"pipelines.{name}.classifier.{step}.{s}" for s in ("epochs=1", f"device={device}")]
    pipeline = lcplug.Registry(settings=settings).pipeline(name)
    labels = {curve.id: curve.meta["label"] for curve in curves[:12]}
    return lcplug.fit(pipeline, lcplug.examples(curves[:12], labels, pipeline), final=False)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--device", choices=list(DENSE_BATCH), default="cpu")
    parser.add_argument("--model", default="moe", help="a mixture's name or file")
    parser.add_argument("--networks", action="store_true")
    parser.add_argument("--curves", type=int, help="Kepler quarters (default: 18, on CUDA 1,200)")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    device = arguments.device
    if device == "cuda":
        if not torch.cuda.is_available():
            parser.error("torch finds no CUDA device")
        tests = Path(__file__).parents[1] / "tests" / "plugins"
        subprocess.run([sys.executable, "-m", "pytest", "-m", "cuda", tests], check=True)
        torch.backends.cudnn.allow_tf32 = False
    count = arguments.curves or {"cpu": 18, "cuda": 1200}[device]
    stars = [simulate(LABELS[n % len(LABELS)], "kepler", (7, n)) for n in range(count)]
    curves = [replace(curve, id=str(number)) for number, curve in enumerate(stars)]
    model = partial(lcplug.load_model, arguments.model, device=device)
    experts = [step.name for step in model().pipeline.steps["experts"]]
    models = {f"top-{k}": model(top_k=k) for k in range(1, len(experts) + 1)}
    models |= {f"{name} alone": model(only_experts=name) for name in experts}
    models |= {f"top-{k} of the five": model(top_k=k, only_experts=FIVE) for k in range(1, 6)}
    for name in NETWORKS if arguments.networks else ():
        models[name] = briefly_trained(name, device, curves)
    jobs: dict[str, Callable] = {name: partial(answer, made) for name, made in models.items()}
    backbone = Frozen(SMALL_BACKBONE, True, None, True).eval().to(device)
    jobs["plain dense float32"] = partial(plain_dense, model(), backbone, device)
    least = dict.fromkeys(jobs, np.inf)
    for _ in range(arguments.rounds):
        for name, job in jobs.items():
            job(curves[:1])
            # New curves, since what is computed from a curve stays with it.
            fresh = [replace(curve) for curve in curves]
            started = time.perf_counter()
            job(fresh)
            least[name] = min(least[name], time.perf_counter() - started)
    segments = sum(len(curve.segments) for curve in prepared(model(), curves))
    print(f"{segments} segments of {count} curves on {device}: segments a second, and the time")
    print("as a share of that of all five image experts")
    for name, seconds in least.items():
        print(f"{name:24}{segments / seconds:8.0f}{seconds / least['top-5 of the five']:7.2f}")


if __name__ == "__main__":
    main()
