import numpy as np
import pandas as pd
import pytest
from astropy import units
from astropy.table import Table
from astropy.time import Time
from astropy.timeseries import TimeSeries
from astropy.utils.masked import Masked
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from lcplug_core import UnreadableError, read

TIME = 58000 + np.arange(200) / 48
FLUX = 1000 + 30 * np.sin(TIME)
ERROR = np.full(200, 2.0)
COLUMNS = {"time": TIME, "flux": FLUX, "flux_err": ERROR}


@pytest.mark.parametrize(
    "source",
    [
        (TIME, FLUX, ERROR),
        (list(TIME), list(FLUX), list(ERROR)),
        (Time(TIME, format="mjd"), FLUX * units.electron / units.s, ERROR),
        (TIME * 24 * units.h, pd.Series(FLUX), ERROR.astype(">i2")),
        np.c_[TIME, FLUX, ERROR],
        np.array([TIME, FLUX, ERROR]),
        Table(COLUMNS).as_array(),
        COLUMNS,
        pd.DataFrame(COLUMNS).set_index("time"),
        pd.DataFrame(COLUMNS).astype("Float64"),
        pd.DataFrame(np.c_[TIME, FLUX, ERROR]),
        Table(COLUMNS),
        TimeSeries(time=Time(TIME, format="mjd"), data={"flux": FLUX, "flux_err": ERROR}),
    ],
    ids=lambda source: type(source).__name__,
)
def test_arrays_and_tables_give_the_same_curve(source):
    (curve,) = read(source)
    assert curve.kind == "flux"
    assert_allclose([curve.time, curve.value, curve.error], [TIME, FLUX, ERROR], rtol=1e-12)


@pytest.mark.parametrize("zone", [None, "UTC"])
def test_a_series_over_dates(zone):
    (curve,) = read(
        pd.Series([9.5, 9.6], pd.date_range("2020-01-01", periods=2, tz=zone), name="mag")
    )
    assert (curve.kind, curve.time.tolist()) == ("mag", [58849, 58850])


@pytest.mark.parametrize(
    "value",
    [
        np.ma.array([50, 60, 70], mask=[0, 1, 0]),
        Masked([50, 60, 70] * units.electron, mask=[0, 1, 0]),
        pd.Series([50, None, 70], dtype="Int64"),
        [50, None, 70],
    ],
)
def test_masked_cells_are_dropped(value):
    (curve,) = read(([1, 2, 3], value, None))
    assert (curve.value.tolist(), curve.dropped) == ([50, 70], {"not_finite": 1})


def test_a_lightkurve_object_is_read_as_it_stands():
    stand_in = type("LightCurve", (Table,), {"__module__": "lightkurve.lightcurve"})
    columns = COLUMNS | {"sap_flux": ERROR, "kspsap_flux": ERROR, "quality": np.full(200, 32)}
    (curve,) = read(stand_in(columns, meta={"MISSION": "TESS", "TICID": 7}))
    assert (curve.id, curve.survey, curve.value.tolist()) == ("TIC 7", "tess", FLUX.tolist())


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ((TIME, FLUX[1:]), "time: 200, value: 199"),
        ((TIME,), "a tuple must be"),
        ((1.0, 2.0), "must be arrays"),
        (FLUX, "shape"),
    ],
)
def test_arrays_of_the_wrong_shape_are_refused(source, message):
    with pytest.raises(UnreadableError, match=message):
        read(source)


@settings(derandomize=True, deadline=None, database=None)
@given(st.floats(-20, 12))
def test_space_flux_of_any_scale_is_never_taken_for_magnitudes(exponent):
    source = TIME, FLUX * 10**exponent
    try:
        assert read(source)[0].kind == "flux"
    except UnreadableError as refusal:
        assert "value_kind" in str(refusal)
    (curve,) = read(source, value_kind="flux")
    assert curve.notes == ()
    assert_allclose(curve.relative_flux, FLUX / np.median(FLUX) - 1, atol=1e-12)
