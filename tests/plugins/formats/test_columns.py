"""Fillers, limits, and columns that divide the rows, whatever they are called."""

import numpy as np
import pandas as pd
import pytest
from astropy.io import fits
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from lcplug_core import UnreadableError, read

RANDOM = np.random.default_rng(0)
MJD = 58300 + np.sort(RANDOM.uniform(0, 900, 240))
MAG = 15 + 0.2 * np.sin(MJD * 11) + RANDOM.normal(0, 0.01, 240)
FLUX = 10 ** (0.4 * (25 - MAG))
SOME = RANDOM.random(240) < 0.3
THIRDS = RANDOM.integers(0, 3, 240)


@pytest.fixture(params=["text", "memory"])
def curves(request, write):
    def curves(columns, **options):
        table = pd.DataFrame({"mjd": MJD} | columns)
        return read(write(table.to_csv()) if request.param == "text" else table, **options)

    return curves


@pytest.mark.parametrize(
    ("name", "filler"),
    [
        *(("mag", filler) for filler in (0, -1, 30, 99.99, -9.999)),
        *(("flux", filler) for filler in (0, -1, -99.9, -9999, 9.96921e36)),
        *(("mjd", filler) for filler in (0, -999)),
    ],
)
def test_fillers_are_dropped_and_counted(curves, name, filler):
    columns = {"mjd": MJD} | ({"flux": FLUX} if name == "flux" else {"mag": MAG})
    (curve,) = curves(columns | {name: np.where(SOME, filler, columns[name])})
    assert curve.dropped == {"missing": SOME.sum()}
    assert_allclose(curve.time, MJD[~SOME])


@pytest.mark.parametrize(
    "columns",
    [
        {"mag": np.round(MAG - 15, 1)},
        {"flux": RANDOM.poisson(3, 240)},
        {"flux": np.round(RANDOM.normal(0, 5, 240))},
        {"mag": MAG, "mjd": MJD - MJD[0]},
    ],
)
def test_real_zeros_stay(curves, columns):
    assert curves(columns)[0].dropped == {}


def test_a_null_in_a_scaled_fits_column(tmp_path):
    columns = [
        fits.Column("TIME", "D", array=[1, 2, 3]),
        fits.Column("FLUX", "I", array=[5, -32768, 7]),
    ]
    table = fits.BinTableHDU.from_columns(columns)
    table.header.update(TNULL2=-32768, TSCAL2=0.5, TZERO2=1000.0)
    table.writeto(tmp_path / "a.fits")
    assert read(tmp_path / "a.fits")[0].value.tolist() == [1002.5, 1003.5]


@pytest.mark.parametrize(
    "marks",
    [
        {"ul": SOME.astype(int)},
        {"UpperLimit": SOME},
        {"detected": ~SOME},
        {"l_mag": np.where(SOME, ">", "")},
        {"anything": np.where(SOME, "<", "")},
        {"mag_err": np.where(SOME, np.nan, 0.01)},
        {"mag_err": np.where(SOME, 99.99, 0.01)},
    ],
    ids=lambda marks: next(iter(marks)),
)
def test_limits_are_dropped_however_they_are_marked(curves, marks):
    (curve,) = curves({"mag": np.where(SOME, 17 + MJD % 1, MAG)} | marks)
    assert (curve.dropped, curve.value.max() < 16) == ({"limit": SOME.sum()}, True)


def test_ordinary_points_without_errors_stay(curves):
    assert len(curves({"mag": MAG, "mag_err": np.where(SOME, np.nan, 0.01)})[0]) == 240


@pytest.mark.parametrize("name", ["HIP", "Stern", "x"])
@pytest.mark.parametrize(
    "stars",
    [
        {"mag": MAG + THIRDS, "": THIRDS + 101},
        {"mag": MAG, "mjd": np.tile(MJD[::3], 3), "": np.repeat(list("abd"), 80)},
        {"mag": MAG, "mjd": np.r_[MJD[::2], MJD[1::2]], "": np.repeat([7, 3], 120)},
        {"mag": 15 + (MAG - 15) * np.where(SOME, 0.05, 1), "": SOME + 4},
    ],
    ids=["levels", "same times", "one after another", "amplitudes"],
)
def test_a_column_of_stars_is_refused_by_name_whatever_that_is(curves, name, stars):
    columns = {key or name: column for key, column in stars.items()}
    with pytest.raises(UnreadableError, match=f"'{name}' divides the rows.*--id-column"):
        curves(columns)
    assert len(curves(columns, id_column=name)) == len(set(stars[""]))
    assert len(curves(columns, band_column="none")) == 1


def test_bands_are_known_by_their_cells(curves):
    (curve,) = curves({"mag": MAG + THIRDS, "pb": np.array(list("gri"))[THIRDS]})
    assert (set(curve.band), curve.notes) == ({"g", "r", "i"}, ("'pb' was taken for bands",))


@pytest.mark.parametrize("name", ["telescope", "Observer", "camera"])
def test_instruments_are_levelled(curves, name):
    (curve,) = curves({"mag": MAG + 0.5 * SOME, name: np.where(SOME, "north", "south")})
    assert_allclose(curve.value, MAG, atol=0.05)
    (curve,) = curves({"flux": FLUX * (1 + SOME), name: SOME + 1})
    assert_allclose(curve.value, FLUX, rtol=0.05)
    assert name in curve.notes[0]


def test_observers_of_a_slow_star_in_different_seasons_are_left_alone(curves):
    mag = 9 + 3 * np.sin(MJD / 50)
    (curve,) = curves({"mag": mag, "observer": (MJD // 110).astype(int)})
    assert_allclose(curve.value, mag)


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.integers(0, 10_000), st.integers(2, 20), st.floats(0.01, 12), st.booleans())
def test_a_column_that_says_nothing_of_the_star_changes_nothing(seed, groups, pace, in_turn):
    random = np.random.default_rng(seed)
    labels = random.integers(0, groups, 240)
    mag = 15 + np.sin(MJD * pace) + random.normal(0, 0.02, 240)
    (curve,) = read({"mjd": MJD, "mag": mag, "batch": np.sort(labels) if in_turn else labels})
    assert (curve.value.tolist(), curve.notes) == (mag.tolist(), ())


def test_a_rounded_measure_of_brightness_is_no_label(curves):
    assert len(curves({"mag": MAG, "peak": np.round(FLUX / 200)})[0]) == 240
