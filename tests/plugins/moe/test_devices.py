"""The CUDA path: on a GPU where there is one, and as far as stand-ins go where there is none."""

import numpy as np
import pytest

import lcplug
from lcplug_core import LcplugError, UsageError
from made import ROOT

torch = pytest.importorskip("torch")
devices = pytest.importorskip("lcplug_moe.devices")
experts = pytest.importorskip("lcplug_moe.experts")
gates = pytest.importorskip("lcplug_moe.gates")
neural = pytest.importorskip("lcplug_moe.neural")
training = pytest.importorskip("lcplug_moe.training")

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


def test_batches_shrink_until_they_fit_and_stay_so():
    batches, values = devices.BatchSize(64), torch.arange(100.0)

    def compute(rows):
        if len(values[rows]) > 10:
            raise torch.cuda.OutOfMemoryError
        return values[rows]

    assert batches.map(compute, 100).tolist() == values.tolist()
    assert batches.size == 8


def test_memory_for_nothing_is_a_clear_error():
    def compute(rows):
        raise torch.cuda.OutOfMemoryError

    with pytest.raises(LcplugError, match="even one segment"):
        devices.BatchSize(4).map(compute, 9)


def test_training_in_little_memory_takes_the_same_steps(train, stars, monkeypatch):
    expected, forward = train("frozen", curves=stars(3)).state, neural.Chain.forward

    def cramped(network, given):
        if len(given) > 20:
            raise torch.cuda.OutOfMemoryError
        return forward(network, given)

    monkeypatch.setattr(neural.Chain, "forward", cramped)
    for name, array in train("frozen", curves=stars(3)).state.items():
        np.testing.assert_allclose(array, expected[name], atol=1e-4)


@pytest.mark.parametrize("name", ["moe_five", "resnet1d", "bilstm", "conv_transformer"])
def test_a_training_step_never_waits_for_the_device(name):
    """The meta device holds no values, so anything that came back to the host would fail there."""
    pipeline, meta = lcplug.Registry().pipeline(name), torch.device("meta")
    network = pipeline.classifier.network(pipeline, 3, [9] * 6, new=True).to(meta)
    inputs = [np.zeros((4, 9), "f4")] * 6 if name == "moe_five" else [np.zeros((4, 1, 64), "f4")]
    data = training.TrainingData(inputs, np.zeros(4, np.int64), np.ones(4), np.ones(4))
    data.losses(network, np.arange(4), meta).sum().backward()
    assert all(weights.grad is not None for weights in network.parameters())


def test_imaging_and_embedding_never_wait_for_the_device(registry_file):
    pipeline = lcplug.Registry(registry_file).pipeline("small")
    frozen = experts.Frozen("resnet10t", False, None, True).eval().to("meta")
    for step in pipeline.steps["experts"]:
        imagers = [pipeline.component("imagers", name) for name in step.component.imagers]
        canvas = experts.Canvas(imagers, frozen.network.pretrained_cfg).to("meta")
        assert frozen(canvas(torch.zeros(4, 500, device="meta")), 2).shape == (4, 1024)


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
@pytest.mark.parametrize("top_k", [3, 6])
def test_the_bundled_model_on_cuda_agrees_with_the_cpu(top_k):
    cpu, cuda = (
        lcplug.classify(ROOT / "examples", lcplug.load_model("moe", device=device, top_k=top_k))
        for device in ("cpu", "cuda")
    )
    assert cuda["label"].tolist() == cpu["label"].tolist()
    np.testing.assert_allclose(probabilities(cuda), probabilities(cpu), atol=0.03)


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
