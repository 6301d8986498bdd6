"""Whatever the page on the papers names exists."""

import re
from dataclasses import fields

import pytest

from lcplug_core import Registry
from lcplug_core.discovery import offered, provided
from made import ROOT

PAGE = (ROOT / "docs/papers.md").read_text("utf-8")
# Each quoted name in a table, with the word before its list, which says what kind of thing it is.
LISTS = re.findall(r"(\w*) ?((?:`[^`]+`(?:, (?=`))?)+)", "\n".join(re.findall(r"(?m)^\|.*", PAGE)))
NAMED = sorted({(kind, name) for kind, names in LISTS for name in re.findall(r"`([^`]+)`", names)})


def test_each_paper_has_its_table():
    assert PAGE.count("| Method | Here |") == 3 and len(NAMED) > 60


@pytest.mark.parametrize(("kind", "name"), NAMED)
def test_it_exists(kind, name, cli):
    if name.startswith("lcplug "):
        _, command, *words = name.split()
        manual = cli(command, "--help")
        assert manual.status == 0
        assert {w for w in words if w.startswith("--")} <= set(re.findall(r"--[\w-]+", manual.out))
    elif kind == "parameter":
        pytest.importorskip("timm")
        classifier, parameter = name.split(".")
        assert parameter in [field.name for field in fields(provided("classifiers", classifier))]
    elif kind.startswith("pipeline"):
        assert name in Registry().pipeline_names
    else:
        assert name in offered(kind.removesuffix("s") + "s")
