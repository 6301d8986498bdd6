from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.stats import binomtest

import lcplug
from lcplug_core import Evaluation, Example, LightCurve, Prepared, UsageError
from lcplug_report.evaluation import calibration, recalls, wilson
from lcplug_report.plots import png
from made import STARS, observe, sampling, sawtooth, two_classes


@pytest.fixture
def ax():
    return Figure().subplots()


def test_magnitudes_point_down_and_names_stay_text(ax):
    time = sampling()
    bands = np.resize(["$g^$", "_r"], len(time))
    curve = LightCurve(time, 12 + sawtooth(time), kind="mag", band=bands, id=r"$\nonsense$")
    curve.plot(ax=ax)
    assert curve.plot(0.55, ax) is ax
    assert ax.yaxis_inverted()
    assert ax.lines[-1].get_xdata().max() < 1
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["$g^$", "_r"]
    assert png(ax.figure).startswith(b"\x89PNG")
    assert curve.plot(np.nan, Figure().subplots()).lines[-1].get_xdata().max() > 1
    with pytest.raises(UsageError, match="positive"):
        curve.plot(period_days=0)


@pytest.mark.parametrize("points", [0, 1, 100_000])
def test_a_notebook_gets_a_picture_of_any_curve(points):
    assert observe(sawtooth, np.arange(points) / 720)._repr_png_().startswith(b"\x89PNG")


def test_a_table_is_drawn_by_period_and_amplitude(ax):
    curves = [observe(star) for star, *_ in STARS]
    table = lcplug.classify(curves)
    table.plot(ax=ax)
    legend = [text.get_text() for text in ax.get_legend().get_texts()]
    assert {"rr_lyrae (1)", "non_variable (0 of 1)"} <= set(legend)
    assert ax.lines[legend.index("rr_lyrae (1)")].get_xdata() == pytest.approx([0.55], rel=0.01)
    png(table[-1:].plot(ax=Figure().subplots()).figure)
    with pytest.raises(UsageError, match="classify"):
        lcplug.features(curves[:1], "space").plot()


@pytest.mark.parametrize(("right", "count"), [(0, 5), (3, 10), (200, 200)])
def test_wilsons_interval_is_scipys(right, count):
    expected = binomtest(right, count).proportion_ci(method="wilson")
    assert wilson(right / count, count) == pytest.approx(expected, abs=1e-4)


def test_repeats_do_not_narrow_the_intervals():
    examples = [Example(Prepared(s, ""), s[0], s, None, False) for s in ("a1", "a2", "b1", "b2")]
    answers = [{"a": p, "b": 1 - p} for p in (0.95, 0.05, 0.35)] + [{}]
    once, thrice = (
        Evaluation("x", lcplug.score(examples * n, answers * n), examples * n, answers * n, [])
        for n in (1, 3)
    )
    assert recalls(once) == recalls(thrice) == [(c, 2, 0.5, *wilson(0.5, 2)) for c in "ab"]
    assert np.allclose(calibration(thrice), [(0.65, 1, 1), (0.95, 0.5, 2)])


def test_evaluate_writes_a_page_with_its_worst_mistakes(tmp_path):
    curves, labels = two_classes()
    curves[0] = replace(curves[0], id="<script>x")
    # Class names that are also the methods of a dictionary.
    names = {"binary": "items", "pulsator": "<b>values"}
    labels = {c.id: names[labels.get(c.id, "pulsator")] for c in curves}
    lcplug.evaluate(curves, labels, "space_forest", folds=2, report=tmp_path / "e.html")
    page = (tmp_path / "e.html").read_text("utf-8")
    for part in ("Confusion matrix", "Recall by class", "Calibration", "Importance of features"):
        assert part in page
    assert "<b>&lt;script&gt;x</b> is &lt;b&gt;values, but was taken for" in page
    assert "<script" not in page
