"""The CUDA path: on a GPU where there is one, and as far as stand-ins go where there is none."""

import numpy as np
import pytest

import lcplug
from lcplug_core import LcplugError, UsageError
from made import ROOT

torch = pytest.importorskip("torch")
devices = pytest.importorskip("lcplug_moe.devices")
frozen = pytest.importorskip("lcplug_moe.frozen")
gates = pytest.importorskip("lcplug_moe.gates")
loop = pytest.importorskip("lcplug_moe.loop")
sources = pytest.importorskip("lcplug_moe.sources")

RECIPES = [("small", "mixture"), ("frozen", "transfer"), ("tuned", "transfer"), ("lstm", "bilstm")]


def on_cuda(test):
    skip = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
    return pytest.mark.cuda(skip(test))


def probabilities(table):
    return np.column_stack([table[name] for name in table.columns if name.startswith("p_")])


def test_auto_falls_back_and_cuda_says_that_it_is_missing(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert devices.choose("auto").type == "cpu"
    with pytest.raises(UsageError, match="no CUDA device"):
        devices.choose("cuda")
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    with pytest.raises(UsageError, match="no MPS device"):
        devices.choose("mps")


@pytest.mark.parametrize(
    "shortage",
    [
        torch.OutOfMemoryError(),
        RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"),
        RuntimeError("cuFFT error: CUFFT_INTERNAL_ERROR"),
        RuntimeError("cuFFT error: CUFFT_ALLOC_FAILED"),
        RuntimeError("MPS backend out of memory"),
    ],
)
def test_batches_shrink_until_they_fit_and_stay_so(shortage):
    batches, values = devices.BatchSize(64), torch.arange(100.0)

    def compute(rows):
        if len(values[rows]) > 10:
            raise shortage
        return values[rows]

    assert batches.map(compute, 100).tolist() == values.tolist()
    assert batches.size == 8


def test_memory_for_nothing_is_a_clear_error():
    def compute(rows):
        raise torch.cuda.OutOfMemoryError

    with pytest.raises(LcplugError, match="even one segment"):
        devices.BatchSize(4).map(compute, 9)


def test_training_in_little_memory_takes_the_same_steps(train, stars, monkeypatch):
    expected, forward = train("frozen", curves=stars(3)).state, loop.Chain.forward

    def cramped(network, given):
        if len(given) > 20:
            raise torch.cuda.OutOfMemoryError
        return forward(network, given)

    monkeypatch.setattr(loop.Chain, "forward", cramped)
    for name, array in train("frozen", curves=stars(3)).state.items():
        np.testing.assert_allclose(array, expected[name], atol=1e-4)


@pytest.mark.parametrize("name", ["moe_five", "resnet1d", "bilstm", "conv_transformer"])
def test_a_training_step_never_waits_for_the_device(name):
    """The meta device holds no values, so anything that came back to the host would fail there."""
    pipeline, meta = lcplug.Registry().pipeline(name), torch.device("meta")
    network = pipeline.classifier.network(pipeline, 3, [9] * 6, new=True).to(meta)
    inputs = [np.zeros((4, 9), "f4")] * 6 if name == "moe_five" else [np.zeros((4, 1, 64), "f4")]
    data = loop.TrainingData(inputs, np.zeros(4, np.int64), np.ones(4), np.ones(4))
    data.upload(meta)
    data.losses(network, np.arange(4), meta).sum().backward()
    assert all(weights.grad is not None for weights in network.parameters())


def test_imaging_and_embedding_never_wait_for_the_device(registry_file):
    pipeline = lcplug.Registry(registry_file).pipeline("small")
    backbone, sights = sources.Backbone("resnet10t", False, None, True), []
    for number, step in enumerate(pipeline.steps["experts"]):
        imagers = tuple(pipeline.component("imagers", name) for name in step.component.imagers)
        rows = np.arange(number + 1)
        sights.append(sources.Sight(backbone, imagers, 2, rows, np.zeros((len(rows), 500), "f4")))
    found = frozen.Viewer(sights, torch.device("meta"))(slice(1, 9))
    assert {n: own.shape for n, own in found.items()} == {n: (n, 1024) for n in range(1, 5)}


def test_the_mixture_bears_half_precision():
    network, inputs = gates.MixtureNetwork(3, [9] * 6, 16, 3, 0.01), [torch.randn(8, 9)] * 6
    with torch.autocast("cpu", torch.float16):
        loss = network.losses(inputs, torch.zeros(8, dtype=torch.int64)).mean()
    loss.backward()
    assert all(weights.grad.isfinite().all() for weights in network.parameters())


@on_cuda
@pytest.mark.parametrize(("name", "classifier"), RECIPES)
@pytest.mark.parametrize("trained_on", ["cpu", "cuda"])
def test_cuda_agrees_with_the_cpu(train, stars, tmp_path, name, classifier, trained_on):
    model = train(name, f"classifier.{classifier}.device={trained_on}")
    lcplug.save_model(model, path := tmp_path / "m.lcmodel")
    cpu, cuda = (
        lcplug.classify(stars(3, seed=1), lcplug.load_model(path, device=device))
        for device in ("cpu", "cuda")
    )
    np.testing.assert_allclose(probabilities(cuda), probabilities(cpu), atol=0.03)


@on_cuda
@pytest.mark.parametrize("top_k", [3, 8])
def test_the_bundled_model_on_cuda_agrees_with_the_cpu(top_k):
    cpu, cuda = (
        lcplug.classify(ROOT / "examples", lcplug.load_model("moe", device=device, top_k=top_k))
        for device in ("cpu", "cuda")
    )
    assert cuda["label"].tolist() == cpu["label"].tolist()
    np.testing.assert_allclose(probabilities(cuda), probabilities(cpu), atol=0.03)


@on_cuda
def test_workers_share_the_card():
    model, stars = lcplug.load_model("moe", device="cuda"), [ROOT / "examples"] * 20
    alone, shared = (lcplug.classify(stars, model, jobs=jobs) for jobs in (1, 4))
    np.testing.assert_allclose(probabilities(shared), probabilities(alone), atol=0.03)


@on_cuda
def test_training_on_cuda_learns_and_resumes(train, accuracy, tmp_path):
    settings = [f"classifier.mixture.{s}" for s in ("device=cuda", f"checkpoint_dir={tmp_path}")]
    train("small", *settings, "classifier.mixture.epochs=2")
    assert accuracy(train("small", *settings)) == 1
    [checkpoint] = tmp_path.iterdir()
    assert len(np.load(checkpoint)["losses"]) == 4


@on_cuda
def test_a_real_shortage_of_memory_is_survived():
    third = torch.cuda.mem_get_info()[0] // 3

    def greedy(rows):
        part = torch.arange(8.0, device="cuda")[rows]
        torch.empty(len(part) * third, dtype=torch.uint8, device="cuda")
        return part

    assert devices.BatchSize(8).map(greedy, 8).tolist() == list(range(8))
