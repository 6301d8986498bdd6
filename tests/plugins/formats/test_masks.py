import h5py
import numpy as np
import pytest

from lcplug_core import UnreadableError, read

TIME = np.arange(60) / 48
FLUX = 100 + np.sin(TIME * 9)
BAD = np.arange(60) % 10 == 3


@pytest.fixture(params=["npz", "h5"])
def saved(request, tmp_path):
    def save(**arrays):
        path = tmp_path / f"star.{request.param}"
        if request.param == "npz":
            np.savez(path, **arrays)
        else:
            with h5py.File(path, "w") as file:
                file.update(arrays)
        return path

    return save


@pytest.mark.parametrize("name", ["mask", "flux_mask"])
@pytest.mark.parametrize("mask", [BAD, ~BAD, BAD.astype(int)])
def test_a_mask_of_unknown_sense_is_refused_with_its_remedy(saved, name, mask):
    with pytest.raises(UnreadableError, match=f"'{name}' may mark .* rename it 'good'"):
        read(saved(time=TIME, flux=FLUX, **{name: mask}))


@pytest.mark.parametrize("named", [{"good": ~BAD}, {"bad": BAD}, {"is_valid": 1 - BAD}])
def test_a_name_that_gives_the_sense_is_applied(saved, named):
    columns = {"time": TIME, "flux": FLUX, **named}
    for curve in read([saved(**columns), columns]):
        assert (curve.value.tolist(), curve.dropped) == (FLUX[~BAD].tolist(), {"quality": 6})


@pytest.mark.parametrize("hides", [True, False])
@pytest.mark.parametrize("filler", [0, np.nan])
def test_padding_gives_the_sense(saved, hides, filler):
    padding = np.arange(60) >= np.array([[60], [40]])
    time, mag = (np.where(padding, filler, column) for column in (TIME, FLUX - 100.1))
    curves = read(saved(time=time, mag=mag, mask=padding == hides))
    assert [curve.time.tolist() for curve in curves] == [TIME.tolist(), TIME[:40].tolist()]


@pytest.mark.parametrize(
    "named",
    [{"mask": BAD | True}, {"mask": BAD & False}, {"mask": np.eye(5) > 0}, {"transit_mask": BAD}],
)
def test_a_mask_that_marks_no_bad_point_changes_nothing(saved, named):
    (curve,) = read(saved(time=TIME, flux=FLUX, **named))
    assert (len(curve), curve.notes) == (60, ())


@pytest.mark.parametrize(
    "arrays", [{"data": np.c_[TIME, FLUX]}, {"time": TIME, "flux": [FLUX] * 2}]
)
def test_a_mask_that_is_no_column_is_refused(saved, arrays):
    with pytest.raises(UnreadableError, match="remove the bad points"):
        read(saved(mask=BAD, **arrays))


def test_a_tables_mask_gets_a_note():
    (curve,) = read({"time": TIME, "flux": FLUX, "mask": BAD})
    assert len(curve) == 60
    assert curve.notes[0].startswith("'mask' was not applied; rename it 'good'")
