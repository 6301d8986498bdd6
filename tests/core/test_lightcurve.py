import pickle

import numpy as np
import pytest
from astropy import units
from hypothesis import given
from hypothesis import strategies as st

from lcplug_core import LightCurve, UnreadableError, once_per_curve, stitch
from made import eclipsing, observe, sampling


def test_points_that_are_not_finite_or_masked_are_dropped_and_counted():
    value = np.ma.array([1, 2, np.inf, 4, 5, 6], mask=[0, 0, 0, 1, 0, 0])
    curve = LightCurve([0, np.nan, 2, 3, 4, 5], value, kind="flux")
    assert curve.time.tolist() == [0, 4, 5]
    assert curve.dropped == {"not_finite": 3}


@pytest.mark.parametrize("error", [None, [np.nan] * 3, [0] * 3, [-1] * 3])
def test_unusable_errors_are_left_out(error):
    curve = LightCurve([0, 1, 2], [5, 6, 7], error, kind="flux")
    assert curve.error is None
    assert len(curve) == 3


def test_one_bad_error_costs_no_point():
    curve = LightCurve([0, 1, 2], [5, 6, 7], [0.1, 0, 0.3], kind="flux")
    assert curve.error == pytest.approx([0.1, 0.2, 0.3])


def test_repeats_are_averaged_within_a_band_only():
    curve = LightCurve([1, 0, 1, 1], [2, 9, 4, 7], band=list("gggr"), kind="mag")
    assert list(zip(curve.time, curve.value, curve.band, strict=True)) == [
        (0, 9, "g"),
        (1, 3, "g"),
        (1, 7, "r"),
    ]
    assert curve.dropped == {"repeated_time": 1}


@given(st.integers(0, 2**32 - 1))
def test_the_order_of_rows_changes_nothing(seed):
    random = np.random.default_rng(seed)
    time, value, order = (
        random.integers(0, 40, 60) / 7,
        random.normal(9, 1, 60),
        random.permutation(60),
    )
    one, other = (LightCurve(time[o], value[o], kind="flux") for o in (order, slice(None)))
    assert np.array_equal(one.time, other.time)
    assert np.array_equal(one.value, other.value)


@pytest.mark.parametrize("as_read", [np.float32, np.float64])
def test_colliding_single_precision_times_are_refused(as_read):
    time = (sampling() + 2457000).astype(np.float32).astype(as_read)
    with pytest.raises(UnreadableError, match="single precision"):
        LightCurve(time, np.ones(len(time)), kind="flux")


def test_odd_types_are_converted_and_the_callers_arrays_are_untouched():
    time, value = np.array([2, 0, 1], ">f4"), np.array([30, 10, 20], ">i2")
    value.flags.writeable = False
    curve = LightCurve(time, value, kind="flux")
    assert curve.time.dtype == curve.value.dtype == np.float64
    assert curve.value.tolist() == [10, 20, 30]
    assert time.tolist() == [2, 0, 1]
    assert time.flags.writeable


def test_it_is_immutable():
    curve = observe(eclipsing)
    with pytest.raises(AttributeError):
        curve.id = "other"
    with pytest.raises(ValueError, match="read-only"):
        curve.value[0] = 0


@pytest.mark.parametrize(
    ("kind", "unit"), [("relative", 1), ("percent", 100), ("ppt", 1e3), ("ppm", 1e6)]
)
def test_values_about_zero_keep_their_amplitude(kind, unit):
    curve = LightCurve([0, 1, 2], np.array([0, -0.1, 0]) * unit, kind=kind)
    assert curve.relative_flux == pytest.approx([0, -0.1, 0])


@pytest.mark.parametrize("offset", ["mean", "median", -50])
def test_flux_with_no_level_stays_upright_and_says_so(offset):
    flux = observe(eclipsing).value
    shift = {"mean": -flux.mean(), "median": -np.median(flux)}.get(offset, offset)
    curve = LightCurve(sampling(), flux + shift, kind="flux")
    assert curve.kind == "difference"
    assert "amplitude is unknown" in curve.notes[0]
    assert np.corrcoef(curve.relative_flux, flux)[0, 1] == pytest.approx(1)


def test_a_faint_star_with_some_negative_fluxes_keeps_its_level():
    assert LightCurve(sampling(), observe(eclipsing, noise=0.4).value, kind="flux").kind == "flux"


def test_columns_of_unequal_length_are_refused():
    with pytest.raises(UnreadableError, match="equally long"):
        LightCurve([0, 1, 2], [1, 2], kind="flux")


def test_too_many_points_are_refused_before_they_are_copied():
    huge = np.broadcast_to(1.0, 10**10)
    with pytest.raises(UnreadableError, match="limit"):
        LightCurve(huge, huge, kind="flux")


def test_stitching_levels_each_piece():
    first = LightCurve([0, 1, 2], [100, 90, 100], kind="flux", source="a")
    second = LightCurve([5, 6, 7], [7, 7, 3.5], kind="flux", source="b")
    joined = stitch([second, first])
    assert joined.value == pytest.approx([1, 0.9, 1, 1, 1, 0.5])
    assert joined.source == "b; a"


def test_shared_work_is_done_once_and_not_pickled():
    calls = []
    measure = once_per_curve(lambda curve, scale: calls.append(scale))
    curve = observe(eclipsing)
    for scale in (1, 1, 2):
        measure(curve, scale)
    measure(pickle.loads(pickle.dumps(curve)), 1)
    assert calls == [1, 2, 1]


def test_times_with_a_unit_become_days():
    assert LightCurve([0, 12] * units.hour, [1, 2], kind="flux").time.tolist() == [0, 0.5]
