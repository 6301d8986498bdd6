"""Fills the templates in `assets`, which escape every text that they are given."""

from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from lcplug_core import LcplugError, replacing

ASSETS = Path(__file__).with_name("assets")


def write_page(template: str, path: str | PathLike[str], **content: Any) -> None:
    loader = FileSystemLoader(ASSETS)
    templates = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    parts = templates.get_template(template).generate(content, asset=_asset, bokeh=_bokeh)
    with (
        replacing(Path(path)) as draft,
        draft.open("w", encoding="utf-8", errors="backslashreplace") as stream,
    ):
        stream.writelines(parts)


def _asset(name: str) -> str:
    return (ASSETS / name).read_text("utf-8")


def _bokeh(bundle: str) -> str:
    """One of the scripts that Bokeh ships. Importing it would take longer than a small report."""
    if (found := find_spec("bokeh")) is None or found.origin is None:
        raise LcplugError("a report needs the package bokeh, which is not installed")
    return (Path(found.origin).parent / "server/static/js" / f"{bundle}.min.js").read_text("utf-8")
