"""Common names and positions give the star's own curves, and no neighbour's."""

import os
from pathlib import Path

import pytest

import lcplug
from lcplug_mast.downloads import download
from plugins.mast.stand_in import FILE, NEARBY, RESOLVER, SEARCH, TIC, status, web_page

RA, DEC = 291.36630, 42.78436


def north(arcsec):
    return RA, DEC + arcsec / 3600


def typed(arcsec):
    return "{:.6f} {:+.6f}".format(*north(arcsec))


def outcomes(table):
    return [(row["id"], row["status"]) for row in table]


@pytest.fixture
def star(mast):
    """A star that Kepler and TESS observed, as they did its neighbour."""
    for number, arcsec, name in [(1, 0, "RR Lyr"), (2, 7, None)]:
        mast.catalogue(number, north(arcsec), name, KIC=10 + number, Tmag=7.0 + number)
        mast.places[f"kplr{10 + number:09}"] = north(arcsec)
        mast.kepler(10 + number, [1])
        mast.tess(number, 14)


def k2_target(mast, number, arcsec):
    mast.places[f"ktwo{number}"] = north(arcsec)
    mast.k2(number, 12, 12)


@pytest.mark.parametrize("name", ["RR Lyr", "291.3663 42.78436", "19:25:27.9 +42:47:04"])
def test_a_name_or_a_position_gives_the_star_in_each_mission(cli, star, name):
    outcome = cli("download", name, "-o", "curves")
    assert (outcome.status, outcomes(outcome.rows)) == (0, [("KIC 11", "ok"), ("TIC 1", "ok")])
    assert {row["name"] for row in outcome.rows} == {name}
    assert [curve.id for curve in lcplug.read("curves")] == ["KIC 11", "TIC 1"]


def test_a_file_of_names_may_start_with_a_position(cli, star):
    Path("stars.txt").write_text("291.36630, 42.78436\nRR Lyr  # the same\nTIC 1\nTIC 2\n")
    rows = cli("download", "--ids", "stars.txt").rows
    assert [row["id"] for row in rows] == ["KIC 11", "TIC 1", "TIC 2"]


def test_a_neighbour_does_not_stand_in_for_a_star_without_curves(mast):
    mast.catalogue(1, north(0), "AB And")
    mast.catalogue(2, north(1.5))
    mast.tess(2, 1)
    k2_target(mast, 200000002, 1.5)
    [row] = download("AB And")
    assert (row["status"], mast.asked(FILE)) == ("error", [])
    assert "this is TIC 1, of which the archive has no light curve" in row["note"]


@pytest.mark.parametrize(
    ("position", "complaint"), [("291.37 +42.78", "2 stars fit"), (typed(-10), "has no star at")]
)
def test_a_position_that_singles_out_no_star_names_the_candidates(mast, star, position, complaint):
    [row] = download(position)
    assert (row["status"], mast.asked(FILE)) == ("error", [])
    assert complaint in row["note"]
    assert row["note"].index("TIC 1 (") < row["note"].index("TIC 2 (")
    assert "arcsec away, Tmag 8.0, KIC 11)" in row["note"]


def test_the_name_of_a_pair_is_ambiguous(mast):
    mast.simbad["ab and"] = north(0)
    mast.catalogue(1, north(-0.6))
    mast.catalogue(2, north(0.9))
    note = download("AB And")[0]["note"]
    assert note.endswith("you mean: TIC 1 (0.6 arcsec away), TIC 2 (0.9 arcsec away)")


def test_phantoms_of_the_catalogue_are_no_rivals(mast, star):
    mast.catalogue(3, north(0), disposition="DUPLICATE")
    mast.catalogue(4, north(0.1), disposition="ARTIFACT")
    assert outcomes(download("RR Lyr")) == [("KIC 11", "ok"), ("TIC 1", "ok")]


@pytest.mark.parametrize("name", ["Barnard's star", typed(0), typed(16 * 10.4)])
def test_a_fast_star_is_followed_along_its_path(mast, name):
    mast.catalogue(1, north(0), "Barnard's star", pmRA=0, pmDEC=10_400)
    mast.tess(1, 1)
    k2_target(mast, 200000001, 17 * 10.4)
    # A background star that lies by the path.
    mast.catalogue(2, (RA + 0.0005, north(80)[1]))
    mast.places["ktwo200000002"] = RA + 0.0005, north(80)[1]
    mast.k2(200000002, 12, 12)
    assert outcomes(download(name)) == [("EPIC 200000001", "ok"), ("TIC 1", "ok")]


def test_a_kepler_target_is_found_by_position_unless_the_tic_gives_it_to_another(mast):
    mast.catalogue(1, north(0), "AB And")
    mast.catalogue(2, north(1), KIC=12)
    for number in (11, 12):
        mast.places[f"kplr{number:09}"] = north(0.1)
        mast.kepler(number, [1])
    assert outcomes(download("AB And")) == [("KIC 11", "ok")]


def test_a_target_that_may_be_the_neighbour_is_named_and_not_fetched(mast):
    mast.catalogue(1, north(0), "AB And")
    mast.catalogue(2, north(1.5))
    k2_target(mast, 200000001, 0.7)
    assert outcomes(download("AB And")) == [("EPIC 200000001", "error")]
    mast.tess(1, 1)
    table = download("AB And", refresh_days=0)
    assert outcomes(table) == [("EPIC 200000001", "skipped"), ("TIC 1", "ok")]
    assert "TIC 1 (0.7 arcsec away), TIC 2 (0.8 arcsec away)" in table[0]["note"]


@pytest.mark.parametrize(
    ("filters", "statuses"),
    [
        ({"mission": "TESS"}, ["skipped", "ok"]),
        ({"cadence": "long"}, ["ok", "skipped"]),
        ({"cadence": "fast"}, ["error", "error"]),
    ],
)
def test_filters_are_an_error_only_if_no_mission_passes(star, filters, statuses):
    assert list(download("RR Lyr", **filters)["status"]) == statuses


def test_a_failure_in_one_mission_is_not_hidden_by_another(mast, star):
    Path(download("RR Lyr")[0]["source"]).with_name(".products.json").unlink()
    mast.down = True
    assert outcomes(download("RR Lyr")) == [("KIC 11", "error"), ("TIC 1", "ok")]


def test_an_unknown_name_costs_only_its_row(star):
    table = download(["RR Lyx", "RR Lyr"])
    assert list(table["status"]) == ["error", "ok", "ok"]
    assert table[0]["note"] == "SIMBAD knows no star of this name"


@pytest.mark.parametrize("service", [RESOLVER, TIC, NEARBY])
def test_each_step_of_a_look_up_is_tried_again(mast, star, pauses, service):
    mast.faults[service] += [status(503), web_page]
    assert (set(download("RR Lyr")["status"]), len(pauses)) == ({"ok"}, 2)


def test_a_name_is_looked_up_once_and_then_works_offline(mast, star):
    assert "has not been looked up" in download("RR Lyr", offline=True)[0]["note"]
    assert mast.requests == []
    download("RR Lyr", refresh_days=0)
    assert len(mast.asked(SEARCH)) == 2
    mast.requests.clear()
    for offline in (False, True):
        assert list(download("RR  Lyr", offline=offline)["note"]) == ["cached"] * 2
    assert mast.requests == []


def test_an_old_look_up_serves_when_the_archive_is_down(cli, mast, star):
    download("RR Lyr", folder="curves")
    [saved] = Path("curves/.names").iterdir()
    os.utime(saved, (0, 0))
    mast.down = True
    outcome = cli("download", "RR Lyr", "-o", "curves")
    assert (outcome.status, len(outcome.rows)) == (0, 2)
    assert "going by the list of its names" in outcome.err
