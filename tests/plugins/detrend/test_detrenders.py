import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import median_filter

from lcplug_core import LightCurve, SkipCurve
from lcplug_detrend.filters import Bin, MedianHighpass, Polynomial
from lcplug_detrend.levels import LevelJumps
from lcplug_detrend.segments import SplitAtGaps, pieces_between_gaps
from lcplug_detrend.spikes import DropSpikes
from made import contact, eclipsing, modes, observe, quiet, sampling, sawtooth, spotted

YEAR = sampling(360)
QUARTERS = YEAR[YEAR % 90 > 1.5]


def flare(time):
    return 1 + 0.2 * np.exp(-np.abs(time - 9) / 0.03) * (time >= 9)


def outburst(time):
    return 1 + 9 * np.interp(time, [100, 100.6, 112, 114], [0, 1, 0.8, 0])


def total_eclipse(time):
    return 1 - 0.4 * (np.abs(time % 45 - 20) < 1.2)


def mira(time):
    return 10 ** (0.6 * np.sin(2 * np.pi * time / 300))


@pytest.mark.parametrize("time", [QUARTERS, YEAR], ids=["gaps", "no gaps"])
@pytest.mark.parametrize("star", [quiet, eclipsing, modes, spotted])
def test_quarters_are_levelled(star, time):
    clean = observe(star, time)
    stepped = LightCurve(
        time, clean.value * np.array([1, 1.3, 0.8, 2])[(time // 90).astype(int)], kind="flux"
    )
    error = np.abs(LevelJumps().detrend(stepped).relative_flux - clean.relative_flux)
    assert np.percentile(error, 99.9) < 1.5e-3


@pytest.mark.parametrize("star", [sawtooth, contact])
def test_quarters_of_a_star_with_a_large_amplitude_are_levelled(star):
    clean = observe(star, QUARTERS)
    stepped = LightCurve(QUARTERS, clean.value * np.where(QUARTERS > 180, 1.08, 1), kind="flux")
    assert LevelJumps().detrend(stepped).relative_flux == pytest.approx(
        clean.relative_flux, abs=0.01
    )


@pytest.mark.parametrize("star", [mira, outburst, total_eclipse, spotted, contact, sawtooth])
def test_the_stars_own_changes_are_not_levelled(star):
    curve = observe(star, QUARTERS)
    assert LevelJumps().detrend(curve) is curve


def test_lone_spikes_go():
    flux = observe(spotted).value.copy()
    flux[[100, 500, 900]] += [0.02, -0.02, 0.5]
    kept = DropSpikes().detrend(LightCurve(sampling(), flux, kind="flux"))
    assert np.flatnonzero(~np.isin(sampling(), kept.time)).tolist() == [100, 500, 900]


@pytest.mark.parametrize(
    "star",
    [
        eclipsing,
        flare,
        sawtooth,
        lambda t: eclipsing(t, width=0.003),
        lambda t: 1 - 0.5 * (t % 0.71 < 0.02),
    ],
)
def test_eclipses_and_flares_stay(star):
    curve = observe(star)
    assert len(DropSpikes().detrend(curve)) == len(curve)


@given(st.lists(st.sampled_from([0, 1, 1, 1, 1, 1, 30, 31]), min_size=1, max_size=80))
def test_pieces_start_after_each_gap(steps):
    time = np.cumsum(steps, dtype=float)
    starts = [piece.start for piece in pieces_between_gaps(time, 30)]
    assert starts == [0, *np.flatnonzero(np.diff(time) > 30) + 1]


def test_a_curve_with_no_piece_long_enough_is_not_levelled():
    curve = observe(quiet, np.arange(30.0))
    assert LevelJumps().detrend(curve) is curve


def test_visits_years_apart_become_segments():
    time = np.r_[sampling(), sampling(0.2, start=300), sampling(start=700)]
    segments = SplitAtGaps().detrend(observe(quiet, time))
    assert [len(segment) for segment in segments] == [len(sampling())] * 2
    assert "left out 10 points" in segments[0].notes[0]
    with pytest.raises(SkipCurve, match="too short"):
        SplitAtGaps().detrend(observe(quiet, sampling(1)))


def test_bins_are_plain_means():
    curve = observe(modes, sampling(3, 2))
    binned = Bin(30 / 1440).detrend(curve)
    assert binned.value - 1 == pytest.approx(curve.relative_flux.reshape(-1, 15).mean(axis=1))
    assert binned.time == pytest.approx(curve.time.reshape(-1, 15).mean(axis=1))


def test_a_polynomial_trend_is_divided_out_at_any_time_offset():
    time = sampling()
    curve = LightCurve(time + 2457000, 5 + 0.1 * time - 0.002 * time**2, kind="flux")
    assert Polynomial(2).detrend(curve).value == pytest.approx(1)


def test_the_running_median_matches_scipy_and_keeps_eclipses():
    curve = observe(lambda t: eclipsing(t) * (1 + 0.05 * np.sin(t / 4)))
    expected = curve.value / median_filter(curve.value, 97)
    filtered = MedianHighpass(2.0).detrend(curve).value
    assert filtered[48:-48] == pytest.approx(expected[48:-48], abs=3e-3)
    assert filtered.min() == pytest.approx(0.8, abs=0.005)
