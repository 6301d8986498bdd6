import json
import re
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lcplug
from lcplug_core import LightCurve, UsageError
from lcplug_report.command import report
from lcplug_report.display import slow_trend, thinned
from lcplug_report.selection import Selection
from lcplug_report.spectrum import spectrum_of
from made import STARS, eclipsing, modes, observe, sampling, sawtooth, two_classes, write_curve


def embedded(path, name):
    return json.loads(re.search(f'id="{name}">(.*?)</script>', path.read_text("utf-8"))[1])


def nights(count=300, days=2500):
    return np.sort(np.random.default_rng(1).uniform(0, days, count))


@pytest.mark.parametrize("time", [sampling(), nights(200, 100)], ids=["even", "sparse"])
def test_amplitudes_match_the_direct_sum(time):
    curve = LightCurve(time, modes(time, (2.3, 7.1, 4.9)), kind="flux")
    spectrum, values = spectrum_of(curve), curve.relative_flux - curve.relative_flux.mean()
    # In the slow bins, which are narrower than a peak, the highest amplitude is the centre's.
    some = np.flatnonzero(spectrum.per_day * curve.span_days < 5)
    per_day = np.r_[spectrum.per_day[some], 1 / spectrum.peak_period_days]
    direct = 2e3 * np.abs(np.exp(2j * np.pi * np.outer(per_day, time)) @ values) / len(time)
    found = np.r_[spectrum.amplitude[some], spectrum.amplitude.max()]
    assert np.abs(found - direct).max() < 0.01 * direct.max()


@pytest.mark.parametrize(
    "time",
    [
        sampling(),
        sampling(9, 1 / 3),
        sampling(1470),
        np.r_[sampling(), sampling(start=700)],
        nights(),
    ],
    ids=["sector", "fast", "years", "apart", "ground"],
)
def test_the_spectrum_gives_a_sines_period_and_amplitude(time):
    mags = 12 + 0.05 * np.sin(2 * np.pi * time / 0.31)
    spectrum = spectrum_of(LightCurve(2_450_000 + time, mags, kind="mag"))
    assert spectrum.peak_period_days == pytest.approx(0.31, rel=1e-3)
    assert spectrum.per_day[spectrum.amplitude.argmax()] == pytest.approx(1 / 0.31, rel=0.02)
    assert (spectrum.amplitude.max(), spectrum.unit) == (pytest.approx(50, rel=0.1), "mmag")


@given(st.integers(0, 2**16), st.integers(2000, 60_000))
def test_thinning_keeps_a_one_point_eclipse_wherever_it_is(seed, count):
    random = np.random.default_rng(seed)
    time, values = np.arange(count) / 700, random.normal(size=count)
    eclipses = np.arange(random.integers(count // 9), count, count // 9)
    values[eclipses] = -20
    kept = thinned(time, values, 1200, 1.3)
    assert len(set(kept)) == 1200
    assert set(eclipses) <= set(kept)


def test_the_slow_trend_is_found_without_the_cycle():
    time = np.delete(sampling(90), np.s_[1000:1130])
    values = sawtooth(time) + 0.002 * time
    knots, levels = slow_trend(LightCurve(time, values, kind="flux"), values, 0.55)
    assert np.ptp(levels - 0.002 * knots) < 0.02


@given(st.lists(st.tuples(st.sampled_from("abbccc"), st.floats(0, 1)), max_size=60), st.data())
def test_workers_that_each_select_reach_the_selection_of_the_whole(stars, data):
    rows = [
        {"id": str(n), "source": "", "label": label, "probability": share}
        for n, (label, share) in enumerate(stars)
    ]
    whole, gathered, *workers = (Selection(7, "uncertain") for _ in range(4))
    whole.offer(rows)
    for start in range(0, len(rows), 5):
        (worker := data.draw(st.sampled_from(workers))).offer(chunk := rows[start : start + 5])
        gathered.offer(row for row in chunk if row in worker.rows)
    assert sorted(row["id"] for row in gathered.rows) == sorted(row["id"] for row in whole.rows)


def test_a_large_run_shows_the_least_certain_of_each_class(tmp_path):
    curves = two_classes()[0]
    table = report(curves, tmp_path / "r.html", limit=4)
    index = embedded(tmp_path / "r.html", "index")
    assert (index["total"], dict(index["counts"])) == (12, Counter(table["label"]))
    for label in set(table["label"]):
        shown = sorted(star["probability"] for star in index["stars"] if star["label"] == label)
        assert shown == sorted(table["probability"][table["label"] == label])[:2]


def test_the_table_is_that_of_classify_whatever_the_curves(tmp_path):
    time = sampling()
    curves = [observe(star, id=label) for star, label, _ in STARS[:2]] + [
        observe(sawtooth, nights(), id="sparse"),
        LightCurve(time, eclipsing(time) - 5, kind="difference"),
        LightCurve(time, time * 0 + 1, kind="flux", id="constant"),
        *(LightCurve(time[:n], sawtooth(time[:n]), kind="flux") for n in (0, 1, 3, 12)),
        tmp_path / "absent.csv",
    ]
    table, plain = report(curves, tmp_path / "r.html"), lcplug.classify(curves)
    np.testing.assert_equal(table.to_dict(), plain.to_dict())
    assert table.columns == plain.columns
    assert "curve" in embedded(tmp_path / "r.html", "star-4")


def test_bad_requests_are_refused_and_nothing_is_lost(tmp_path, cli):
    star = write_curve(tmp_path / "star.html", observe(sawtooth))
    before = star.read_bytes()
    assert "one of the inputs" in cli("report", star, "-o", star).err
    assert ".html" in cli("report", star, "-o", tmp_path / "r.csv").err
    assert "at least 1" in cli("report", star, "-o", tmp_path / "r.html", "--limit", 0).err
    with pytest.raises(UsageError, match="novel"):
        report(star, tmp_path / "r.html", select="novle")
    assert (list(tmp_path.iterdir()), star.read_bytes()) == ([star], before)
