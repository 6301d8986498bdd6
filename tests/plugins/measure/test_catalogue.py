"""`lcplug measure` as a whole: its rows, its files, and measurements of the user's own."""

import warnings
from dataclasses import replace

import numpy as np
import pytest
from astropy.table import Table

import lcplug
from lcplug_core import Origin, SkipCurve
from lcplug_core import run as run_module
from lcplug_running import journal, spool
from lcplug_tables import writers
from made import ROOT, eclipsing, modes, observe, quiet, sampling, sawtooth, write_curve


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (stars := tmp_path / "stars").mkdir()
    for star in (eclipsing, modes, quiet, sawtooth):
        write_curve(stars / f"{star.__name__}.csv", observe(star))
    return stars


@pytest.mark.parametrize("suffix", ["ecsv", "fits", "vot"])
def test_each_table_opens_in_astropy_with_units_descriptions_and_versions(
    cli, folder, suffix, monkeypatch
):
    monkeypatch.setattr(writers, "GROUP_ROWS", 3)
    names = [f"{name}.{suffix}" for name in ("stars", "modes", "events")]
    words = "-o", names[0], "--frequencies", names[1], "--events", names[2]
    with warnings.catch_warnings(action="error"):
        assert cli("measure", folder, *words).status == 0
        stars, frequencies, events = map(Table.read, names)
    assert list(stars["vsx_type"]) == ["EA", "DSCT", "CST", "RRAB"]
    assert stars["period_days"].quantity[0].to_value("h") == pytest.approx(3.7 * 24, rel=1e-4)
    assert frequencies["frequency_per_day"].unit == "1/d" and len(events) == 15
    for table in (stars, frequencies, events):
        assert all(column.description for column in table.columns.values())
        assert lcplug.__version__ in str(table.meta)


def test_the_users_columns_come_through_as_they_were_written(cli, folder):
    (catalogue := folder.parent / "mine.csv").write_text(
        "id,Teff,gaia,code,label,RA,Dec\nmodes,7500,2051234567890123456,007,=x,19:02:03.6,-00:30:00\n"
    )
    rows = cli("measure", folder, "--catalogue", catalogue).rows
    own = [rows[1][name] for name in ("Teff", "gaia", "code", "catalogue_label", "label")]
    assert own == ["7500", "2051234567890123456", "007", "'=x", "delta_scuti"]
    assert (float(rows[1]["ra_deg"]), float(rows[1]["dec_deg"])) == (285.515, -0.5)
    assert rows[0]["Teff"] == ""


def test_a_stars_sectors_make_one_row_in_their_own_time_system():
    def sector(number):
        origin = Origin(time_zero=2457000.0, time_system="BJD_TDB", sectors=(number,))
        return observe(eclipsing, sampling(start=27.0 * number), id="TIC 1", origin=origin)

    [row] = lcplug.measure([sector(1), sector(3)], jobs=1).stars
    assert (row["sectors"], row["time_system"]) == ("1 3", "BJD_TDB - 2457000")
    assert (row["epoch_jd"] - row["epoch"], row["epoch"] % 3.7) == pytest.approx(
        (2457000, 0.74), abs=1e-3
    )


def test_stars_of_large_tables_wait_on_disk_to_be_joined(tmp_path, monkeypatch):
    monkeypatch.setattr(spool, "IN_MEMORY_BYTES", 100)
    for part in (0, 1):
        curves = [observe(star, sampling(start=27.0 * part)) for star in (eclipsing, sawtooth)]
        lines = [
            f"s{n},{t},{f}"
            for n, c in enumerate(curves)
            for t, f in zip(c.time, c.value, strict=True)
        ]
        (tmp_path / f"{part}.csv").write_text("\n".join(["id,time,flux", *lines]))
    stars = lcplug.measure(tmp_path, jobs=1).stars
    assert stars["period_days"] == pytest.approx([3.7, 0.55], rel=1e-4)
    assert stars["span_days"] == pytest.approx(54, abs=0.1)


def test_neighbours_that_share_an_ephemeris_name_the_source():
    def star(name, arcmin, share, delay=0.0, period=3.7):
        curve = observe(
            lambda t: 1000 + 1000 * share * (eclipsing(t - delay, period) - 1), noise=0.3
        )
        return replace(curve, id=name, origin=Origin(ra_deg=10.0, dec_deg=arcmin / 60))

    curves = [star("weak", 1, 0.2), star("source", 0, 1), star("weaker", -1.5, 0.1)]
    curves += [star("far", 9, 0.3), star("late", 0.5, 0.3, 0.5), star("other", 0.7, 0.3, 0, 3.3)]
    named = lcplug.measure(curves, jobs=1).stars["blend_of"]
    assert named.tolist() == ["source", "", "source", "", "", ""]


def test_a_registered_function_adds_a_column_and_a_fault_spares_the_others(folder):
    def cycles(curve, row):
        """The number of cycles seen."""
        if row["label"] == "non_variable":
            raise SkipCurve("it has no cycles")
        return curve.span_days / row["period_days"] if row["label"] != "rr_lyrae" else 1 // 0

    lcplug.register(cycles, role="measurement")
    stars = lcplug.measure(folder, pipeline="measure+cycles", jobs=1).stars
    assert stars["cycles"][0] == pytest.approx(27 / 3.7, rel=0.01)
    assert stars.to_astropy()["cycles"].description == "The number of cycles seen."
    assert stars["status"].tolist() == ["ok", "ok", "ok", "error"]
    assert "it has no cycles" in stars["note"][2] and "ZeroDivisionError" in stars["note"][3]
    assert stars["period_days"][3] == pytest.approx(0.55, rel=1e-4)


def test_an_interrupted_run_is_resumed_to_the_same_bytes(cli, folder, monkeypatch):
    monkeypatch.setattr(run_module, "CHUNK_CURVES", 1)
    (folder / "broken.csv").write_text("no curve")

    def run(name, *more):
        words = "-o", f"{name}.csv", "--events", f"{name}_events.csv", "--jobs", 1
        return cli("measure", folder, *words, *more)

    assert run("whole").status == 1
    add, calls = journal.Journal.add, iter(range(3))

    def add_or_stop(*given):
        if next(calls, None) is None:
            raise KeyboardInterrupt
        add(*given)

    with monkeypatch.context() as patch:
        patch.setattr(journal.Journal, "add", add_or_stop)
        assert run("parts").status == 130
    assert "resuming after 3 curves" in run("parts", "--resume").err
    for end in (".csv", "_events.csv"):
        whole, parts = (
            (folder.parent / f"{name}{end}").read_bytes() for name in ("whole", "parts")
        )
        assert whole == parts


def test_a_pipeline_with_no_measurements_is_refused(cli, folder):
    outcome = cli("measure", folder, "--pipeline", "space")
    assert (outcome.status, "has no measurements" in outcome.err) == (2, True)


def test_the_manual_defines_every_column():
    page = (ROOT / "docs/measure.md").read_text("utf-8")
    found = lcplug.measure(observe(quiet), jobs=1)
    for table in (found.stars, found.frequencies, found.events):
        plain = [name for name in table.columns if "_error" not in name]
        assert [name for name in plain if f"`{name}`" not in page] == []


def test_the_gap_between_unlike_eclipses_is_not_taken_for_the_period():
    def eccentric(time):
        def dip(centre, hours, depth):
            since = (time - centre + 15) % 31.3 - 15
            return depth * np.maximum(1 - np.abs(since) * 24 / hours, 0)

        return 1 - dip(20.65, 1.6, 0.33) - dip(5.3, 4, 0.09)

    curve = observe(eccentric, sampling(54))
    assert lcplug.measure(curve).stars[0]["period_days"] == pytest.approx(31.3, rel=1e-3)
    assert not abs(lcplug.classify(curve)[0]["period_days"] / 31.3 - 1) > 0.01
