"""The files of observers' programs and of journals, and the containers that people choose."""

import json

import h5py
import numpy as np
import openpyxl
import pandas as pd
import pytest
from astropy.table import MaskedColumn, Table
from numpy.testing import assert_allclose

from lcplug_core import UnreadableError, inspect, read

JD = np.round(2458300 + np.cumsum(np.random.default_rng(0).uniform(0.5, 9, 40)), 5)
MAG = np.round(13 + 0.4 * np.sin(JD / 30), 3)
COLUMNS = {"jd": JD, "mag": MAG, "mag_err": np.full(40, 0.02)}
AAVSO = "#TYPE=EXTENDED\n#OBSCODE=ZZZ\n#DELIM=,\n#DATE=HJD\n"
REPORTED = "V1 Aql,{},{},0.02,V,NO,STD,120,12.0,130,13.0,1.2,na,X1,na"
NAMES = "#NAME,DATE,MAG,MERR,FILT,TRANS,MTYPE,CNAME,CMAG,KNAME,KMAG,AMASS,GROUP,CHART,NOTES\n"


def lines(row, time=JD, mag=MAG):
    return "".join(row.format(*point) + "\n" for point in zip(time, mag, strict=True))


def assert_is_the_star(curve):
    assert curve.kind == "mag"
    assert_allclose([curve.time, curve.value, curve.error], [*COLUMNS.values()], rtol=0, atol=1e-6)


@pytest.mark.parametrize(
    ("head", "row"),
    [
        (AAVSO + NAMES, REPORTED),
        (AAVSO, REPORTED),
        (AAVSO.replace(",", ";"), REPORTED.replace(",", ";")),
        ("", "{},{},0.02,,V,AAA,,,,,,0,,Z,,,,V1 AQL,,STD,,,,"),
        ("JD V-C s1 V-K1 s2\nAperture: 2, Filter: V\n", "{} {} 0.02 1.5 0.3"),
        ("JD V-C s1\nAperture: 2, Filter: V, JD: geocentric\n", "{} {} 0.02"),
        ("", "{} {} 0.02 512.3 300.1 6.1 ../night/img.fits"),
        ("HJD,l_Vmag,Vmag,e_Vmag,u_Vmag\n", "{},,{},0.02,"),
        ("#Title\n\nHJD\tVmag\te_Vmag\nd\tmag\tmag\n-----\t----\t----\n", "{}\t{}\t0.02"),
        ("Epoch,Mag,MERR\n", "{},{},0.02"),
    ],
    ids=[
        *("AAVSO report", "with no names", "with semicolons", "old download", "Muniwin"),
        *("Muniwin with settings", "VaST", "VizieR", "VizieR's tabs", "epoch"),
    ],
)
def test_observers_and_journals_files_need_no_option(write, head, row):
    (curve,) = read(write(head + lines(row)))
    assert_is_the_star(curve)


def test_a_machine_readable_table(tmp_path):
    table = Table({"HJD": JD, "mag": MAG, "e_mag": COLUMNS["mag_err"]}, units={"HJD": "d"})
    table["Filter"] = "V"
    table.write(tmp_path / "table2.txt", format="ascii.mrt")
    assert_is_the_star(read(tmp_path / "table2.txt")[0])


def test_an_aavso_file_is_divided_by_star_but_not_by_alias(write):
    mine, other = REPORTED.replace("V1 Aql", "NSV 9"), REPORTED.replace("V1 Aql", "V2 Aql")
    text = (
        lines(REPORTED) + lines(mine, JD[:30] + 0.1, MAG[:30]) + lines(other, JD[:30], MAG[:30] - 2)
    )
    first, second = read(write(AAVSO + text))
    assert (first.id, len(first), second.id, len(second)) == ("V1 Aql", 70, "V2 Aql", 30)
    assert (first.origin.time_system, "'NSV 9'" in first.notes[0]) == ("HJD", True)


def test_differential_rows_are_not_mixed_with_standard_ones(write):
    differential = lines(REPORTED.replace("STD", "DIF"), JD + 0.1, MAG - 12)
    (curve,) = read(write(AAVSO + lines(REPORTED) + differential))
    assert set(curve.band) == {"V", "V DIFF"}
    assert np.abs(curve.relative_flux).max() < 1


def test_astroimagej_gives_every_target(write):
    head = "JD_UTC\trel_flux_T1\trel_flux_T1_n\trel_flux_C2\trel_flux_T3\trel_flux_err_T3\n"
    first, second = read(write(head + "1.5\t0.3\t1\t0.5\t0.1\t0.01\n", "night.xls"))
    assert (first.id, first.value[0], first.error) == ("night T1", 0.3, None)
    assert (second.id, second.value[0], second.error[0]) == ("night T3", 0.1, 0.01)


def test_panstarrs_detections(write):
    head = "objID,detectID,filterID,obsTime,psfFlux,psfFluxErr,psfQfPerfect,apFlux\n"
    rows = "7,1,1,55000.4,2e-4,1e-6,0.99,1\n7,2,5,55001.4,3e-4,1e-6,0.99,1\n7,3,5,55002.4,1,1,0.2,1"
    (curve,) = read(write(head + rows))
    assert (curve.id, curve.band.tolist(), curve.dropped) == ("7", ["g", "y"], {"quality": 1})


def test_gaia_alerts(write):
    rows = lines("2018-07-02 09:32:22,{},{}", mag=["untrusted"] * 9 + ["null"] + [*MAG[10:]])
    (curve,) = read(write("Gaia18abc\n#Date,JD(TCB),averagemag\n" + rows))
    assert (curve.time.tolist(), curve.origin.time_system) == (JD[10:].tolist(), "BJD_TCB")


def save_workbook(path, *titles):
    book = openpyxl.Workbook()
    book.active.append(["Notes on my stars"])
    for title in titles:
        sheet = book.create_sheet(title)
        for row in [["Photometry"], [], [*COLUMNS], *zip(*COLUMNS.values(), strict=True)]:
            sheet.append(row)
    book.save(path)


def save_groups(path, *titles):
    with h5py.File(path, "w") as file:
        for title in titles:
            file.require_group(title).update(COLUMNS | {"aperture": np.ones((3, 3))})


def as_json(orient, **options):
    return lambda path: pd.DataFrame(COLUMNS).to_json(path, orient=orient, **options)


def with_numpy(save, *arrays, **named):
    def saved(path):
        with open(path, "wb") as file:
            save(file, *arrays, **named)

    return saved


SAVERS = {
    "xlsx": lambda path: save_workbook(path, "data"),
    **{f"JSON {orient}": as_json(orient) for orient in ("records", "columns", "index", "split")},
    "JSON table": as_json("table"),
    "JSON values": as_json("values"),
    "JSON lines": as_json("records", lines=True),
    "JSON lists": lambda path: path.write_text(json.dumps(pd.DataFrame(COLUMNS).to_dict("list"))),
    "NPY rows": with_numpy(np.save, np.array([*COLUMNS.values()])),
    "NPY columns": with_numpy(np.save, np.array([*COLUMNS.values()]).T),
    "NPY records": with_numpy(np.save, Table(COLUMNS).as_array()),
    "NPZ": with_numpy(np.savez_compressed, period=0.5, **COLUMNS),
    "NPZ with no names": with_numpy(np.savez, *COLUMNS.values()),
    "HDF5 datasets": lambda path: save_groups(path, "/"),
    "HDF5 table": lambda path: Table(COLUMNS).write(
        path, format="hdf5", path="a/b", serialize_meta=True
    ),
}


@pytest.mark.parametrize("container", SAVERS)
def test_every_container_gives_the_same_curve(tmp_path, container):
    SAVERS[container](tmp_path / "star.json")
    (curve,) = read(tmp_path)
    assert curve.id == "star"
    assert_is_the_star(curve)


@pytest.mark.parametrize("container", ["xlsx", "JSON records", "NPY rows", "NPZ", "HDF5 table"])
def test_a_container_that_is_cut_off_says_so(tmp_path, container):
    SAVERS[container](path := tmp_path / "star")
    path.write_bytes(path.read_bytes()[:-300])
    with pytest.raises(UnreadableError, match="cut off"):
        read(path)


@pytest.mark.parametrize("save", [save_workbook, save_groups])
def test_every_sheet_or_group_is_a_curve(tmp_path, save):
    save(tmp_path / "stars", "a", "b")
    assert [curve.id for curve in read(tmp_path / "stars")] == ["stars:a", "stars:b"]


def test_a_mask_in_hdf5_is_kept(tmp_path):
    table = Table({"jd": JD, "mag": MaskedColumn(MAG, mask=JD[9] < JD)})
    table.write(tmp_path / "a.h5", path="a", serialize_meta=True)
    assert len(read(tmp_path / "a.h5")[0]) == 10


def test_stars_may_share_one_array_of_times(tmp_path):
    np.savez(tmp_path / "a.npz", jd=JD, mag=[MAG, MAG + 1])
    assert [curve.value[0] for curve in read(tmp_path / "a.npz")] == [MAG[0], MAG[0] + 1]


def test_a_pickle_is_never_opened(tmp_path):
    np.save(tmp_path / "a.npy", np.array([COLUMNS], object))
    with pytest.raises(UnreadableError, match="could run code"):
        read(tmp_path / "a.npy")


def test_other_json_is_passed_over_in_a_folder(tmp_path, write):
    write('{"exposure": 30, "filters": ["g", "r"], "site": {"name": "x"}}', "settings.json")
    write('[{"id": "a", "period": 3}]', "stars.json")
    write(lines("{} {}"))
    assert [row["status"] for row in inspect(tmp_path, jobs=1)] == ["ok"]
