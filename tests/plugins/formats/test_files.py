import csv
import gzip
import os
from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits
from astropy.table import MaskedColumn, Table
from astropy.time import Time

from lcplug_core import RESULT_COLUMNS, UnreadableError, inspect, read
from lcplug_core import Table as Results
from lcplug_formats import files, stars

SAMPLES = Path(__file__).parents[4] / "shared" / "data" / "formats"
MORE = SAMPLES.with_name("formats_more")
CURVE = {"TIME": np.arange(2000.0), "FLUX": 100 + np.arange(2000.0) % 7}


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize("style", ["fits", "ascii.ecsv", "ascii.ipac", "votable", "parquet"])
def test_containers_are_known_by_content_and_keep_units_and_masks(write, tmp_path, style, zipped):
    value = MaskedColumn([12, 13, 14], mask=[False, True, False], unit="mag")
    table = Table({"time": [24.0, 48, 72], "flux": value}, units={"time": "h"})
    if style == "parquet":
        table["flux"] = table["flux"].astype(float).filled(np.nan)
    table.write(tmp_path / "plain", format=style)
    content = (tmp_path / "plain").read_bytes()
    (curve,) = read(write(gzip.compress(content) if zipped else content, "star.dat"))
    assert (curve.kind, curve.time.tolist(), curve.value.tolist()) == ("mag", [1, 3], [12, 14])


def test_astropys_two_part_times_in_fits(tmp_path):
    Table({"time": Time([58000.25, 58001.5], format="mjd"), "flux": [5.0, 6]}).write(
        tmp_path / "a.fits"
    )
    assert read(tmp_path / "a.fits")[0].time.tolist() == [2458000.75, 2458002]


def test_a_file_that_a_browser_unpacked_keeps_its_name(write, write_fits):
    assert len(read(write(write_fits(CURVE).read_bytes(), "a.fits.gz"))[0]) == 2000


def test_a_second_light_curve_in_a_file_is_noted(write_fits):
    assert read(write_fits(CURVE, CURVE))[0].notes == ("only the first of 2 tables was read",)


@pytest.mark.parametrize(
    ("columns", "what"),
    [
        ({"TIME": [1.0, 2], "FLUX": np.ones((2, 3, 3))}, "target pixel file"),
        ({"RA": [1.0, 2], "DEC": [3.0, 4], "VMAG": [9.0, 8]}, "catalogue"),
        ({"TIME": [1.0, 2], "VECTOR_1": [3.0, 4]}, "cotrending vectors"),
        ({"FREQUENCY": [1.0, 2], "PSD": [3.0, 4]}, "spectrum"),
    ],
)
def test_other_tables_are_refused_by_name(write_fits, columns, what):
    with pytest.raises(UnreadableError, match=what):
        read(write_fits(columns))


def test_each_bad_file_costs_one_row_that_names_the_cause(write, write_fits, tmp_path):
    whole = write_fits(CURVE, name="whole.fits").read_bytes()
    fits.writeto(tmp_path / "image.fits", np.ones((8, 8)))
    bad = {
        "in_data.fits": (whole[:9000], "cut off"),
        "in_header.fits": (whole[:1000], "cut off"),
        "in_second_header.fits": (whole[:3500], "cut off"),
        "after_header.fits": (whole[:2880], "cut off"),
        "packed.fits.gz": (gzip.compress(whole)[:500], "cut off"),
        "cut.parquet": (b"PAR1" + bytes(100), "cut off"),
        "cut.xml": (b'<?xml version="1.0"?><VOTABLE><RESOURCE><TAB', "cut off"),
        "linked.xml": (b'<VOTABLE><STREAM href="rows.bin"/></VOTABLE>', "links to its data"),
        "page.fits": (b"\n<!DOCTYPE html><html>404</html>", "web page"),
        "empty.fits": (b"", "empty"),
        "book.xlsx": (b"PK\x03\x04rest", "workbook"),
        "wide.csv": ("time,flux\n1,2\n".encode("utf-16"), "UTF-16"),
        "noise.bin": (bytes(range(256)), "binary"),
        "prose.txt": (b"Service unavailable\n", "no table"),
    }
    for name, (content, _) in bad.items():
        write(content, name)
    rows = {Path(row["source"]).name: row for row in inspect(tmp_path, jobs=1)}
    assert rows.pop("whole.fits")["points"] == 2000
    assert "FITS image" in rows.pop("image.fits")["note"]
    assert rows.keys() == bad.keys()
    for name, (_, cause) in bad.items():
        assert (rows[name]["status"], cause in rows[name]["note"]) == ("error", True), rows[name]


def test_companions_are_passed_over_in_a_folder_but_not_when_named(write, tmp_path):
    companions = [
        write("file,label,period_days,source\na.fits,rrab,,Kirk 2016 list\n", "classes.csv"),
        write("ID;Label\n007;dipper\n", "more.csv"),
        write("These stars were observed in 2020.\n", "README.txt"),
    ]
    for suffix in ("csv", "parquet", "ecsv", "fits"):
        companions.append(tmp_path / f"results.{suffix}")
        Results(RESULT_COLUMNS, [{"id": "a", "amplitude_mag": 1}]).write(companions[-1])
    write("id,label,time,flux\n007,dipper,1,5\n007,dipper,2,6\n", "labelled.csv")
    assert [row["id"] for row in inspect(tmp_path, jobs=1)] == ["007"]
    assert [row["status"] for row in inspect(companions, jobs=1)] == ["error"] * 7


@pytest.mark.parametrize("members", [1, 3])
def test_the_limit_on_unpacked_size_holds_whatever_the_trailer_says(write, monkeypatch, members):
    monkeypatch.setattr(files, "MAX_UNPACKED_BYTES", 10_000)
    with pytest.raises(UnreadableError, match="limit of 10,000 bytes"):
        read(write(gzip.compress(b"1 2\n" * (3000 // members)) * members))


def test_the_limit_on_points(write, write_fits, monkeypatch):
    monkeypatch.setattr(stars, "MAX_POINTS", 100)
    for path in (write_fits(CURVE), write("time flux\n" + "1 2\n" * 101)):
        with pytest.raises(UnreadableError, match="limit of 100 points"):
            read(path)


@pytest.mark.skipif(not os.path.isdir("/proc/self/fd"), reason="counts descriptors in /proc")
def test_no_descriptor_is_left_open(write, write_fits, tmp_path):
    whole = write_fits(CURVE).read_bytes()
    write(whole[:9000], "cut.fits")
    write(gzip.compress(whole), "packed.fits.gz")
    write("time,flux\n" + "1,2,3\n" * 5000, "ragged.csv")
    Table(CURVE).write(tmp_path / "a.parquet")
    inspect(tmp_path, jobs=1)
    before = len(os.listdir("/proc/self/fd"))
    inspect([tmp_path] * 5, jobs=1)
    assert len(os.listdir("/proc/self/fd")) == before


def samples():
    if not SAMPLES.is_dir():
        return []
    with open(SAMPLES / "index.csv") as stream:
        return [pytest.param(row, id=row["file"]) for row in csv.DictReader(stream)]


@pytest.mark.parametrize("sample", samples())
def test_real_files_agree_with_their_index(sample):
    if sample["expect"] == "refuse":
        with pytest.raises(UnreadableError, match=r"target pixel|cotrending"):
            read(SAMPLES / sample["file"])
        return
    curves = read(SAMPLES / sample["file"])
    assert len(curves) == int(sample["n_objects"])
    assert (curves[0].kind == "mag") == (sample["value_kind"] == "mag")
    for role in ("time_column", "value_column"):
        # The index numbers some columns that comments name.
        assert getattr(curves[0].origin, role) == sample[role] or sample[role].startswith("column ")
    # Where bands lie side by side, the index describes the first.
    if "side by side" in sample["notes"]:
        curves = [curve.select(curve.band == sample["bands"].split(";")[0]) for curve in curves]
    time = np.concatenate([curve.time for curve in curves])
    assert np.ptp(time) == pytest.approx(float(sample["span_days"]), rel=0.005)
    assert 0.85 <= len(time) / int(sample["usable_rows"]) <= 1


@pytest.mark.skipif(not MORE.is_dir(), reason="needs the brokers' files")
def test_brokers_files_need_no_option():
    with open(MORE / "index.csv") as stream:
        for sample in csv.DictReader(stream):
            curves = read(MORE / sample["file"])
            rows = sum(len(curve) + curve.dropped.get("repeated_time", 0) for curve in curves)
            assert 0.75 <= rows / float(sample["usable_rows"] or rows) <= 1, sample["file"]
    ten = MORE / "alerce_detections_ten.parquet"
    for own, asked in zip(read(ten), read(ten, value_column="magpsf_corr"), strict=True):
        assert own.value.tolist() == asked.value.tolist()
        assert own.error.tolist() == asked.error.tolist()
