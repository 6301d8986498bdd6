"""The commands, code and registries in the manual run as they are written."""

import itertools
import json
import math
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import lcplug
from lcplug_core.trust.families import FAMILY_OF
from lcplug_measure.vsx import vsx_type
from made import RELEASES, ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def blocks(page):
    return re.findall(r"```(\w+)\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def upgraded(text):
    """The changelog's upgrade step."""
    return text.replace("drop_spikes.sigmas", "set_aside.wild_sigmas")


# What the manual of each release showed must still run too.
MANUALS = {page.name: blocks(page) for page in PAGES} | {
    f"{release.name}/{name}": [(language, upgraded(text)) for language, text in shown]
    for release in RELEASES
    for name, shown in json.loads((release / "manual.json").read_text()).items()
}


@pytest.mark.parametrize("page", MANUALS)
def test_commands_and_code(page, cli, tmp_path, monkeypatch):
    """A block whose first line is a comment with a file's name is that file."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    shutil.copytree(ROOT / "examples", "examples")
    for language, text in MANUALS[page]:
        if named := re.match(r"# (\w+\.(py|yaml))\n", text):
            Path(named[1]).write_text(text, "utf-8")
        elif language == "yaml":
            Path("unnamed.yaml").write_text(text, "utf-8")
            lcplug.Registry("unnamed.yaml")
        elif language == "python":
            exec(text, {})
        elif language == "sh":
            for line in text.splitlines():
                if line.startswith("lcplug ") and "my_folder" not in line:
                    outcome = cli(*shlex.split(line, comments=True)[1:])
                    assert outcome.status == 0, (line, outcome.err, outcome.out)


def test_the_architecture_follows_a_file_to_its_row(cli, tmp_path):
    page = (ROOT / "docs/architecture.md").read_text("utf-8")
    steps = [f"lcplug_{a}.{b}" for a, b in re.findall(r"\| `(\w+)` \| `([\w.]+)` \|", page)]
    star = ROOT / "examples/simulated_rr_lyrae.csv"
    trace = f"""
import sys
from lcplug_core.cli import main
called = {{}}
def note(frame, event, _):
    called.setdefault(f"{{frame.f_globals.get('__name__')}}.{{frame.f_code.co_qualname}}")
sys.settrace(note)
main(["classify", {str(star)!r}, "--survey", "kepler", "-o", "classes.csv"])
sys.settrace(None)
print(*called)
"""
    # Compiling under the tracer would be slow.
    cli("classify", star)
    called = subprocess.check_output([sys.executable, "-c", trace], cwd=tmp_path, text=True).split()
    assert len(steps) > 10
    assert [name for name in called if name in steps] == steps


def test_the_reference_is_that_of_the_code():
    pytest.importorskip("timm")
    made = runpy.run_path(str(ROOT / "docs/make_reference.py"))["reference"]()
    assert (ROOT / "docs/reference.md").read_text("utf-8") == made


def test_the_nights_give_the_period_that_they_were_made_with(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(next(text for kind, text in MANUALS["own-telescope.md"] if kind == "python"), {})
    [star] = lcplug.measure("nights", jobs=1).stars
    assert star["vsx_type"] == "EW"
    assert star["period_days"] == pytest.approx(0.3712, abs=1e-4)


def types_of(label):
    """Every VSX type that a sure star of this class can get."""
    measured = {
        "period_days": (math.nan, 0.3, 0.6, 20, 200),
        "amplitude_mag": (0.01, 3),
        "secondary_depth_ppm": (1, 10),
    }
    row = {"label": label, "also": "", "probability": 1, "depth_ppm": 10, "r21": 0.1}
    rows = [
        row | dict(zip(measured, c, strict=True)) for c in itertools.product(*measured.values())
    ]
    return {vsx_type(row, apart) for row in rows for apart in (True, False)} - {""}


def test_each_class_has_its_picture_family_and_types():
    pictured = set()
    for section in (ROOT / "docs/classes.md").read_text("utf-8").split("\n## ")[1:]:
        family, *entries = section.split("\n### ")
        for entry in entries:
            label, types = re.search(r"(?s)Class `(\w+)`.*?VSX type:(.*?)\n\n", entry).groups()
            assert FAMILY_OF[label] == family.strip().lower()
            assert set(re.findall(r"`(.+?)`", types)) == types_of(label)
            pictured |= {(m, label) for m in re.findall(rf"classes/(\w+)-{label}\.png", entry)}
    models = ("space", "ground")
    assert pictured == {(m, label) for m in models for label in lcplug.load_model(m).classes}


def test_the_notebook_is_stored_without_outputs():
    cells = json.loads((ROOT / "docs/notebook.ipynb").read_text("utf-8"))["cells"]
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in cells)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        if heading:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert heading in [
                re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings
            ]
