"""Writes a new plugin: a typed package that works as it is, with a test and a registry."""

import keyword
import re
from os import PathLike
from pathlib import Path

from lcplug_core import UsageError, unknown_name
from lcplug_core.discovery import ROLES, installed_plugins, offered
from lcplug_core.hookspecs import API_VERSION
from lcplug_kit.registration import KIND_OF_ROLE, Role

TEMPLATES = Path(__file__).with_name("templates")
PROJECT = """\
[build-system]
requires = ["hatchling>=1.33"]
build-backend = "hatchling.build"

[project]
name = "{folder}"
version = "0.1.0"
description = "{summary}"
readme = "README.md"
requires-python = ">=3.14"
# lcplug is not on any index, so naming it here could install a stranger's package.
dependencies = ["numpy>=2.5"]

[project.entry-points.lcplug]
{name} = "lcplug_{name}"

[tool.hatch.build.targets.wheel]
packages = ["src/lcplug_{name}"]
"""
README = """\
# {folder}

A plugin for lcplug. Its code is in `src/lcplug_{name}/component.py`. Where lcplug is installed:

```sh
pip install -e .
lcplug check-plugin {name}
pytest
lcplug simulate -o stars -n 10 --classes rr_lyrae eb_detached rotational
lcplug {command} --registry registry.yaml --pipeline with_{name}
```
"""
HOOKS = '''\
"""Announces the component. Import nothing heavy here: every lcplug command loads this file."""

from lcplug_core import Component, hookimpl, require_api

require_api({api})


@hookimpl
def lcplug_{kind}() -> list[Component]:
    target = "lcplug_{name}.component:{title}"
    summary = "{summary}"
    # If its numbers must change, raise the revision, and keep the old class in `earlier`.
    return [Component("{name}", target, summary, revision=1)]
'''
TEST = """\
import lcplug


def test_it_keeps_the_rules_of_its_role():
    lcplug.check_plugin("{name}")
"""
LOADER_TEST = """\
import numpy as np

import lcplug


def test_it_reads_an_archive_and_keeps_the_rules_of_its_role(tmp_path):
    np.savez(tmp_path / "star.npz", time=[0, 1, 2], flux=[5, 6, 7])
    assert lcplug.read(tmp_path / "star.npz")[0].value.tolist() == [5, 6, 7]
    lcplug.check_plugin("{name}", samples=[tmp_path / "star.npz"])
"""
REGISTRY = "pipelines:\n  with_{name}:\n    extends: space_forest+{name}\n"
REGISTRIES = {
    "loader": "loaders:\n  {name}: {{survey: tess}}\n" + REGISTRY.replace("+{name}", ""),
    "measurement": REGISTRY.replace("space_forest", "measure"),
    "imager": REGISTRY + "    experts:\n      - pooled_pixels: {{imager: {name}}}\n",
    "expert": REGISTRY + "  moe_with_{name}:\n    extends: moe+{name}\n",
}


def new_plugin(name: str, role: Role, parent: str | PathLike[str] = ".") -> Path:
    """Write a working plugin to start from.

    Parameters
    ----------
    name : str
        The name of the plugin and of its component.
    role : {'loader', 'detrender', 'features', 'imager', 'expert', 'classifier', 'measurement'}
        What the component does.
    parent : path, default '.'
        Where to make the folder `lcplug-NAME`.

    Returns
    -------
    pathlib.Path
        The new folder.
    """
    if role not in KIND_OF_ROLE:
        raise UsageError(unknown_name("role", role, KIND_OF_ROLE))
    folder = Path(parent, f"lcplug-{name}")
    name = name.lower().replace("-", "_")
    title = name.title().replace("_", "")
    if (
        not re.fullmatch(r"[a-z]\w*(?<!_)", name, re.ASCII)
        or keyword.iskeyword(title)
        or name in ("null", "core")
    ):
        raise UsageError(f"'{name}' cannot name a plugin: use letters, digits, _ and -")
    if name in installed_plugins() or any(name in offered(kind) for kind in ROLES):
        raise UsageError(f"'{name}' already names a plugin or a component")
    if folder.exists():
        raise UsageError(f"{folder} is already there")
    code = (TEMPLATES / f"{role}.py").read_text("utf-8")
    # A class called `Batch`, say, would hide the one that the code imports.
    title += role.title() if re.search(rf"\b{title}\b", code) else ""
    words = {"name": name, "title": title, "folder": folder.name, "kind": KIND_OF_ROLE[role]}
    words |= {"api": str(API_VERSION), "summary": code.split('"""')[1].rstrip(".")}
    labelled = "evaluate stars --labels stars/labels.csv"
    words["command"] = "measure stars" if role == "measurement" else labelled
    forms = {
        "pyproject.toml": PROJECT,
        "README.md": README,
        "registry.yaml": REGISTRIES.get(role, REGISTRY),
        f"tests/test_{name}.py": LOADER_TEST if role == "loader" else TEST,
        f"src/lcplug_{name}/__init__.py": HOOKS,
        f"src/lcplug_{name}/py.typed": "",
    }
    files = {file: form.format(**words) for file, form in forms.items()}
    files[f"src/lcplug_{name}/component.py"] = code.replace("template", name).replace(
        "Template", title
    )
    for file, text in files.items():
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).write_text(text, "utf-8")
    return folder
