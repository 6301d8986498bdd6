"""What the archive may do, and what becomes of it."""

from pathlib import Path

import astroquery.mast
import pytest

from lcplug_mast import archive
from lcplug_mast.downloads import download
from plugins.mast.stand_in import (
    COLUMNS,
    FILE,
    LISTING,
    RESOLVER,
    SEARCH,
    hang_up,
    light_curve,
    reply,
    shortened,
    status,
    web_page,
)

TRIES = 5
BAD_FILES = [
    (hang_up, "cut off"),
    (shortened(10_000), "cut off"),
    (shortened(4 * 2880), "cut off"),
    (shortened(2880), "cut off"),
    (shortened(0), "in place of a FITS file"),
    (web_page, "a web page in place of a FITS file"),
    (status(500), "500"),
    (status(429), "429"),
]


def test_every_page_of_a_search_is_read(mast):
    for sector in range(1, 8):
        mast.tess(42, sector)
    mast.page_rows = 3
    assert list(download("TIC 42")["window"]) == [1, 2, 3, 4, 5, 6, 7]
    assert [request["page"] for request in mast.asked(SEARCH)] == [1, 2, 3]


def test_a_search_still_executing_is_sent_again_unchanged(mast):
    mast.tess(42, 1)
    mast.faults[SEARCH] += [reply(status="EXECUTING", data=[])] * 3
    assert list(download("TIC 42")["status"]) == ["ok"]
    assert mast.asked(SEARCH) == [mast.asked(SEARCH)[0]] * 4


def test_a_search_that_never_ends_is_given_up(mast, monkeypatch):
    monkeypatch.setattr(archive, "LONGEST_SEARCH_SECONDS", 0.5)
    mast.faults[SEARCH] += [reply(status="EXECUTING")] * 100_000
    assert "still working on the search after 0.5 s" in download("TIC 42")[0]["note"]


@pytest.mark.parametrize("service", [RESOLVER, SEARCH, FILE])
def test_a_silent_server_is_given_up(mast, service):
    mast.catalogue(42, (10, 20), "AB And")
    mast.tess(42, 1)
    # The connection stays open, and nothing is sent.
    mast.faults[service].append(lambda handler, body: None)
    [row] = download("AB And", timeout_seconds=1, retries=0)
    assert f"no answer from {mast.address}" in row["note"]


def test_astroquery_is_left_as_the_user_had_it(mast, recwarn):
    usual = astroquery.mast.utils._simple_request
    download(["AB And", *(f"TIC {number}" for number in range(1, 20))])
    assert astroquery.cache_conf.cache_active
    assert astroquery.mast.utils._simple_request is usual
    assert [warning for warning in recwarn if "no results" in str(warning.message)] == []


@pytest.mark.parametrize(
    ("faults", "note"),
    [
        ([reply(status="ERROR", msg="the database is resting")], "the database is resting"),
        (
            [reply(status="COMPLETE", data=[], fields=[])],
            "no light curve under this name",
        ),
        ([reply(status="COMPLETE", data=[{"obsid": 1}])], "not as documented"),
        ([reply()], "not as documented"),
        ([status(403)], "403"),
        ([status(500)] * TRIES, "500 Internal Server Error (5 tries)"),
        ([web_page] * TRIES, "not JSON"),
    ],
)
def test_a_failed_search_costs_only_its_star(mast, faults, note):
    for number in (41, 42, 43):
        mast.tess(number, 1)
    mast.faults["42"] += faults
    table = download(["TIC 41", "TIC 42", "TIC 43"])
    assert list(table["status"]) == ["ok", "error", "ok"]
    assert note in table[1]["note"]
    assert len(mast.asked(SEARCH)) == 2 + len(faults)
    assert download("TIC 42")[0]["status"] == "ok"


@pytest.mark.parametrize("service", [COLUMNS, SEARCH, LISTING, FILE])
def test_pauses_double(mast, pauses, service):
    mast.tess(42, 1)
    mast.faults[service] += [status(500), status(503), hang_up, status(429)]
    assert download("TIC 42")[0]["status"] == "ok"
    assert list(map(int, pauses)) == [1, 2, 4, 8]


@pytest.mark.parametrize(("header", "pause"), [("37", 37), ("soon", 1)])
def test_retry_after_is_kept(mast, pauses, header, pause):
    mast.tess(42, 1)
    mast.faults[FILE].append(status(429, header))
    assert download("TIC 42")[0]["status"] == "ok"
    assert list(map(int, pauses)) == [pause]


def test_a_wait_of_an_hour_is_reported_and_not_cut_short(mast, pauses):
    mast.faults[SEARCH].append(status(429, "3600"))
    assert "asks to wait 3600 s" in download("TIC 42")[0]["note"]
    assert (pauses, len(mast.asked(SEARCH))) == ([], 1)


@pytest.mark.parametrize(("fault", "note"), BAD_FILES)
def test_a_bad_file_is_fetched_again_and_never_kept(mast, kept, fault, note):
    mast.tess(42, 1)
    mast.faults[FILE] += [fault] * (TRIES + 1)
    [row] = download("TIC 42")
    assert (row["status"], row["source"], kept()) == ("error", "", [])
    assert note in row["note"]
    [row] = download("TIC 42")
    assert Path(row["source"]).read_bytes() == light_curve("TIC 42", 1)
    assert len(mast.asked(FILE)) == TRIES + 2


@pytest.mark.parametrize(
    ("content", "note"),
    [
        (light_curve("TIC 420"), "names 'TIC 420', not 'TIC 42'"),
        (light_curve("KIC 42"), "names 'KIC 42', not 'TIC 42'"),
        (light_curve("TIC 0"), "names no star"),
        (light_curve("TIC 42")[:2880], "no data"),
    ],
    ids=["near miss", "other catalogue", "no id", "no table"],
)
def test_a_whole_but_wrong_file_is_refused_at_once(mast, kept, content, note):
    mast.tess(42, 1, content=content)
    mast.tess(42, 2)
    table = download("TIC 42")
    assert list(table["status"]) == ["error", "ok"]
    assert note in table[0]["note"]
    assert (len(kept()), len(mast.asked(FILE))) == (1, 2)


def test_only_the_exact_target_of_the_right_mission_counts(mast):
    mast.tess(420, 1)
    mast.tess(142, 1)
    mast.offer(mast.observe("42", "HST", "SPOC", 120, 1), "other_lc.fits", light_curve("TIC 42"))
    assert "no light curve under this name" in download("TIC 42")[0]["note"]
    assert mast.asked(LISTING) == []


@pytest.mark.parametrize("start", ["../../", "..\\..\\", "{folder}/"])
def test_a_name_from_the_archive_stays_in_the_folder(mast, tmp_path, start):
    file = start.format(folder=tmp_path) + "away_lc.fits"
    mast.offer(mast.observe("42", "TESS", "SPOC", 120, 1), file, light_curve("TIC 42"))
    download("TIC 42", folder="a/b")
    assert list(tmp_path.rglob("*.fits")) == [tmp_path / "a/b/TIC_42/away_lc.fits"]


def test_without_an_answer_only_the_first_star_waits(mast, pauses):
    mast.tess(4, 1)
    mast.down = True
    table = download(["TIC 1", "TIC 2", "TIC 3"], connections=1)
    assert all(f"no answer from {mast.address}" in note for note in table["note"])
    assert (len(pauses), len(mast.requests)) == (TRIES - 1, TRIES + 2)
    mast.down = False
    assert download("TIC 4")[0]["status"] == "ok"
