"""Calibration, novelty, priors, the limits of a model, and which model a curve gets."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lcplug
import toys
from lcplug_core.numerics.novelty import novelty
from lcplug_core.numerics.sampling import is_continuous
from lcplug_core.trust.calibration import Calibration, prior_odds
from lcplug_training.trust import fit_calibration, fit_novelty
from made import eclipsing, observe, quiet, sampling, sawtooth, two_classes, write_curve


@pytest.mark.parametrize("sharpness", [0.4, 1, 6])
def test_calibration_undoes_too_much_or_too_little_confidence(sharpness):
    random = np.random.default_rng(0)
    true = random.dirichlet([0.5] * 4, 4000)
    targets = (random.random((4000, 1)) > true.cumsum(axis=1)).sum(axis=1)
    claimed = Calibration(sharpness)(true)
    mended = fit_calibration(claimed, targets, np.ones(4000))(claimed)
    assert np.abs(mended - true).mean() < 0.015


def test_a_few_right_answers_do_not_make_a_model_certain():
    certain = np.eye(2)[[0, 1] * 4]
    calibration = fit_calibration(certain, np.array([0, 1] * 4), np.ones(8))
    assert calibration(certain).max() == pytest.approx(0.9, abs=0.01)


@dataclass(frozen=True)
class Memory:
    """Certain of the class of the nearest training star, whether or not that means anything."""

    keeps_some_out: bool = False

    def fit(self, batch, targets, weights):
        toys.WORK["fits"] += 1
        state = {"skews": batch.features()[:, 0], "targets": targets}
        return state | ({"held_out": np.eye(2)[targets]} if self.keeps_some_out else {})

    def predict(self, state, batch):
        return np.eye(2)[state["targets"][np.abs(batch.features() - state["skews"]).argmin(axis=1)]]

    def columns(self, state, batch):
        return {"own_skew": batch.features()[:, 0]}


@pytest.fixture
def memory(install, monkeypatch):
    monkeypatch.setattr(toys, "Memory", Memory, raising=False)
    install("toys", features=toys.described(toys.Skew), classifiers=toys.described(Memory))
    toys.WORK.clear()

    def train(curves, labels, *settings):
        recipe = ["detrenders=[]", "features=[skew]", "classifier=memory", *settings]
        registry = lcplug.Registry(settings=[f"pipelines.space.{line}" for line in recipe])
        return lcplug.train(curves, labels, "space", registry=registry)

    return train


def test_a_model_that_learnt_nothing_says_so_even_when_stars_repeat(memory, tmp_path):
    stars = [observe(quiet, seed=n) for n in range(60)]
    curves = [replace(star, id=f"{n}_{copy}") for n, star in enumerate(stars) for copy in "ab"]
    labels = [{"id": c.id, "star": n // 2, "label": "ab"[n // 2 % 2]} for n, c in enumerate(curves)]
    lcplug.save_model(memory(curves, labels), tmp_path / "m.lcmodel")
    table = lcplug.classify(stars, tmp_path / "m.lcmodel")
    assert table["probability"].max() < 0.7
    assert table.columns[-3:] == ["p_a", "p_b", "own_skew"]


def test_a_classifier_that_holds_stars_out_is_fitted_once(memory):
    model = memory(*two_classes(), "classifier.memory.keeps_some_out=true")
    assert (toys.WORK["fits"], set(model.state)) == (1, {"skews", "targets"})


@pytest.mark.parametrize(
    ("time", "noise", "complaint"),
    [
        (sampling(27, 2), 2e-3, ""),
        (sampling(400), 5e-4, ""),
        (sampling(5, 2), 5e-4, "too short"),
        (sampling(27)[::10], 5e-4, "too few points"),
        (sampling(400, 200), 5e-4, "too sparse"),
        (sampling(), 0.2, "too noisy"),
    ],
)
def test_a_curve_unlike_the_training_curves_gets_no_confident_class(memory, time, noise, complaint):
    [row] = lcplug.classify(observe(eclipsing, time, noise), memory(*two_classes(20)))
    assert row["note"].partition(" for this model")[0] == complaint
    assert row["probability"] < 0.67 if complaint else row["probability"] > 0.9


def test_priors_follow_bayes_rule(memory, cli, tmp_path):
    lcplug.save_model(memory(*two_classes()), model := tmp_path / "m.lcmodel")
    file = write_curve(tmp_path / "a.csv", observe(sawtooth))
    (tmp_path / "mix.csv").write_text("label;share\nbinary;990\npulsator;10\n")
    odds = [
        float(row["p_binary"]) / float(row["p_pulsator"])
        for option in ([], ["--priors", "pulsator=0.01"], ["--priors", tmp_path / "mix.csv"])
        for row in cli("classify", file, "-m", model, *option).rows
    ]
    assert odds[1:] == pytest.approx([99 * odds[0]] * 2)


@pytest.mark.parametrize(
    ("priors", "message"),
    [
        ("rotation=0.5", "did you mean 'rotational'"),
        ("rotational=50", "leave nothing"),
        ("rotational=-0.1", "none negative"),
        ("rotational", "No such file"),
        ("rotational=", "none negative"),
        ("rotational=half", "must be a number"),
        ("lpv=0.1,lpv=0.2", "twice"),
    ],
)
def test_wrong_priors_are_refused(cli, tmp_path, priors, message):
    outcome = cli(
        "classify",
        write_curve(tmp_path / "a.csv", observe(quiet)),
        "-m",
        "space",
        "--priors",
        priors,
    )
    assert (outcome.status, message in outcome.err) == (2, True)


@given(st.lists(st.floats(0.01, 1), min_size=3, max_size=8), st.floats(0, 0.99))
def test_priors_make_a_mix_that_sums_to_one(sizes, share):
    trained = {str(n): size / sum(sizes) for n, size in enumerate(sizes)}
    mix = prior_odds(trained, {"0": share}) * [*trained.values()]
    assert [mix[0], mix.sum()] == pytest.approx([share, 1])


@pytest.mark.parametrize(("stars", "features"), [(200, 5), (150, 300), (1500, 100)])
def test_novelty_is_a_rank_and_sees_a_new_class_beside_a_tight_one(stars, features):
    random = np.random.default_rng(0)

    def drawn(count):
        targets = np.arange(count) % 2
        return random.normal(10 * targets, 0.1 + 2 * targets, (features, count)).T, targets

    state = fit_novelty(*drawn(stars), np.ones(stars), np.arange(stars))
    assert np.quantile(novelty(state, drawn(600)[0]), [0.25, 0.5, 0.75]) == pytest.approx(
        [0.25, 0.5, 0.75], abs=0.15
    )
    assert novelty(state, random.normal(1.5, 0.1, (20, features))).min() > 0.9


NIGHTS = sampling(60, 5)[sampling(60, 5) % 1 < 0.4]


@pytest.mark.parametrize(
    ("time", "continuous"),
    [
        (np.r_[sampling(10, 2), sampling(10, 2, start=700)], True),
        (sampling(90)[np.random.default_rng(0).random(4320) < 0.6], True),
        (sampling(0.3, 1), True),
        (np.r_[sampling(2.9), sampling(2.9, start=40)], True),
        (NIGHTS, False),
        (np.concatenate([sampling(1.5, 95, start=182 * n) for n in range(12)]), False),
        (np.r_[np.add.outer(sampling(28, 360), [0, 1e-3, 0.074, 0.075]).ravel(), 99, 400], False),
        (np.arange(0, 900, 2.9), False),
        (np.sort(np.r_[np.arange(0, 900, 7.0), np.arange(0, 900, 7.0) + 0.01]), False),
        (np.array([]), False),
    ],
)
def test_sampling_tells_space_from_ground(time, continuous):
    assert is_continuous(time) == continuous


def test_the_survey_chooses_the_model_and_else_the_sampling(memory, tmp_path):
    model, lines = memory(*two_classes()), ["surveys:"]
    for survey in ("continuous", "sparse", "ztf"):
        lcplug.save_model(model, tmp_path / f"for_{survey}.lcmodel")
        lines.append(f"  {survey}: {{model: for_{survey}.lcmodel}}")
    (tmp_path / "my.yaml").write_text("\n".join(lines))
    curves = [
        observe(quiet, NIGHTS),
        observe(quiet),
        observe(quiet, survey="ZTF"),
        observe(quiet, survey="tess"),
    ]
    table = lcplug.classify(curves, registry=tmp_path / "my.yaml")
    assert table["model"].tolist() == ["for_sparse", "for_continuous", "for_ztf", "space"]


def test_the_rarest_class_is_among_noveltys_curves():
    targets = np.repeat([0, 1, 2], 2000)
    features = np.random.default_rng(0).normal(targets[:, None], size=(6000, 4))
    state = fit_novelty(features, targets, np.where(targets == 1, 1e-6, 1), np.arange(6000))
    assert np.diff([*state["class_starts"], 2000])[1] == 10
