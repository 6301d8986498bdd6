import math
from copy import copy

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import uniform_filter1d
from scipy.stats import zscore

import lcplug
from lcplug_comparative.costs import feature_costs, stored_costs
from lcplug_comparative.library import TASKS, Library
from lcplug_comparative.regrid import KEPLER_STEP_DAYS
from lcplug_comparative.views import view_of
from lcplug_detrend.fill_gaps import FillGaps
from made import STARS, eclipsing, observe, sampling, spotted

NAMES = list(Library.meanings)


def row_of(curve):
    row = lcplug.features(curve, "barbara2022_select")[0]
    assert row["status"] == "ok"
    return np.array([row[name] for name in NAMES])


def test_every_feature_has_its_own_name_and_meaning_and_a_measured_cost(cli):
    assert sum(len(task.names) for task in TASKS) == len({*Library.meanings.values()}) > 4000
    assert set(stored_costs()["library"]) == {task.name for task in TASKS}
    assert max(feature_costs(lcplug.Registry().pipeline("barbara2022_select")).values()) < 5
    assert "at a lag of 1 step, in the magnitudes [linear" in cli("plugins", "library").out


@pytest.mark.parametrize("star", [star for star, _, _ in STARS])
def test_every_feature_of_an_ordinary_star_is_finite(star):
    assert [
        n for n, value in zip(NAMES, row_of(observe(star)), strict=True) if value != value
    ] == []


def test_a_feature_is_the_same_alone_as_among_all():
    curve = observe(eclipsing)
    every = Library().extract(curve)
    for task in TASKS[::7]:
        alone = Library().extract_only(copy(curve), task.names[:1])
        assert alone == {name: every[name] for name in task.names}


def test_time_offset_flux_scale_and_magnitudes_change_nothing():
    time = sampling(40)
    curve = observe(eclipsing, time[(time < 11) | (time > 12.2)])
    expected = row_of(curve)
    for twin in (
        lcplug.LightCurve(curve.time + 2457000.123, 3e4 * curve.value, kind="flux"),
        lcplug.LightCurve(curve.time, 12 - 2.5 * np.log10(curve.value), kind="mag"),
    ):
        np.testing.assert_allclose(row_of(twin), expected, rtol=1e-4, atol=1e-4)


def test_flux_with_no_level_lacks_only_its_amplitudes():
    curve = observe(spotted)
    row = row_of(lcplug.LightCurve(curve.time, curve.value - 1, kind="difference"))
    missing = {name for name, value in zip(NAMES, row, strict=True) if math.isnan(value)}
    assert missing == {name for name in NAMES if "_mag" in name}


def test_long_gaps_count_as_gaps_even_once_they_are_filled():
    time = sampling(30)
    curve = observe(spotted, time[(time < 10) | (time > 16)])
    filled = Library().extract(FillGaps(magnitudes=True).detrend(curve))
    assert filled == pytest.approx(Library().extract(curve), rel=1e-4, abs=1e-4)


def test_the_views():
    y = np.random.default_rng(0).normal(size=600).cumsum()
    curve = lcplug.LightCurve(np.arange(600) * KEPLER_STEP_DAYS, y, kind="mag")
    running = uniform_filter1d(y, 13, mode="constant") / uniform_filter1d(y**0, 13, mode="constant")
    sizes = np.abs(zscore(np.diff(y)))
    for name, raw in {
        "mag": y,
        "change": np.diff(y),
        "fast": y - running,
        "slow": y.reshape(-1, 6).mean(axis=1),
        "core": y.clip(*np.percentile(y, [20, 80])),
        "activity": np.diff(y).std()
        * np.array([p.mean() for p in np.split(sizes, range(4, 599, 4))]),
    }.items():
        series = view_of(curve, KEPLER_STEP_DAYS, name)
        np.testing.assert_allclose(series.values, zscore(raw, ddof=1), atol=1e-9)
        assert series.scatter_mag == pytest.approx(np.std(raw, ddof=1))
        assert series.scatter == pytest.approx(np.std(raw, ddof=1) / y.std(ddof=1))


@given(
    size=st.integers(128, 400),
    every=st.integers(1, 3),
    shape=st.sampled_from([np.sin, np.sign, np.abs, np.floor, lambda x: x % 2 < 1, np.zeros_like]),
    rate=st.sampled_from([1e-3, 0.1, 1, np.pi / 2, np.pi]),
    spike=st.floats(0.01, 10),
)
def test_noiseless_and_degenerate_curves_raise_nothing(size, every, shape, rate, spike):
    steps = np.flatnonzero(np.arange(size * every) // 20 % every == 0)
    values = shape(rate * (steps - 50.0)) + spike * (steps == 5)
    curve = lcplug.LightCurve(steps * KEPLER_STEP_DAYS, values, kind="mag")
    pipeline = lcplug.Registry(settings=["pipelines.barbara2022.detrenders=[]"]).pipeline(
        "barbara2022_select"
    )
    prepared = lcplug.prepare(pipeline, curve)
    lcplug.Batch.of(pipeline, [prepared]).features()
    assert prepared.problem is None or prepared.problem.status == "skipped", prepared.problem
