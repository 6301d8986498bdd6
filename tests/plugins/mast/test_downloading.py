"""The command, names in place of paths, and the folder of files."""

import csv
import os
import subprocess
import sys
from pathlib import Path

import pytest

import lcplug
from lcplug_mast.archive import Archive
from lcplug_mast.downloads import download
from made import DATA, needs_data
from plugins.mast.stand_in import FILE, RESOLVER, SEARCH, TIC, light_curve


@pytest.fixture(autouse=True)
def stars(mast):
    mast.kepler(1026032, [1, 2, 3])
    mast.tess(150428135, 1)


def grow_old(row):
    os.utime(Path(row["source"]).with_name(".products.json"), (0, 0))


def test_the_command_fills_a_folder_that_other_commands_read(cli):
    outcome = cli("download", "KIC 1026032", "TIC 150428135", "-o", "curves")
    assert outcome.status == 0
    assert "2 stars: 4 downloaded, in curves" in outcome.err
    read = [(curve.id, curve.source) for curve in lcplug.read("curves")]
    assert read == [(row["id"], row["source"]) for row in outcome.rows]


def test_spellings_of_one_star_are_one_download(cli, mast):
    names = ["KIC", "1026032", "kic_001026032", "kplr001026032", "KIC1026032"]
    outcome = cli("download", *names, "--quarter", "1-2,9")
    assert [row["window"] for row in outcome.rows] == ["1", "2"]
    assert mast.asked(SEARCH)[0]["params"]["filters"][0]["values"] == ["kplr001026032"]
    assert (len(mast.asked(SEARCH)), len(mast.asked(FILE))) == (1, 2)


@pytest.mark.parametrize(
    "name",
    ["1026032", "KIC 1026032.0", "KIC 0", "TIC *", "", "stars.txt", "a/b", "10 20", "25:00 +10:00"],
)
def test_what_is_no_name_gets_an_error_row_and_no_request(cli, mast, name):
    outcome = cli("download", name, "TIC 150428135")
    assert (outcome.status, [row["status"] for row in outcome.rows]) == (1, ["error", "ok"])
    assert (len(mast.asked(SEARCH)), mast.asked(RESOLVER), mast.asked(TIC)) == (1, [], [])


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff# the id of each star\r\nKIC 1026032  # a binary\r\n\r\n150428135\r\n",
        'id\n"KIC 1026032"\nTIC 150428135\n',
        "label,ID\neb,KIC_1026032\nflat,150428135\nnone,\n",
    ],
)
def test_a_file_of_ids(cli, text):
    Path("ids.csv").write_bytes(text.encode())
    rows = cli("download", "--ids", "ids.csv", "--mission", "TESS").rows
    found = [(row["id"], row["status"]) for row in rows]
    assert found == [("KIC 1026032", "skipped"), ("TIC 150428135", "ok")]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "name a star"),
        (["--ids", "absent.txt"], "absent.txt"),
        (["--ids", "table"], "an 'id' column"),
        (["TIC 1", "--sector", "9-2"], "numbers and ranges"),
        (["TIC 1", "-o", "table"], "not a folder"),
        (["TIC 1", "-o", "files.csv"], "-o takes a folder"),
        (["TIC 1", "--set", "loaders.mast.retrys=1"], "did you mean 'retries'"),
    ],
)
def test_wrong_calls(cli, mast, words, message):
    Path("table").write_text("star,label\nTIC 1,eb\n")
    outcome = cli("download", *words)
    assert (outcome.status, mast.requests) == (2, [])
    assert message in outcome.err


def test_options_lie_over_the_registry(cli):
    Path("mine.yaml").write_text("loaders:\n  mast: {folder: mine, quarter: [1, 2]}\n")
    [row] = cli("download", "KIC 1026032", "--registry", "mine.yaml", "--quarter", 3).rows
    assert (row["window"], Path(row["source"]).parent) == ("3", Path("mine/KIC_1026032"))


def test_classify_takes_names_among_files(cli):
    Path("own.fits").write_bytes(light_curve("TIC 7"))
    words = ["KIC 1026032", "TIC 5", "own.fits"]
    words += ["--set", "loaders.mast.quarter=[1, 2]", "--set", "loaders.mast.sector=1"]
    outcome = cli("classify", *words, "--stitch", "--jobs", 1)
    assert [(row["id"], row["status"], row["label"]) for row in outcome.rows] == [
        ("KIC 1026032", "ok", "eb_detached"),
        ("TIC 5", "error", ""),
        ("TIC 7", "ok", "eb_detached"),
    ]
    assert outcome.rows[0]["source"].count("_llc.fits") == 2
    assert "no light curve under this name" in outcome.rows[1]["note"]


@pytest.mark.parametrize(
    "path",
    [
        "KIC 1026032.fits",
        "KIC_1026032",
        "kplr001026032",
        "1026032",
        "a/KIC 1026032",
        "KIC 1026032/",
        "RR Lyr",
        "curves",
        "291.3663 +42.7844",
    ],
)
@pytest.mark.parametrize("command", ["inspect", "classify"])
def test_a_mistyped_path_is_no_request(cli, mast, command, path):
    outcome = cli(command, path)
    assert (outcome.status, mast.requests) == (2, [])
    assert "no such file" in outcome.err


def test_a_file_comes_before_a_star_of_its_name(mast):
    Path("KIC 1026032").write_bytes(light_curve("TIC 7"))
    assert ([curve.id for curve in lcplug.read("KIC 1026032")], mast.requests) == (["TIC 7"], [])


def test_reading_a_file_imports_no_http_library():
    Path("own.fits").write_bytes(light_curve("TIC 7"))
    code = "import sys, lcplug_core; lcplug_core.read('own.fits'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "lcplug_mast.loader" in modules
    assert not {"astroquery", "requests", "urllib3"} & set(modules)


WATCHED = """
import sys
from lcplug_core.cli import main

def watch(event, details):
    if event in ("socket.connect", "socket.getaddrinfo"):
        if (details[1] if event == "socket.connect" else details[:2]) != {address}:
            print("stray", details, file=sys.stderr)
            raise AssertionError(details)

sys.addaudithook(watch)
main(sys.argv[1:])
print(sorted({{"astroquery", "requests"}} & set(sys.modules)), file=sys.stderr)
"""


def test_a_fresh_process_prints_only_the_table_and_loads_astroquery_only_for_the_network(mast):
    mast.catalogue(7, (10, 20), "AB And", KIC=1026032)
    code = WATCHED.format(address=mast.server_address)
    command = [sys.executable, "-c", code, "download", "AB And", "TIC 150428135"]
    for note, loaded in [("downloaded", "['astroquery', 'requests']"), ("cached", "[]")]:
        done = subprocess.run(command, capture_output=True, text=True, check=True)
        assert [row["note"] for row in csv.DictReader(done.stdout.splitlines())] == [note] * 4
        summary, modules = done.stderr.splitlines()
        assert (f"2 stars: 4 {note}" in summary, modules) == (True, loaded)


@pytest.mark.parametrize(
    "words", [("download", "RR Lyr"), ("download", "TIC 150428135"), ("inspect", "TIC 150428135")]
)
def test_the_address_off_makes_no_connection(cli, mast, monkeypatch, words):
    monkeypatch.setenv("LCPLUG_MAST_ADDRESS", "off")
    outcome = cli(*words)
    assert (outcome.status, mast.requests) == (2, [])
    assert "downloading is turned off" in outcome.err


def test_a_second_run_asks_nothing(mast):
    first = download("KIC 1026032")
    mast.requests.clear()
    again = download("KIC 1026032")
    assert list(again["source"]) == list(first["source"])
    assert (set(again["note"]), mast.requests) == ({"cached"}, [])


def test_new_sectors_are_found_on_refresh_or_once_the_list_is_old(cli, mast):
    [row] = download("TIC 150428135")
    mast.tess(150428135, 2)
    rows = cli("download", "TIC 150428135", "--refresh").rows
    assert [row["note"] for row in rows] == ["cached", "downloaded"]
    mast.tess(150428135, 3)
    grow_old(row)
    assert list(download("TIC 150428135")["note"]) == ["cached", "cached", "downloaded"]


def test_cached_files_serve_when_the_archive_is_down(cli, mast):
    grow_old(download("KIC 1026032", quarter=[1, 2])[0])
    mast.down = True
    outcome = cli("download", "KIC 1026032")
    assert [row["status"] for row in outcome.rows] == ["ok", "ok", "error"]
    assert "going by the list of its files that was saved" in outcome.err


def test_offline_uses_what_is_there_and_asks_nothing(cli, mast):
    grow_old(download("KIC 1026032", quarter=2)[0])
    mast.requests.clear()
    held, absent = cli("download", "KIC 1026032", "TIC 150428135", "--offline").rows
    assert (held["window"], held["status"], mast.requests) == ("2", "ok", [])
    assert "offline, and nothing has been downloaded" in absent["note"]


def test_the_layout_of_a_users_folder_stays_readable(mast):
    folder = Path("old/TIC_42")
    folder.mkdir(parents=True)
    (folder / "a_lc.fits").write_bytes(light_curve("TIC 42"))
    (folder / ".products.json").write_text(
        '[{"file": "a_lc.fits", "uri": "mast:a", "provenance": "SPOC", "window": 1,'
        ' "cadence_seconds": 120.0, "size_bytes": 0}]'
    )
    assert (download("TIC 42", folder="old")[0]["note"], mast.requests) == ("cached", [])


def test_a_damaged_folder_is_mended(mast):
    file = Path(download("TIC 150428135")[0]["source"])
    file.write_bytes(file.read_bytes()[:9000])
    file.with_name(".products.json").write_text('[{"file": ')
    assert download("TIC 150428135")[0]["note"] == "downloaded"
    assert file.read_bytes() == light_curve("TIC 150428135")


def test_a_full_disk_leaves_no_part_of_a_file(mast, kept, monkeypatch):
    def write_half(self, uri, path):
        path.write_text("SIMPLE  =")
        tries.append(uri)
        raise OSError("No space left on device")

    tries = []
    monkeypatch.setattr(Archive, "download", write_half)
    assert "No space left" in download("TIC 150428135")[0]["note"]
    assert (kept(), len(tries)) == ([], 1)


def test_the_cache_folder_of_the_environment_is_used(monkeypatch, tmp_path):
    monkeypatch.setenv("LCPLUG_CACHE", str(tmp_path / "big"))
    source = download("TIC 150428135")[0]["source"]
    assert Path(source).parent == tmp_path / "big/mast/TIC_150428135"


def test_nothing_is_fetched_that_could_not_be_checked(cli, mast, monkeypatch):
    alone = [step for step in lcplug.Registry().loaders() if step.name == "mast"]
    monkeypatch.setattr(lcplug.Registry, "loaders", lambda _: alone)
    outcome = cli("download", "TIC 150428135")
    assert (outcome.status, mast.requests) == (2, [])
    assert "pip install ./plugins/formats" in outcome.err


def test_the_plugin_keeps_the_rules():
    assert "failed" not in {finding.status for finding in lcplug.check_plugin("mast")}


@needs_data
@pytest.mark.parametrize(
    ("file", "name", "target", "provenance"),
    [
        ("kepler_long_cadence", "KIC 10002792", "kplr010002792", "Kepler"),
        ("k2_long_cadence", "EPIC 211117077", "ktwo211117077", "K2"),
        ("k2_everest_v1", "EPIC 205905563", "ktwo205905563", "EVEREST"),
        ("k2_k2sff", "EPIC 201367065", "ktwo201367065", "K2SFF"),
        ("k2_k2sc", "EPIC 211099743", "ktwo211099743", "K2SC"),
        ("k2_k2varcat", "EPIC 211121743", "ktwo211121743", "K2VARCAT"),
        ("tess_spoc_2min", "TIC 73228647", "73228647", "SPOC"),
        ("tess_spoc_ffi", "TIC 188589164", "188589164", "TESS-SPOC"),
        ("tess_qlp", "TIC 188589164", "188589164", "QLP"),
        ("tess_tglc", "TIC 389023759", "389023759", "TGLC"),
        ("tess_eleanor_lite", "TIC 261136679", "261136679", "GSFC-ELEANOR-LITE"),
        ("tess_cdips", "TIC 443387847", "443387847", "CDIPS"),
    ],
)
def test_a_real_file_of_each_default_product_passes(mast, file, name, target, provenance):
    content = (DATA / "formats" / f"{file}.fits").read_bytes()
    mast.offer(mast.observe(target, "HLSP", provenance, 1800, 1), "real_lc.fits", content)
    assert download(name)[0]["note"] == "downloaded"
