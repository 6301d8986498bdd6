"""The mixture for each k and each expert, beside a plain dense float32 version.

A time runs from light curves in memory to probabilities: preparation, images and networks.
With `--device cuda`, the tests marked for CUDA run first.
"""

import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from copy import copy
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import inputs
import numpy as np
import psutil
import torch
from timing import LCPLUG, Setup, Skipped, cpu, figure, least, per_curve, table

import lcplug
from lcplug_core import Batch, LightCurve, Model
from lcplug_moe import serving
from lcplug_moe.backbones import Canvas
from lcplug_moe.frozen import Frozen, embedding
from lcplug_moe.sources import SMALL_BACKBONE, Backbone

FIVE = ["cwt", "gaf", "recurrence", "spectral", "temporal"]
NETWORKS = ("transfer", "bilstm", "conv_transformer", "resnet1d")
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
                embedding(backbone(canvas(images.to(device)).contiguous()), expert.bands).cpu()


def briefly_trained(name: str, device: str, curves: Sequence[LightCurve]) -> Model:
    """Its speed does not depend on how well it was trained."""
    step = lcplug.Registry().pipeline(name).steps["classifier"][0].name
    settings = [f"pipelines.{name}.classifier.{step}.{s}" for s in ("epochs=1", f"device={device}")]
    pipeline = lcplug.Registry(settings=settings).pipeline(name)
    labels = {curve.id: curve.meta["label"] for curve in curves}
    return lcplug.fit(pipeline, lcplug.examples(curves, labels, pipeline), final=False)


def check_cuda() -> None:
    if not torch.cuda.is_available():
        raise Skipped("torch finds no CUDA device")
    tests = Path(__file__).parents[1] / "tests" / "plugins"
    subprocess.run(
        [sys.executable, "-m", "pytest", "-m", "cuda", tests], stdout=sys.stderr, check=True
    )
    torch.backends.cudnn.allow_tf32 = False


def main(setup: Setup) -> None:
    if (device := setup.device) == "cuda":
        check_cuda()
    count = setup.size(2, 8) * (150 if device == "cuda" else 1)
    curves = list(islice(inputs.simulated("space"), count))
    model = partial(lcplug.load_model, "moe", device=device)
    experts = [step.name for step in model().pipeline.steps["experts"]]
    models = {f"top-{k}": model(top_k=k) for k in (1, 3, len(experts))}
    models |= {f"`{name}` alone": model(only_experts=name) for name in experts}
    models |= {f"top-{k} of the five": model(top_k=k, only_experts=FIVE) for k in (3, 5)}
    for name in setup.size((), NETWORKS):
        models[f"`{name}`"] = briefly_trained(name, device, curves[:8])
    works = {name: partial(answer, made) for name, made in models.items()}
    backbone = Frozen(Backbone(SMALL_BACKBONE, True, None, True)).eval().to(device)
    works["plain dense float32"] = partial(plain_dense, model(), backbone, device)
    # By the clock, since a GPU's time is not the processor's.
    timers = {name: per_curve(work, curves, time.perf_counter) for name, work in works.items()}
    times = least(timers, setup.size(2, 3))
    segments = np.mean([len(curve.segments) for curve in prepared(model(), curves)])
    table(
        (f"On {device}", "Segments a second", "Share of the time of all experts"),
        [
            (n, figure(segments / t), figure(t / times[f"top-{len(experts)}"]))
            for n, t in times.items()
        ],
    )


def feeding(setup: Setup) -> None:
    """How fast the workers could keep a card busy, and the memory of a real run on the CPU."""
    curves = inputs.quarters(setup)
    stars = inputs.many_quarters(setup, setup.size(100, 400))
    peak_mb = peak_of_all_mb(*LCPLUG, "classify", stars, "-m", "moe", "--jobs", 2)
    model = briefly_trained("moe_five", "cpu", list(islice(inputs.simulated("space"), 16)))
    segments = np.mean([len(curve.segments) for curve in prepared(model, curves)])
    serving.route = lambda _, summaries, allowed, k: np.tile(np.arange(5) < k, (len(summaries), 1))
    serving.mix = lambda _, summaries, *more: np.zeros((len(summaries), len(model.classes) + 5))

    def seconds(jobs: int, count: int) -> float:
        fresh = [copy(curve) for curve in islice(cycle(curves), count)]
        return cpu(lambda: lcplug.classify(fresh, model, jobs=jobs), 1, time.perf_counter)()

    # The difference of two sizes leaves out the workers' start.
    sizes = setup.size((200, 1000), (500, 4500))
    times = least({(j, n): partial(seconds, j, n) for j in (1, 2) for n in sizes}, 2)
    rates = [segments * np.ptp(sizes) / (times[j, sizes[1]] - times[j, sizes[0]]) for j in (1, 2)]
    head = ("Segments a second, with no networks: one job", "Two", "Peak of `moe`, two jobs")
    table(head, [(*map(figure, rates), f"{peak_mb:.0f} MB")])


def peak_of_all_mb(*words: object) -> float:
    """The most memory that a command and its workers hold, with shared pages counted once."""
    peak = 0
    with psutil.Popen(list(map(str, words)), stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_full_info().pss for member in family))
            time.sleep(0.1)
    if process.returncode:
        raise RuntimeError(f"{words} failed")
    return peak / 1e6
