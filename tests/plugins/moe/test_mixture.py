import re
from collections import Counter

import numpy as np
import pytest

import lcplug
from lcplug_core import Batch, LightCurve, UsageError
from made import ROOT, observe, sampling, sawtooth

torch = pytest.importorskip("torch")
experts = pytest.importorskip("lcplug_moe.experts")
backbones = pytest.importorskip("lcplug_moe.backbones")
gates = pytest.importorskip("lcplug_moe.gates")

NAMES = ("cwt", "gaf", "recurrence", "spectral", "temporal")


def weights(table):
    return np.column_stack([table[f"w_{name}"] for name in NAMES])


@pytest.mark.parametrize("top_k", [1, 3, 5])
def test_it_learns_whatever_k(mixture_file, accuracy, top_k):
    assert accuracy(lcplug.load_model(mixture_file, top_k=top_k)) == 1


@pytest.mark.parametrize("top_k", [1, 2, 3, 5, 9])
def test_only_the_chosen_experts_draw_or_run(mixture_file, stars, monkeypatch, top_k):
    drawn, coloured = Counter(), backbones.Canvas.coloured

    def counted(canvas, images):
        drawn[type(canvas.imagers[0])] += len(images[0])
        return coloured(canvas, images)

    monkeypatch.setattr(backbones.Canvas, "coloured", counted)
    curves = [curve.select(curve.time < 10.1) for curve in stars(2)]
    found = weights(lcplug.classify(curves, lcplug.load_model(mixture_file, top_k=top_k)))
    assert ((found > 0).sum(axis=1) == min(top_k, 5)).all()
    assert found.sum(axis=1) == pytest.approx(1)
    assert sorted(drawn.values()) == sorted(filter(None, (found > 0).sum(axis=0)))


def test_k_and_the_experts_are_set_from_the_command_line(cli, mixture_file):
    call = ("classify", ROOT / "examples/simulated_rr_lyrae.csv", "-m", mixture_file, "--set")
    [row] = cli(*call, "model.only_experts=gaf").rows
    assert (row["w_gaf"], row["w_cwt"]) == ("1", "0")
    assert 0 <= float(row["novelty"]) <= 1
    assert "did you mean 'gaf'" in cli(*call, "model.only_experts=gaff").err
    assert "top_k must be positive" in cli(*call, "model.top_k=0").err


def test_answers_do_not_depend_on_the_batch_or_the_units(mixture_file, stars):
    curves, model = stars(2, seed=2), lcplug.load_model(mixture_file)
    together = lcplug.classify(curves, model)
    for row, curve in enumerate(curves):
        moved = LightCurve(curve.time + 2457000, 12 - 2.5 * np.log10(curve.value), kind="mag")
        alone = lcplug.classify(moved, model)
        assert alone["probability"] == pytest.approx(together["probability"][row], abs=1e-4)
        assert weights(alone)[0] == pytest.approx(weights(together)[row], abs=1e-3)


def test_the_gate_ignores_the_experts_that_are_not_chosen():
    gate, tokens, summaries = gates.DualGate(4, 8), torch.randn(2, 4, 8), torch.randn(2, 5)
    chosen = torch.tensor([[True, False, True, False]] * 2)
    found = gate(tokens, summaries, chosen).exp()
    assert torch.allclose(found, gate(tokens * chosen[..., None], summaries, chosen).exp())
    assert not found[~chosen].any()


def test_the_mix_is_learnt(mixture_file):
    assert lcplug.load_model(mixture_file).state["weights.network.gate.mix"] != 0


def test_the_entropy_term_prefers_sharp_and_even_to_collapsed_or_vague():
    sharp = (20 * torch.eye(4)).log_softmax(1)
    term = [
        gates.entropy_term(w).mean() for w in (sharp, sharp[[0] * 4], (0 * sharp).log_softmax(1))
    ]
    assert term[0] < min(term[1:]) - 1


def test_masking_hides_fifteen_percent_in_training_alone(mixture_file):
    pipeline = lcplug.load_model(mixture_file).pipeline
    batch = Batch.of(pipeline, [lcplug.prepare(pipeline, observe(sawtooth, sampling(10.1)))])
    assert len(experts.masked(batch.curves[0], 0.15)) == 425
    *_, in_training = pipeline.classifier.inputs(batch)
    unmasked = experts.Temporal(backbone="resnet10t", pretrained=False, bands=1, masked_share=0)
    assert np.array_equal(batch.embeddings("temporal"), unmasked.embed(batch))
    assert not np.allclose(in_training, unmasked.embed(batch))


def test_the_manuals_outside_expert_takes_one_line(train, accuracy, stars, tmp_path, monkeypatch):
    manual = (ROOT / "docs/expert-tutorial.md").read_text("utf-8")
    code = re.search(r"```python\n(# orbit.py.*?)```", manual, re.DOTALL)[1]
    (tmp_path / "orbit.py").write_text(code)
    monkeypatch.syspath_prepend(tmp_path)
    lcplug.load_plugin(tmp_path / "orbit.py")
    model = train("small", "experts=[orbit]")
    assert accuracy(model) == 1
    assert lcplug.classify(stars(1), model)["w_orbit"].tolist() == [1, 1, 1]


def test_the_physics_expert_measures_the_uncut_curve(registry_file):
    settings = ["pipelines.small.features=[distribution]", "pipelines.small.experts=[physics]"]
    registry = lcplug.Registry(registry_file, settings)
    pipeline, curve = registry.pipeline("small"), observe(lambda time: 1 + time / 100)
    found = Batch.of(pipeline, [lcplug.prepare(pipeline, curve)]).embeddings("physics")
    whole = pipeline.component("features", "distribution").extract(curve)
    np.testing.assert_allclose(found, [[whole[name] for name in pipeline.feature_names]] * 3)


def test_an_expert_can_use_an_outside_imager(train, outside_imager, stars):
    expert = "experts=[cwt: {imagers: blur, backbone: resnet10t, pretrained: false}]"
    model = train("small", "imagers=[series, blur]", expert, curves=stars(3))
    assert set(lcplug.classify(stars(1), model)["status"]) == {"ok"}


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("experts=[]", "no experts"),
        ("experts=[physics]", "no features"),
        ("imagers=[series]", "unknown imager 'cwt'"),
        ("imagers.gadf.pixels=48", "of one size"),
        ("detrenders=[]", "even_segments"),
    ],
)
def test_a_recipe_that_cannot_work_says_why(train, stars, setting, words):
    curves = [curve.select(curve.time < 15 + n) for n, curve in enumerate(stars(1))]
    with pytest.raises(UsageError, match=words):
        train("small", setting, curves=curves)


def test_uncut_curves_of_another_length_are_refused(train, stars):
    model = train("small", "detrenders=[]", "experts.temporal.masked_share=0", curves=stars(1))
    with pytest.raises(UsageError, match="not as long as in training"):
        lcplug.classify(observe(sawtooth, sampling(1)), model)
