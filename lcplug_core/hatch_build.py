"""Builds the core, or the root distribution, from what each package declares about itself."""

import json
import sys
import tomllib
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.metadata.plugin.interface import MetadataHookInterface

CORE = Path(__file__).resolve().parent
PLUGINS = sorted(path.parent for path in CORE.parent.glob("plugins/*/pyproject.toml"))
SOURCES = [folder / "src" for folder in (CORE, *PLUGINS)]


def declared(folder: Path) -> Any:
    return tomllib.loads((folder / "pyproject.toml").read_text("utf-8"))["project"]


class RootMetadata(MetadataHookInterface):
    """The root has every package's entry points and dependencies; a heavy plugin's are an extra."""

    def update(self, metadata: dict[str, Any]) -> None:
        needs = {folder.name: declared(folder)["dependencies"] for folder in (CORE, *PLUGINS)}
        extras = {name: needs.pop(name) for name in self.config["optional-plugins"]}
        metadata["dependencies"] = sorted({need for some in needs.values() for need in some})
        metadata["optional-dependencies"] = extras | self.config["extras"]
        metadata["optional-dependencies"]["test"] += extras["dask"] + extras["mcp"]
        metadata["entry-points"] = {"lcplug": entry_points()}


def entry_points() -> dict[str, str]:
    return {n: m for p in PLUGINS for n, m in declared(p)["entry-points"]["lcplug"].items()}


def offers() -> dict[str, dict[str, list[str]]]:
    """The index of `discovery.providers`, from the plugins' own hooks."""
    sys.path[:0] = map(str, SOURCES)
    from lcplug_core.discovery import describe_plugin

    index: dict[str, dict[str, list[str]]] = {}
    for plugin, module in entry_points().items():
        for kind, found in describe_plugin(plugin, import_module(module)).offers.items():
            for offer in found:
                modules = () if kind == "models" else offer.requires
                services = [m.removeprefix("lcplug_") for m in modules if m.startswith("lcplug_")]
                index.setdefault(kind, {})[offer.name] = [plugin, *services]
    return index


class Build(BuildHookInterface):
    """Adds the built-in registry and the index; for the root, also every package."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = TemporaryDirectory()
        index, files = CORE / "offers.json", build_data["force_include"]
        # The core's source archive has no plugins beside it, and brings both files along.
        if PLUGINS:
            (index := Path(self._scratch.name, index.name)).write_text(json.dumps(offers()))
            inside = "src/" if self.target_name == "sdist" else ""
            if version != "editable":
                files[str(CORE.parent / "registry.yaml")] = f"{inside}lcplug_core/registry.yaml"
        if self.target_name == "sdist":
            files[str(index)] = index.name
            return
        build_data["extra_metadata"][str(index)] = index.name
        if Path(self.root).resolve() == CORE:
            return
        if version == "editable":
            (paths := Path(self._scratch.name, "paths")).write_text("\n".join(map(str, SOURCES)))
            files[str(paths)] = "_lcplug_editable.pth"
        else:
            files |= {
                str(p.parent): p.parent.name for s in SOURCES for p in s.glob("*/__init__.py")
            }

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()
