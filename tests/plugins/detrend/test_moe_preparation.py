"""The cosmic-ray rule and the ten-day segments."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lcplug_core import LightCurve, SkipCurve
from lcplug_detrend.cosmic_rays import CosmicRays
from lcplug_detrend.even_segments import EvenSegments
from made import observe, quiet, sampling, sawtooth, spotted

SECTOR = np.r_[sampling(12.5), sampling(12.5, start=14)]


def test_a_cosmic_ray_goes_and_its_neighbours_stay():
    curve = observe(spotted)
    struck = LightCurve(curve.time, curve.value + (np.arange(len(curve)) == 300), kind="flux")
    assert CosmicRays().detrend(struck).time.tolist() == np.delete(curve.time, 300).tolist()


def test_a_jump_across_a_gap_is_no_cosmic_ray():
    curve = observe(lambda time: 1.0 + (time > 13), SECTOR)
    assert len(CosmicRays(sigmas=1).detrend(curve)) == len(curve)


@pytest.mark.parametrize("minutes", [1 / 3, 2, 29.4244, 30, 120])
def test_segments_follow_the_star_on_the_grid(minutes):
    segments = EvenSegments(gaps="reject").detrend(observe(spotted, sampling(35, minutes), noise=0))
    assert [len(segment) for segment in segments] == [500] * 3
    time = np.concatenate([segment.time for segment in segments])
    assert np.diff(time) == pytest.approx(0.02)
    ratio = np.concatenate([segment.value for segment in segments]) / spotted(time)
    assert np.ptp(ratio) < 1e-4


def test_fast_cadences_are_averaged_not_sampled():
    [segment] = EvenSegments().detrend(observe(quiet, sampling(10.1, 2), noise=1e-3))
    assert segment.value.std() == pytest.approx(1e-3 / 14.4**0.5, rel=0.15)


@pytest.mark.parametrize(("hours", "points"), [(5, 500), (7, 486)])
def test_only_gaps_of_up_to_six_hours_are_bridged(hours, points):
    time = sampling(10.5)
    curve = observe(sawtooth, time[(time <= 5) | (time >= 5 + hours / 24 - 1e-6)])
    assert [len(segment) for segment in EvenSegments().detrend(curve)] == [points]
    if points < 500:
        with pytest.raises(SkipCurve, match=r"free of gaps over 0\.25 d"):
            EvenSegments(gaps="reject").detrend(curve)


def test_no_segment_reaches_across_years():
    time = np.r_[sampling(13), sampling(8, start=900)]
    segments = EvenSegments().detrend(observe(sawtooth, time))
    assert [round(segment.time[0]) for segment in segments] == [0, 3, 900]
    assert {segment.grid for segment in segments} == {(0.02, 500)}


@pytest.mark.parametrize(
    ("time", "reason"),
    [
        (sampling(4), "too short"),
        (np.arange(300.0), "too sparse"),
        (sampling(60)[sampling(60) % 1 < 0.35], "too short or gapped"),
    ],
)
def test_what_gives_no_segment_is_skipped(time, reason):
    with pytest.raises(SkipCurve, match=reason):
        EvenSegments().detrend(observe(sawtooth, time))


@given(
    st.integers(0, 1000), st.sampled_from([30, 28.8, 10, 2]), st.sampled_from([58000.5, 2457000.0])
)
def test_a_time_offset_changes_nothing(seed, minutes, offset):
    time, random = sampling(27, minutes), np.random.default_rng(seed)
    for start in random.uniform(0, 27, 4):
        time = time[(time < start) | (time > start + random.choice([0.23, 0.5, 1.0, 2.48]))]
    curve = observe(sawtooth, time, seed=seed)
    moved = LightCurve(time + offset, curve.value, kind="flux")
    for one, other in zip(*map(EvenSegments().detrend, (curve, moved)), strict=True):
        assert other.value == pytest.approx(one.value, abs=1e-6)


@pytest.mark.parametrize("wrong", [{"step_days": 5}, {"least_filled": 2}, {"gap_days": 0.02}])
def test_wrong_parameters_are_refused(wrong):
    with pytest.raises(ValueError, match="must be"):
        EvenSegments(**wrong)
