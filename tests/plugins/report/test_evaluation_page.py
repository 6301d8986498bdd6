"""The page of `evaluate --report`, in a browser."""

import re

import numpy as np
import pytest

import lcplug
from lcplug_core import LightCurve
from made import contact, observe, sampling, sawtooth, two_classes


def shown(reader, path):
    reader.page.goto(path.as_uri())
    return reader.page


def test_two_pipelines_get_their_paired_difference_and_its_cost(reader, tmp_path):
    curves, labels = two_classes()
    labels[curves[0].id] = labels[curves[1].id] = "binary"
    both = ["space_forest", "hedges2018"]
    found = lcplug.evaluate(curves, labels, both, folds=2, report=tmp_path / "e.html")
    own, costs = (
        found["differences"][both[1]],
        [found["pipelines"][p]["ms_per_curve"] for p in both],
    )
    cells = shown(reader, tmp_path / "e.html").locator("#differences td").all_text_contents()
    assert cells[1:] == [
        f"{own['balanced_accuracy']:+.3f}",
        "{:+.3f} to {:+.3f}".format(*own["interval"]),
        f"{costs[1] - costs[0]:+.2f} ms a curve",
    ]


def test_unanswered_stars_are_listed_and_repeats_explained(reader, tmp_path):
    curves, labels = two_classes()
    curves.append(observe(sawtooth, sampling()[:5], id="brief"))
    labels |= {"brief": "pulsator", "lost": "binary"}
    lcplug.evaluate(curves, labels, "space_forest", folds=2, repeats=2, report=tmp_path / "e.html")
    page = shown(reader, tmp_path / "e.html")
    assert [row.split("\t")[:3] for row in page.locator(".unanswered tr").all_inner_texts()] == [
        ["brief", "pulsator", "too short: 5 usable points"],
        ["lost", "binary", "no curve was found"],
    ]
    assert "14 curves of 14 stars, each answered once in each of 2 repeats" in page.inner_text(
        ".counts"
    )


def test_a_sparse_mistake_is_folded_at_the_models_period(reader, tmp_path):
    random = np.random.default_rng(0)
    time = 58000 + random.choice(1500, 200, False) + random.uniform(0, 0.1, 200)
    mags = random.normal(15 - 2.5 * np.log10(contact(time)), 0.01)
    curve = LightCurve(time, mags, np.full(200, 0.01), kind="mag", id="a")
    lcplug.evaluate(curve, {"a": "rrab"}, model="ground", report=tmp_path / "e.html")
    [period] = re.findall(
        r"folded at (\S+) d", shown(reader, tmp_path / "e.html").inner_text("figcaption")
    )
    assert float(period) == pytest.approx(lcplug.classify(curve)[0]["period_days"], rel=1e-6)
    assert float(period) == pytest.approx(0.37, rel=1e-3)
