"""The commands, code and registries in the manual run as they are written."""

import importlib
import re
import shlex
import shutil

import pytest

import lcplug_core as lcplug
from lcplug_core.discovery import describe_plugin, installed_plugins
from made import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", ["README.md", "docs/commands.md", "docs/registry.md"])
def test_commands_and_code(page, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples", "examples")
    lines = "".join(blocks(page, "sh")).splitlines()
    commands = [line for line in lines if line.startswith("lcplug ") and "my_folder" not in line]
    assert {cli(*shlex.split(command)[1:]).status for command in commands} == {0}
    for code in blocks(page, "python"):
        exec(code, {})


def test_the_registry_example(tmp_path):
    (tmp_path / "my.yaml").write_text(blocks("docs/registry.md", "yaml")[0])
    assert lcplug.Registry(tmp_path / "my.yaml").pipeline("flattened").classifier.trees == 500


def test_the_plugin_example(tmp_path, monkeypatch):
    (tmp_path / "lcplug_faint.py").write_text(blocks("docs/plugins.md", "python")[0])
    monkeypatch.syspath_prepend(tmp_path)
    plugin = describe_plugin("faint", importlib.import_module("lcplug_faint"))
    monkeypatch.setitem(installed_plugins(), "faint", plugin)
    registry = lcplug.Registry(settings=["pipelines.space.features=[faint_share]"])
    table = lcplug.features(ROOT / "examples/simulated_rr_lyrae.csv", "space", registry=registry)
    assert 0.3 < table[0]["faint_share"] < 0.5


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
