"""Which of a star's files are fetched."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lcplug_core import UsageError
from lcplug_mast.downloads import download
from lcplug_mast.loader import Mast
from lcplug_mast.products import Product, choose
from lcplug_mast.stars import MISSIONS
from plugins.mast.stand_in import FILE


@pytest.fixture(autouse=True)
def stars(mast):
    mast.kepler(1026032, [0, 1, 10])
    mast.kepler(1026032, [1, 2], short=True)
    for code in (111, 112):
        mast.k2(211623711, 11, code)
    mast.k2(211623711, 102, 102, "K2SFF")
    mast.k2(211623711, 10, 102, "EVEREST")
    mast.tess(42, 27, seconds=20)
    mast.tess(42, 27)
    mast.tess(42, 27, "QLP", 600)
    mast.tess(42, 28, "TESS-SPOC", 475)
    mast.tess(42, 28, "QLP", 600)
    mast.tess(42, 3, "QLP", 1800, version=2)
    mast.tess(42, 3, "QLP", 1800)
    mast.tess(42, 4, "TASOC", 1800)


@pytest.mark.parametrize(
    ("name", "filters", "expected"),
    [
        ("TIC 42", {}, "3 QLP 1800, 27 SPOC 120, 28 TESS-SPOC 475"),
        ("TIC 42", {"sector": 27}, "27 SPOC 120"),
        ("TIC 42", {"sector": range(20, 30), "product": "qlp"}, "27 QLP 600, 28 QLP 600"),
        ("TIC 42", {"product": ["TASOC", "SPOC"]}, "4 TASOC 1800, 27 SPOC 120"),
        ("TIC 42", {"cadence": "fast"}, "27 SPOC 20"),
        ("TIC 42", {"cadence": 120}, "27 SPOC 120"),
        ("TIC 42", {"cadence": 600}, "27 QLP 600, 28 TESS-SPOC 475"),
        ("TIC 42", {"cadence": "Long"}, "3 QLP 1800, 27 QLP 600, 28 TESS-SPOC 475"),
        ("KIC 1026032", {"cadence": "long"}, "0 Kepler 1800, 1 Kepler 1800, 10 Kepler 1800"),
        ("KIC 1026032", {"quarter": 0}, "0 Kepler 1800"),
        ("KIC 1026032", {"quarter": 1}, "1 Kepler 1800"),
        ("KIC 1026032", {"quarter": 1, "cadence": "short"}, ", ".join(["1 Kepler 60"] * 3)),
        ("KIC 1026032", {"quarter": 2}, ", ".join(["2 Kepler 60"] * 3)),
        (1026032, {"quarter": 10, "mission": "Kepler"}, "10 Kepler 1800"),
        ("EPIC 211623711", {}, "10 EVEREST 1800, 11 K2 1800, 11 K2 1800"),
        ("EPIC 211623711", {"campaign": 10, "product": "K2SFF"}, "10 K2SFF 1800"),
    ],
)
def test_filters_and_defaults(mast, name, filters, expected):
    table = download(name, **filters)
    chosen = [f"{row['window']:g} {row['product']} {row['cadence_seconds']:g}" for row in table]
    assert (", ".join(chosen), set(table["status"])) == (expected, {"ok"})
    assert len(mast.asked(FILE)) == len(table)


def test_the_latest_version_is_taken():
    assert "-v02-" in Path(download("TIC 42", sector=3)[0]["source"]).name


def test_filters_that_match_nothing_say_what_there_is():
    [row] = download("TIC 42", sector=4)
    assert row["status"] == "error"
    assert "QLP at 600 s (sector 27, 28)" in row["note"]
    assert "TASOC at 1800 s (sector 4)" in row["note"]


@pytest.mark.parametrize("filters", [{"mission": "tess"}, {"sector": 27}])
def test_a_star_of_another_mission_is_skipped_unasked(mast, filters):
    [row] = download("KIC 1026032", **filters)
    assert (row["status"], mast.requests) == ("skipped", [])
    assert "only for TESS" in row["note"]


def test_each_mission_goes_by_its_own_windows():
    table = download(["KIC 1026032", "TIC 42", "EPIC 211623711"], quarter=10, sector=3)
    assert list(table["status"]) == ["ok", "ok", "skipped"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"mission": "keplr"}, "did you mean 'kepler'"),
        ({"cadence": "2min"}, "fast, short, long or seconds"),
        ({"retries": -1}, "must not be negative"),
        ({"connections": 0}, "must be positive"),
        ({"address": "127.0.0.1"}, "must start with https://"),
    ],
)
def test_wrong_settings_are_refused_before_any_request(mast, settings, message):
    with pytest.raises(UsageError, match=message):
        download("TIC 42", **settings)
    assert not mast.requests


KINDS = st.tuples(st.sampled_from(["SPOC", "QLP"]), st.integers(1, 5), st.sampled_from([20, 600]))


@given(st.lists(KINDS, unique=True), st.randoms(use_true_random=False))
def test_one_file_for_each_sector_in_whatever_order_they_are_listed(kinds, random):
    products = [Product(f"{n}_lc.fits", "", *kind, 0) for n, kind in enumerate(kinds)]
    chosen = choose(products, MISSIONS["tess"], Mast())
    assert [product.window for product in chosen] == sorted({sector for _, sector, _ in kinds})
    random.shuffle(products)
    assert choose(products, MISSIONS["tess"], Mast()) == chosen
