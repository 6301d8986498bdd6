import csv
import io
import sys
from dataclasses import dataclass
from types import SimpleNamespace

import pytest
from hypothesis import settings

import processes
from lcplug_core import hookimpl
from lcplug_core.cli import main
from lcplug_core.discovery import describe_plugin, installed_plugins
from lcplug_running import pools

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def no_cache_archive_or_leftover_plugins(monkeypatch):
    monkeypatch.setenv("LCPLUG_CACHE", "off")
    monkeypatch.setenv("LCPLUG_MAST_ADDRESS", "off")
    before = dict(installed_plugins())
    yield
    for name in installed_plugins().keys() - before.keys():
        del installed_plugins()[name]


@pytest.fixture(autouse=True)
def short_commands_need_no_worker(request, monkeypatch):
    """Starting one takes a second. Tests of running ask for `moods`, and get the real thing."""
    if "moods" not in request.fixturenames:
        monkeypatch.setattr(pools, "UNGUARDED_CURVES", 1000)


@pytest.fixture
def moods(tmp_path, monkeypatch):
    """A working folder that holds the plugin of `processes`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    processes.set_up(tmp_path)


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def rows(self):
        return list(csv.DictReader(io.StringIO(self.out)))


@pytest.fixture
def cli(capsys, caplog):
    def run(*words):
        caplog.clear()
        try:
            status = main([str(word) for word in words])
        except SystemExit as stop:
            status = stop.code
        out, err = capsys.readouterr()
        return Outcome(status, out, err + caplog.text)

    return run


@pytest.fixture
def install():
    """Adds a plugin, given its descriptions by kind."""

    def add(name, **offers):
        def hook(descriptions):
            return hookimpl(lambda: descriptions)

        module = SimpleNamespace(
            **{f"lcplug_{kind}": hook(found) for kind, found in offers.items()}
        )
        installed_plugins()[name] = describe_plugin(name, module)

    return add
