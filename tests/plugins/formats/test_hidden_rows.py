"""Rows that are not the star's, or not on its scale, and that only another column gives away."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from lcplug_core import UnreadableError, read

RANDOM = np.random.default_rng(0)
TIME = 58300 + np.sort(RANDOM.uniform(0, 600, 200))
MAG = 14 + 0.3 * np.sin(TIME * 11)
BAD = np.arange(200) % 10 == 3


@pytest.mark.parametrize("word", ["not seen", "fainter than", "non-detection"])
def test_a_limit_may_be_said_in_words(word):
    [curve] = read({"mjd": TIME, "mag": MAG, "comment": np.where(BAD, word, "")})
    assert curve.dropped == {"limit": 20}


@pytest.mark.parametrize("filler", [25.0, 9.999])
def test_one_value_repeated_far_from_the_rest_is_a_filler(filler):
    [curve] = read({"mjd": TIME, "mag": np.where(BAD, filler, MAG)})
    assert curve.dropped == {"missing": 20}


def test_an_eclipse_estimated_by_eye_is_no_filler():
    assert len(read({"mjd": TIME, "mag": np.where(BAD, 16, MAG.round(1))})[0]) == 200


@pytest.mark.parametrize("is_calibrated", [False, True])
def test_fluxes_come_to_one_zero_point(is_calibrated):
    zero_point = RANDOM.uniform(24, 26, 200)
    flux = 10 ** (-0.4 * (MAG - (25 if is_calibrated else zero_point)))
    [curve] = read({"mjd": TIME, "flux": flux, "zp": zero_point})
    assert_allclose(np.diff(-2.5 * np.log10(curve.value)), np.diff(MAG), atol=1e-9)


def test_two_positions_are_two_stars_and_a_moving_one_is_one():
    columns = {"mjd": TIME, "mag": MAG, "dec": np.zeros(200)}
    with pytest.raises(UnreadableError, match="several stars' positions"):
        read(columns | {"ra": np.resize([10.0, 10.5], 200)})
    assert len(read(columns | {"ra": np.linspace(10, 40, 200)})) == 1


@pytest.mark.parametrize("column", ["comment", "field", "label"])
@pytest.mark.parametrize("names", [("RR Lyr", "V1234 Cyg"), ("HD 1234", "TIC 77")])
def test_stars_named_in_a_column_of_any_name_are_not_merged(column, names):
    second = np.arange(len(TIME)) % 2
    with pytest.raises(UnreadableError, match=f"'{column}' divides"):
        read({"mjd": TIME, "mag": MAG + 3 * second, column: np.array(names)[second]})


def test_vega_and_ab_magnitudes_come_to_one_level():
    is_ab = np.arange(len(TIME)) % 2
    systems = np.where(is_ab, "ab", "vega")
    [curve] = read({"mjd": TIME, "mag": MAG + 0.9 * is_ab, "magsys": systems})
    assert np.std(curve.value - MAG) < 0.05
