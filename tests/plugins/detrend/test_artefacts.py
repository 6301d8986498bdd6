import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lcplug_core import LightCurve
from lcplug_detrend.artefacts import SetAside
from made import STARS, eclipsing, observe, quiet, sampling

TIME = np.r_[sampling(13), sampling(13, start=14)]


def kept(flux, time=TIME, error=None):
    clean = SetAside().detrend(LightCurve(time, flux, error, kind="flux"))
    return np.isin(time, clean.time), clean


@given(st.sampled_from(STARS), st.integers(0, 1000), st.sampled_from([30, 10, 2]))
def test_a_clean_star_loses_next_to_nothing(star, seed, minutes):
    curve = observe(star[0], sampling(27, minutes), seed=seed)
    assert len(SetAside().detrend(curve)) >= 0.995 * len(curve)


@given(st.sampled_from(STARS), st.integers(0, 1000))
def test_wild_points_go_and_are_counted(star, seed):
    random, flux = np.random.default_rng(seed), observe(star[0], TIME, seed=seed).value.copy()
    wild = 20 + 25 * random.choice(48, 4, replace=False)
    flux[wild] *= random.choice([0.01, 3, 5], 4)
    is_kept, clean = kept(flux)
    # On a contact binary's steepest flank, one may pass for part of an eclipse.
    assert is_kept[wild].sum() <= (star[1] == "eb_contact")
    assert sum(clean.dropped.values()) == (~is_kept).sum() < 0.05 * len(flux)
    assert "set aside" in clean.notes[0]


@pytest.mark.parametrize("depth", [0.004, 0.05, 0.6])
def test_a_single_eclipse_stays(depth):
    flux = observe(quiet, TIME).value - depth * np.exp(-0.5 * ((TIME - 6) / 0.04) ** 2)
    assert kept(flux)[0][np.abs(TIME - 6) < 0.2].all()


def test_a_flare_stays():
    flux = observe(quiet, TIME).value + 0.2 * (TIME >= 6) * np.exp(-np.abs(TIME - 6) / 0.03)
    assert kept(flux)[0][np.abs(TIME - 6) < 0.2].all()


def test_scattered_light_goes_and_the_eclipses_stay():
    glare = (TIME > 9.5) & (TIME < 11)
    flux = observe(eclipsing, TIME).value + glare * np.random.default_rng(1).normal(0, 0.05, 1248)
    is_kept, clean = kept(flux)
    assert is_kept[glare].mean() < 0.05
    assert is_kept[np.abs(TIME - 10.25) > 1.5].all()
    assert clean.dropped["scattered_light"] >= glare.sum() * 0.8


def test_glints_at_the_start_of_an_orbit_go():
    flux = observe(quiet, TIME).value.copy()
    flux[624:627] += 0.3, 0.25, -0.04
    is_kept = kept(flux)[0]
    assert not is_kept[624:627].any()
    assert is_kept.mean() > 0.98


def test_a_ramp_after_a_gap_goes():
    flux = observe(quiet, TIME).value + 0.007 * (TIME >= 14) * np.exp(-np.abs(TIME - 14) / 0.3)
    is_kept, clean = kept(flux)
    assert not is_kept[624:634].any()
    assert clean.dropped["ramp"] < 100
