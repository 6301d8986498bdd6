from contextlib import ExitStack

import numpy as np
import pytest
import rustfits
from astropy.io import fits
from hypothesis import given
from hypothesis import strategies as st

import lcplug
from lcplug_formats import fits as slow
from lcplug_formats.headers import Header
from lcplug_formats.mission_fits import plain_frame

PLAIN = ["f8", "f4", "i2", "i4", "i8", "u1"]
# Unsigned integers are stored with an offset, and the others are not single numbers.
OTHER = ["u2", "u4", "?", "S4", "3f4"]


def written(path, kinds, rows=5, cards=0, image=None, before=()):
    values = np.zeros(rows, [(f"c{n}", kind) for n, kind in enumerate(kinds)])
    for name in values.dtype.names:
        values[name] = np.random.default_rng(0).integers(0, 200, values[name].shape)
    hdus = [fits.PrimaryHDU(image), *before, fits.BinTableHDU(values)]
    for hdu in hdus:
        hdu.header["LONG"] = "continued " * (cards % 20)
        for _ in range(cards):
            hdu.header.add_blank("")
    fits.HDUList(hdus).writeto(path, overwrite=True)
    return path


def read(path, monkeypatch):
    """The last table's columns, and whether the quick way gave them."""
    ways = []
    monkeypatch.setattr(slow, "plain_frame", lambda *a: ways.append(plain_frame(*a)) or ways[-1])
    with ExitStack() as resources:
        *_, frame = slow.fits_frames(path, resources)
        [columns] = frame.batches(frame.names)
    return columns, any(frame is way for way in ways)


@given(
    kinds=st.lists(st.sampled_from(PLAIN * 4 + OTHER), min_size=1, max_size=6),
    rows=st.integers(0, 400),
    cards=st.integers(0, 80),
)
def test_columns_are_those_that_astropy_reads(tmp_path_factory, kinds, rows, cards):
    path = written(tmp_path_factory.getbasetemp() / "plain.fits", kinds, rows, cards)
    with pytest.MonkeyPatch.context() as patch:
        columns, was_quick = read(path, patch)
    assert was_quick == (set(kinds) <= set(PLAIN))
    with fits.open(path, memmap=False) as file:
        for name, column in columns.items():
            assert column.tolist() == file[1].data[name].tolist()


@pytest.mark.parametrize("cards", range(20, 36))
def test_a_header_that_just_fills_its_block(tmp_path, monkeypatch, cards):
    path = written(tmp_path / "a.fits", ["f8"], cards=cards)
    assert read(path, monkeypatch)[0]["c0"].tolist() == fits.getdata(path)["c0"].tolist()


@pytest.mark.parametrize(
    "ahead", [{"image": np.ones((9, 9))}, {"before": [fits.ImageHDU(np.ones(9))]}]
)
def test_a_table_behind_other_data_goes_the_usual_way(tmp_path, monkeypatch, ahead):
    path = written(tmp_path / "a.fits", ["f8"], **ahead)
    columns, was_quick = read(path, monkeypatch)
    assert (columns["c0"].tolist(), was_quick) == (fits.getdata(path, -1)["c0"].tolist(), False)


def test_files_that_differ_only_in_a_unit_or_a_scale_share_no_layout(tmp_path):
    rows = np.rec.fromarrays([np.arange(20.0), np.arange(1, 21, dtype="i2")], names="time,flux")
    for number, cards in enumerate([{}, {"TUNIT1": "h"}, {"TSCAL2": 2.0}]):
        fits.BinTableHDU(rows).writeto(path := tmp_path / f"{number}.fits")
        for keyword, value in cards.items():
            fits.setval(path, keyword, value=value, ext=1)
    found = [(curve.span_days, curve.value[-1]) for curve in lcplug.read(tmp_path)]
    assert found == [(19, 20), (19 / 24, 20), (19, 40)]


@pytest.mark.parametrize(
    "value", [7, -3, 2.5, -0.125, 1e-30, "TESS", "it's", "a / b", "", True, None, "x" * 99]
)
@pytest.mark.parametrize("keyword", ["TEFF", "HIERARCH LONGKEYWORD"])
def test_a_headers_values_are_those_that_rustfits_gives(write_fits, keyword, value):
    with rustfits.FITS(write_fits({"time": [1.0]}, **{keyword: value})) as file:
        header, name = file[0].header, keyword.split()[-1]
        assert repr(Header(header).get(name)) == repr(header.get(name))
