import sqlite3
import sys
import time
from contextlib import closing
from dataclasses import replace

import pytest

import lcplug_core as lcplug
from lcplug_running import cache
from made import two_classes

PLUGIN = """
from dataclasses import dataclass
import lcplug_core as lcplug
import {name}_helper

@lcplug.register
@dataclass(frozen=True)
class {name}:
    power: int = 1
    meanings = {{"{name}": "a level"}}

    def extract(self, curve):
        print("{name}")
        return {{"{name}": {name}_helper.FACTOR * {factor} * curve.value[0] ** self.power}}
"""
CURVES, LABELS = two_classes(2)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Gives the features and the extractors that ran, as a new process would."""
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    for name in ("old", "new"):
        (tmp_path / f"{name}.py").write_text(PLUGIN.format(name=name, factor=1))
        (tmp_path / f"{name}_helper.py").write_text("FACTOR = 1")

    def run(features="[old]", curves=CURVES[:1], folder=tmp_path / "cache", restart=True):
        if restart:
            monkeypatch.setattr(cache, "STARTED", time.time())
            for name in ("old", "new"):
                sys.modules.pop(f"{name}_helper", None)
                lcplug.load_plugin(tmp_path / f"{name}.py")
        settings = [f"pipelines.space.features={features}", "pipelines.space.detrenders=[]"]
        table = lcplug.features(
            curves, "space", registry=lcplug.Registry(settings=settings), cache=folder
        )
        return table[0]["old"] / curves[0].value[0], capsys.readouterr().out.split()

    return run


def test_a_new_feature_computes_only_itself(run):
    assert [run(), run(), run("[old, new]")] == [(1, ["old"]), (1, []), (1, ["new"])]


def test_the_key_holds_the_curve_and_the_parameters_but_not_the_path(run):
    run()
    assert run(curves=[replace(CURVES[0], source="moved.csv")])[1] == []
    assert run(curves=[replace(CURVES[0], value=2 * CURVES[0].value)]) == (1, ["old"])
    assert run("[{old: {power: 2}}]")[1] == ["old"]


def test_an_edit_is_seen_in_the_plugin_and_in_what_it_imports(run, tmp_path):
    run()
    (tmp_path / "old.py").write_text(PLUGIN.format(name="old", factor=2))
    assert run() == (2, ["old"])
    (tmp_path / "old_helper.py").write_text("FACTOR = 4")
    assert run() == (8, ["old"])


def test_old_code_in_a_running_process_stores_nothing_for_the_new(run, tmp_path):
    run()
    time.sleep(0.02)
    (tmp_path / "old_helper.py").write_text("FACTOR = 4")
    assert [run(restart=False)[0], run()[0]] == [1, 4]


def test_a_notebooks_function_is_never_cached(tmp_path):
    scale = [1]
    lcplug.register(lambda curve: scale[0], "scaled")
    found = []
    for scale[0] in (1, 2):
        found += [lcplug.features(CURVES[0], "dips+scaled", cache=tmp_path)[0]["scaled"]]
    assert found == [1, 2]


def test_a_cache_that_is_spoilt_or_cannot_be_made_costs_only_time(run, tmp_path):
    (tmp_path / "features.sqlite").write_text("not a database" * 100)
    assert run(folder=tmp_path) == run(folder=tmp_path / "old.py" / "inside") == (1, ["old"])


def test_it_keeps_to_its_size(run, monkeypatch):
    monkeypatch.setattr(cache, "MOST_BYTES", 0)
    run(curves=CURVES)
    assert run(curves=CURVES)[1] == ["old"] * 2


def test_training_uses_it_by_default_and_gets_the_same_model(tmp_path, monkeypatch):
    monkeypatch.delenv("LCPLUG_CACHE")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    for name in ("first", "second"):
        lcplug.save_model(lcplug.train(CURVES, LABELS, "space"), tmp_path / name)
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()
    assert (tmp_path / "lcplug/features.sqlite").exists()


def test_an_edit_is_seen_in_a_folder_that_is_no_package(run, tmp_path):
    (tmp_path / "loose").mkdir()
    (tmp_path / "loose/part.py").write_text("FACTOR = 2")
    (tmp_path / "old_helper.py").write_text("from loose.part import FACTOR")
    assert run()[0] == 2
    (tmp_path / "loose/part.py").write_text("FACTOR = 4")
    del sys.modules["loose"], sys.modules["loose.part"]
    assert run()[0] == 4


def test_a_damaged_entry_is_computed_again(run, tmp_path):
    assert run() == (1, ["old"])
    with closing(sqlite3.connect(tmp_path / "cache" / "features.sqlite")) as store, store:
        [[numbers]] = store.execute("SELECT numbers FROM features")
        store.execute("UPDATE features SET numbers = ?", [numbers[:6] + b"x" + numbers[7:]])
    assert run() == (1, ["old"])
    assert run() == (1, [])
