import os
import subprocess
import sys

import pytest

import lcplug
from lcplug_formats import text
from made import observe, sawtooth, write_curve


@pytest.mark.parametrize("change", ["cut", "grow"])
def test_a_file_that_changes_while_it_is_read_is_an_error(tmp_path, monkeypatch, change):
    monkeypatch.setattr(text, "BATCH_BYTES", 2000)
    rows = "".join(f"s{n // 20},{n},{n + 1}\n" for n in range(8000))
    (path := tmp_path / "stars.csv").write_text("id,time,flux\n" + rows)
    curves = lcplug.map_curves(path, list, jobs=1)
    next(curves)
    os.truncate(path, path.stat().st_size + (-40_000 if change == "cut" else 10))
    *sound, last = curves
    assert "bytes during the run" in last.reason
    assert {len(curve) for curve in sound} == {20}


def test_so_is_one_that_changes_before_its_turn(tmp_path):
    write_curve(path := tmp_path / "a.csv", observe(sawtooth))
    curves = lcplug.map_curves(tmp_path, list, jobs=1)
    os.truncate(path, 2000)
    assert "bytes during the run" in next(curves).reason


@pytest.fixture
def star(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_curve(tmp_path / "a[1].csv", observe(sawtooth))
    return "a[1].csv"


@pytest.mark.parametrize(
    ("words", "nearest"),
    [
        (["--survey", "keplr"], "kepler"),
        (["--survey", "ZFT"], "ztf"),
        (["--set", "surveys.tses.model=ground"], "tess"),
        (["--set", "surveys.catalna.model=space"], "catalina"),
    ],
)
def test_a_mistyped_survey_names_the_nearest(cli, star, words, nearest):
    outcome = cli("classify", star, *words)
    assert (outcome.status, f"did you mean '{nearest}'?" in outcome.err) == (2, True)


@pytest.mark.parametrize(
    "words",
    [
        ["--survey", "backyard"],
        ["--survey", "tess_ffi"],
        ["--survey", "ZTF"],
        ["--survey", "tess2", "--set", "surveys.tess2.model=space"],
    ],
)
def test_a_survey_of_ones_own_is_no_mistake(cli, star, words):
    assert cli("classify", star, *words).status == 0


def test_wildcards_that_the_shell_left(cli, star, tmp_path):
    (tmp_path / "night").mkdir()
    write_curve(tmp_path / "night" / "b.csv", observe(sawtooth))
    assert [curve.id for curve in lcplug.read("**/*.csv")] == ["a[1]", "b"]
    assert cli("inspect", "night/*.csv").status == 0
    assert "no such file" in cli("inspect", "*.fits").err


def test_output_is_utf8_whatever_the_locale(tmp_path):
    (tmp_path / "a.csv").write_text("name,mjd,mag\n\u03b4 Cep,1,4\n", "utf-8")
    printed = subprocess.check_output(
        [sys.executable, "-m", "lcplug_core", "classify", tmp_path],
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
    )
    assert "\u03b4 Cep".encode() in printed
