from datetime import datetime, timedelta

import h5py
import numpy as np
import pandas as pd
import pytest
from astropy.time import Time
from numpy.testing import assert_allclose

from lcplug_core import UnreadableError, read

RANDOM = np.random.default_rng(0)
MJD = 58300 + np.sort(RANDOM.choice(900, 60, replace=False)) + RANDOM.integers(180, 600, 60) / 1440
MOMENTS = [datetime(1858, 11, 17) + timedelta(minutes=round(day * 1440)) for day in MJD]
MAG = 13 + 0.4 * np.sin(MJD * 11)


def table(head, spelling, separator=","):
    rows = (
        f"{moment:{spelling}}{separator}{mag}" for moment, mag in zip(MOMENTS, MAG, strict=True)
    )
    return "\n".join([f"{head}{separator}mag", *rows])


@pytest.mark.parametrize(
    ("head", "spelling"),
    [
        *(
            ("date", spelling)
            for spelling in (
                *("%Y/%m/%d %H:%M:%S", "%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M %p", "%d.%m.%Y %H:%M"),
                *("%d-%b-%Y %H:%M", "%d-%b-%y %H:%M", "%Y %b %d %H:%M", '"%B %d, %Y %H:%M"'),
                *("%Y-%m-%d %H:%M:%S UTC", "%Y%m%dT%H%M%S", "%m/%d/%y %H:%M"),
            )
        ),
        ("Date,UT", "%Y-%m-%d,%H:%M:%S"),
        ("Time,Date", "%H:%M,%d/%m/%Y"),
        ("DATE-OBS,TIME-OBS", "%Y-%m-%d,%H:%M:%S"),
        ("date,Uhrzeit", "%d.%m.%Y,%H:%M"),
        ("date,ut", "%Y%m%d,%H:%M"),
        ("date,ut", "%Y%m%d,%H%M"),
        ("date,ut", "%Y-%m-%d,%H%M%S"),
        ("date", "%Y%m%d%H%M%S"),
        ("date", "%Y%m%d_%H%M%S"),
        ("date,hour,minute", "%Y-%m-%d,%H,%M"),
        ("year,doy,ut", "%Y,%j,%H:%M"),
        ("year,month,day,hour,minute", "%Y,%m,%d,%H,%M"),
        ("year,month,day,time", "%Y,%m,%d,%H:%M"),
    ],
)
def test_dates_in_the_usual_spellings(write, head, spelling):
    (curve,) = read(write(table(head, spelling)))
    assert_allclose(curve.time, MJD, rtol=0, atol=1e-8)
    assert (curve.origin.time_zero, curve.notes) == (2400000.5, ())


@pytest.mark.parametrize("head", ["date time", "date"])
def test_a_date_and_its_time_between_spaces(write, head):
    assert_allclose(read(write(table(head, "%Y-%m-%d %H:%M", " ")))[0].time, MJD, rtol=1e-12)


@pytest.mark.parametrize(
    "columns",
    [
        {"date": [f"{m:%Y-%m-%d}" for m in MOMENTS], "UT": MJD % 1 * 24},
        {"date": [f"{m:%Y-%m-%d}{f'{d % 1:.7f}'[1:]}" for m, d in zip(MOMENTS, MJD, strict=True)]},
        {"date": [int(f"{m:%Y%m%d}") for m in MOMENTS] + MJD % 1},
        {"timestamp": (MJD - 40587) * 86400},
        *({name: Time(MJD, format="mjd").decimalyear} for name in ("year", "date", "time")),
        *({name: Time(MJD, format="mjd").jyear} for name in ("year", "epoch", "time")),
    ],
)
def test_dates_as_numbers(columns):
    assert_allclose(read(pd.DataFrame(columns | {"mag": MAG}))[0].time, MJD, rtol=0, atol=1e-4)


@pytest.mark.parametrize(
    "time", [2000 + np.arange(900) / 48, MJD - 56500, 1900 + 4.0 * np.arange(30), MJD / 7 - 6430]
)
def test_days_that_look_like_years_stay_days(time):
    assert read({"time": time, "mag": 13 + np.sin(time)})[0].time.tolist() == time.tolist()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("date,mag\n02/07/2018 03:00,9.5\n04/07/2018 03:00,9.6", "its day or its month first"),
        ("date,mag\n22/07/2018,9.5\n07/23/2018,9.6", "its day or its month first"),
        ("date,mag\n18/07/02,9.5\n18/07/14,9.6", "its year first or last"),
        ("date,mag\n2018-07-02 03:00 CST,9.5\n2018-07-03 03:00 CST,9.6", "time zone 'CST'"),
        ("time,mag\n22:00,9.5\n23:00,9.6\n21:00,9.5", "add a 'date' column"),
    ],
)
def test_ambiguous_times_are_refused_with_the_cause(write, text, cause):
    with pytest.raises(UnreadableError, match=cause):
        read(write(text))


def test_one_night_by_the_clock_passes_midnight(write):
    assert read(write("UT,mag\n21:00,9.5\n03:00,9.6"))[0].time.tolist() == [0.875, 1.125]


def test_dates_alone_are_noted(write):
    assert "no time of day" in read(write(table("date", "%Y-%m-%d")))[0].notes[0]


@pytest.mark.parametrize(("points", "unit", "per_day"), [(480, "seconds", 86400), (60, "days", 1)])
def test_even_steps_from_zero_say_what_they_were_taken_for(points, unit, per_day):
    time = 30.0 * np.arange(points)
    (curve,) = read({"time": time, "flux": 2 + np.sin(time)})
    assert (curve.time[1], f"taken for {unit}" in curve.notes[0]) == (30 / per_day, True)


@pytest.mark.parametrize("as_text", [False, True])
def test_single_precision_julian_dates_are_refused_unless_the_star_is_slow(write, as_text):
    def saved(mag):
        frame = pd.DataFrame({"jd": (MJD + 2400000.5).astype("f4"), "mag": mag})
        return write(frame.to_csv(float_format="%.1f") if as_text else frame.to_parquet())

    with pytest.raises(UnreadableError, match="single precision"):
        read(saved(MAG))
    assert "single precision" in read(saved(13 + np.sin(MJD / 99)))[0].notes[0]


@pytest.mark.parametrize(
    ("name", "keywords", "first", "zero", "system"),
    [
        ("BJD_TDB", {}, 2458000, 0, "BJD_TDB"),
        ("HJD-2450000", {}, 8000, 2450000, "HJD"),
        ("mjd", {}, 58000, 2400000.5, "JD"),
        ("btjd", {}, 1500, 2457000, "BJD"),
        ("TIME", {"TELESCOP": "TESS"}, 1500, 2457000, "BJD_TDB"),
        ("TIME", {"MJDREFI": 51910, "MJDREFF": 0.25}, 10, 2451910.75, ""),
        ("TIME", {"BJDREFI": 2457000}, 2458500, 0, ""),
        ("hjd", {}, 8000, np.nan, "HJD"),
    ],
)
def test_a_curve_knows_its_zero_and_system(write_fits, name, keywords, first, zero, system):
    (curve,) = read(write_fits({name: first + np.array([0.1, 1.2]), "flux": [5.0, 6]}, **keywords))
    np.testing.assert_equal((curve.origin.time_zero, curve.origin.time_system), (zero, system))


def test_a_curve_keeps_what_its_file_says_of_the_star(write_fits):
    stated = {"RA_OBJ": 10.5, "DEC_OBJ": -3.25, "TESSMAG": 9.5, "TEFF": 5800, "LOGG": 4.5}
    path = write_fits({"time": [1.0], "flux": [5.0]}, **stated, CROWDSAP=0.75, SECTOR=14)
    origin = read(path)[0].origin
    assert (origin.ra_deg, origin.dec_deg, origin.mag, origin.teff_k, origin.logg) == (
        *stated.values(),
    )
    assert (origin.crowding, origin.sectors) == (0.75, (14,))


def test_whole_days_are_joined_with_their_fractions():
    [curve] = read({"JD": MJD // 1 + 2400000, "frac": MJD % 1, "mag": MAG})
    assert_allclose(curve.time, MJD + 2400000, rtol=0, atol=1e-8)


def test_a_date_may_have_two_digits_of_its_year():
    digits = [float(f"{moment:%y%m%d}") for moment in MOMENTS] + MJD % 1
    assert_allclose(read({"date": digits, "mag": MAG})[0].time, MJD, rtol=0, atol=1e-8)


@pytest.mark.parametrize("date", [{}, {"date": ["2018-07-01"] * 60}])
def test_a_clock_runs_on_through_midnight(date):
    hours = np.linspace(21, 27, 60)
    [curve] = read(date | {"UT (h)": hours % 24, "mag": MAG})
    assert_allclose(curve.time - curve.time[0], (hours - 21) / 24, atol=1e-8)


def test_an_hdf5_arrays_unit_is_used(tmp_path):
    with h5py.File(tmp_path / "star.h5", "w") as file:
        file["time"], file["mag"] = (MJD - MJD[0]) * 24, MAG
        file["time"].attrs["units"] = "h"
    assert_allclose(read(tmp_path / "star.h5")[0].time, MJD - MJD[0])


@pytest.mark.parametrize(("name", "zero"), [("HJD", 2400000), ("RJD", 2400000), ("MJD", 2400000.5)])
def test_a_shortened_julian_date_starts_at_noon(name, zero):
    assert read({name: MJD, "mag": MAG})[0].origin.time_zero == zero
