"""One process holds torch for all the workers, and a fault of its device is never an answer."""

import os
import sys
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from threading import Barrier, Thread

import numpy as np
import pytest

import lcplug
from lcplug_core import UsageError
from lcplug_core.recipes.assembly import adjust
from lcplug_imaging.wavelets import Cwt
from lcplug_running import pools
from made import write_curve

torch = pytest.importorskip("torch")
checkpoints = pytest.importorskip("lcplug_moe.checkpoints")
devices = pytest.importorskip("lcplug_moe.devices")
frozen = pytest.importorskip("lcplug_moe.frozen")
loop = pytest.importorskip("lcplug_moe.loop")


@pytest.fixture(scope="module")
def model(train):
    return train("small")


@pytest.mark.parametrize("name", ["small", "frozen", "tuned", "lstm"])
def test_workers_give_the_same_rows_and_never_import_torch(train, stars, name):
    def job(router, curves):
        return [(row, os.getpid(), "torch" in sys.modules) for row in router(curves)]

    model, curves = train(name, curves=stars(2)), stars(2, seed=1)
    found = list(lcplug.map_curves(curves, partial(job, lcplug.router(model)), jobs=2, timeout=99))
    assert [(worker != os.getpid(), has_torch) for _, worker, has_torch in found] == [
        (True, False)
    ] * len(curves)
    expected = lcplug.classify(curves, model, jobs=1)["probability"]
    assert [row["probability"] for row, *_ in found] == pytest.approx(expected, abs=1e-4)


def test_the_wavelet_transform_is_computed_once(model, stars, monkeypatch):
    rows, groundwork = [], Cwt.groundwork
    monkeypatch.setattr(Cwt, "groundwork", lambda cwt, x: rows.append(len(x)) or groundwork(cwt, x))
    both = adjust(model.pipeline, {"top_k": 5})
    lcplug.classify(curves := stars(2), replace(model, pipeline=both), jobs=1)
    assert sum(rows) == 2 * len(curves)


def test_a_wavelet_imager_with_its_own_transform_is_not_bypassed():
    class Upturned(Cwt):
        def transform(self, series):
            return -super().transform(series)

    series = np.random.default_rng(0).random((1, 500), np.float32)
    backbone = frozen.Backbone("resnet10t", False, None, True)
    sights = [
        frozen.Sight(backbone, (own(32),), 1, np.arange(1), series) for own in (Cwt, Upturned)
    ]
    found = frozen.Viewer(sights, devices.CPU)(slice(0, 1))
    assert not torch.allclose(found[0], found[1], rtol=0.01)


def spoil(monkeypatch, when):
    """Makes the backbone overflow on every image, whenever `when()` is true."""
    forward = frozen.Frozen.forward
    monkeypatch.setattr(
        frozen.Frozen,
        "forward",
        lambda *given: [own * (np.inf if when() else 1) for own in forward(*given)],
    )


def test_an_overflow_in_half_precision_is_done_again_in_full(model, stars, monkeypatch):
    expected, is_half = lcplug.classify(stars(2), model, jobs=1)["probability"], []

    @contextmanager
    def half(device):
        is_half.append(True)
        yield
        is_half.clear()

    monkeypatch.setattr(devices, "mixed_precision", half)
    spoil(monkeypatch, lambda: is_half)
    assert lcplug.classify(stars(2), model, jobs=1)["probability"] == pytest.approx(expected)


@pytest.mark.parametrize("name", ["small", "frozen"])
def test_an_overflow_that_stays_is_an_error(train, stars, monkeypatch, name):
    model = train(name, curves=stars(2))
    spoil(monkeypatch, lambda: True)
    assert set(lcplug.classify(stars(1), model, jobs=1)["status"]) == {"error"}


@pytest.mark.parametrize("unguarded", [0, 1000], ids=["in workers", "in one process"])
def test_a_fault_stops_the_run_which_then_resumes(model, stars, tmp_path, monkeypatch, unguarded):
    monkeypatch.setattr(pools, "UNGUARDED_CURVES", unguarded)
    (field := tmp_path / "field").mkdir()
    for number, curve in enumerate((stars(1) * 70)[:70]):
        write_curve(field / f"{number}.csv", curve.select(curve.time < 10.1))
    forward, seen, limit = frozen.Frozen.forward, [], [3 * 64]

    def failing(backbone, images):
        seen.append(len(images))
        if sum(seen) > limit[0]:
            raise RuntimeError("CUDA error: an illegal memory access was encountered\nCUDA kernel")
        return forward(backbone, images)

    monkeypatch.setattr(frozen.Frozen, "forward", failing)
    run = partial(lcplug.classify_to, field, tmp_path / "out.csv", model=model, jobs=1)
    with pytest.raises(UsageError, match=r"the device failed \(CUDA error: an illegal"):
        run()
    seen[:], limit[0] = [], np.inf
    assert run(resume=True) == {"ok": 70}
    assert sum(seen) == 3 * 6


def test_several_cards_share_the_callers_two_lanes_each(monkeypatch):
    for name, stand_in in {
        "is_available": lambda: True, "device_count": lambda: 2, "current_device": lambda: 0,
        "Stream": lambda device: object(), "stream": lambda own: torch.no_grad(),
    }.items():  # fmt: skip
        monkeypatch.setattr(torch.cuda, name, stand_in)
    monkeypatch.setattr(devices, "_lanes", devices.cache(devices._lanes.__wrapped__))
    taken, all_busy = [], Barrier(4, timeout=30)

    def call():
        with devices.lane("auto") as lane:
            taken.append(lane)
            all_busy.wait()

    threads = [Thread(target=call) for _ in range(8)]
    for action in (Thread.start, Thread.join):
        list(map(action, threads))
    assert sorted(lane.device.index for lane in taken) == [0] * 4 + [1] * 4
    assert len({id(lane.stream) for lane in taken}) == 4


def test_batch_norm_forgets_as_much_in_a_halved_step_and_nothing_in_a_failed_one():
    class Cramped(torch.nn.Module):
        def forward(self, given):
            if len(given) > 4:
                raise torch.OutOfMemoryError
            return given

    network = loop.Chain(torch.nn.BatchNorm1d(2), Cramped())
    data = loop.TrainingData([np.ones((16, 2), "f4")], np.zeros(16, np.int64), None, None)
    scaler = torch.amp.GradScaler(enabled=False)
    devices.BatchSize(16).run(
        partial(loop._gradients, network, data, np.arange(16), devices.CPU, scaler)
    )
    assert network.layers[0].running_mean.tolist() == pytest.approx([0.1, 0.1])
    assert network.layers[0].momentum == 0.1


def test_a_checkpoint_keeps_the_gradient_scaler(tmp_path):
    def progress(**options):
        network = torch.nn.Linear(2, 2)
        scaler = torch.amp.GradScaler("cpu", **options)
        return checkpoints.Progress(network, torch.optim.SGD(network.parameters()), scaler)

    progress(init_scale=512.0).save(tmp_path / "c.npz")
    (resumed := progress()).load(tmp_path / "c.npz")
    assert resumed.scaler.get_scale() == 512
