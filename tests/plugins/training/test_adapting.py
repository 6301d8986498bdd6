"""Adapting a model without its training stars, and the reasons for an answer."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import log_softmax

import lcplug
from lcplug_core.trust import adaptation
from lcplug_training import adapting
from made import contact, eclipsing, observe, sawtooth, two_classes, write_curve


def stars(shape, name, numbers):
    return [
        observe(lambda t, n=n: shape(t * (1 + n / 40)), seed=n, id=f"{name}_{n}") for n in numbers
    ]


def test_the_fit_is_the_optimum_that_scipy_finds():
    random = np.random.default_rng(0)
    probabilities, places, targets = (
        random.dirichlet([1, 1], 12),
        random.normal(size=(12, 3)),
        np.arange(12) % 3,
    )
    state = adapting.fit_adaptation(
        {"shares": probabilities, "places": places, "targets": targets}, 3
    )
    root, start = (
        np.linalg.cholesky(adaptation.covariance(state, probabilities, places)),
        adaptation.logits(state, probabilities, 3),
    )

    def logs(white):
        return log_softmax(start + root @ white.reshape(12, 3), axis=1)

    best = minimize(
        lambda white: white @ white / 2 - logs(white)[np.arange(12), targets].sum(), np.zeros(36)
    )
    assert adaptation.adapted(state, probabilities, places) == pytest.approx(
        np.exp(logs(best.x)), abs=1e-3
    )


def test_a_bundled_model_learns_a_new_class_and_keeps_its_others(cli, tmp_path):
    (folder := tmp_path / "vetted").mkdir()
    vetted = stars(contact, "w_uma", range(10)) + stars(sawtooth, "rr_lyrae", range(4))
    for curve in vetted:
        write_curve(folder / f"{curve.id}.csv", curve)
    rows = [f"{curve.id},{curve.id.rpartition('_')[0]}" for curve in vetted]
    (tmp_path / "labels.csv").write_text("\n".join(["id,label", *rows]))
    outcome = cli(
        "train",
        folder,
        "--labels",
        tmp_path / "labels.csv",
        "--adapt",
        "space",
        "-o",
        tmp_path / "m.lcmodel",
    )
    assert (outcome.status, "lacks: w_uma" in outcome.err) == (0, True)
    others = [*stars(contact, "", [11]), *stars(sawtooth, "", [11]), observe(eclipsing)]
    table = lcplug.classify(others, tmp_path / "m.lcmodel")
    assert table["label"].tolist() == ["w_uma", "rr_lyrae", "eb_detached"]
    assert (
        lcplug.classify(others[1], tmp_path / "m.lcmodel")[0]["probability"]
        == table[1]["probability"]
    )


def test_adapting_again_keeps_the_earlier_labels_but_for_those_that_change():
    curves, labels = two_classes()
    first = lcplug.adapt(curves[:8], dict(list(labels.items())[:8]), "space")
    second = lcplug.adapt(curves[7:], dict.fromkeys(list(labels)[7:], "other"), first)
    given = [second.classes[target] for target in second.adaptation["targets"]]
    assert given == ["binary"] * 6 + ["pulsator"] + ["other"] * 5


def test_the_reasons_name_the_feature_that_decides_and_its_usual_range():
    lcplug.register(lambda c: {"telling": c.meta.get("x", 0), "idle": c.value[0]}, "two")
    curves = [
        replace(observe(eclipsing, seed=n, id=str(n)), meta={"x": n + 100 * (n >= 20)})
        for n in range(40)
    ]
    registry = lcplug.Registry(settings=["pipelines.space.features=[two]"])
    model = lcplug.train(
        curves, {str(n): "ab"[n >= 20] for n in range(40)}, "space", registry=registry
    )
    [first, *_] = lcplug.reasons_for(model, lcplug.prepare(model.pipeline, curves[30]), "b")
    assert (first.feature, first.value, first.weight > 2) == ("telling", 130, True)
    assert (first.usual_low, first.usual_high) == pytest.approx((122, 138), abs=0.1)


def test_a_table_shows_in_a_notebook_as_text():
    page = lcplug.classify(observe(eclipsing, id="<script>&"))._repr_html_()
    assert "<td>&lt;script&gt;&amp;</td>" in page and "<td>eb_detached</td>" in page


def test_adapting_twice_to_the_same_stars_is_adapting_once():
    curves, labels = two_classes()
    once = lcplug.adapt(curves, labels, "space")
    assert lcplug.adapt(curves, labels, once).training == once.training


def test_a_model_with_no_places_tells_its_labelled_curves_apart():
    state = {"shares": np.array([[0.9, 0.1], [0.3, 0.7]]), "places": np.zeros((2, 1))}
    again = adapting.repeated(state, np.array([[0.3, 0.7]]), np.zeros((1, 1)))
    assert again.tolist() == [False, True]


def test_a_class_in_another_spelling_is_refused():
    with pytest.raises(lcplug.UsageError, match="'RR Lyrae', which the model spells 'rr_lyrae'"):
        lcplug.adapt(observe(sawtooth, id="a"), {"a": "RR Lyrae"}, "space")


def test_labels_that_go_unused_and_scores_that_flatter_are_pointed_out(caplog):
    curves, labels = two_classes()
    short = observe(sawtooth, np.arange(30) / 48, id="short")
    model = lcplug.adapt([*curves[:5], short], labels | {"short": "pulsator"}, "space")
    assert "1 labelled curves are left out, such as short: too" in caplog.text
    lcplug.evaluate(curves[5:], labels, model=model)
    assert "too high" not in caplog.text
    lcplug.evaluate(curves[2:], labels, model=model)
    assert "adapted to 3 of these curves" in caplog.text
