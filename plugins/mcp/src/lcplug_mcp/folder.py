"""Keeps an assistant's reading and writing under one folder."""

import os
import re
from collections.abc import Collection
from dataclasses import dataclass
from itertools import chain
from os import PathLike
from pathlib import Path

import yaml

from lcplug_core import Registry, UsageError, offered

STAR_NAME = re.compile(r"(KIC|EPIC|TIC)[ _]?\d+", re.IGNORECASE)
MOST_REGISTRY_BYTES = 100_000
CACHE = ".lcplug"


@dataclass(frozen=True)
class Folder:
    """Each method takes a path as the assistant gave it, and gives the real one or refuses."""

    root: Path
    allow_downloads: bool

    @classmethod
    def at(cls, path: str | PathLike[str], allow_downloads: bool) -> Folder:
        if not (root := Path(path).expanduser().resolve()).is_dir():
            raise UsageError(f"{path} is not a folder")
        return cls(root, allow_downloads)

    def inside(self, path: str | Path) -> Path:
        if not (real := (self.root / path).resolve()).is_relative_to(self.root):
            raise UsageError(f"{self.named(path)} is outside the folder that lcplug was given")
        return real

    def named(self, path: str | Path) -> str:
        """A path, or a message that holds some, as the assistant knows them."""
        return str(path).replace(f"{self.root}{os.sep}", "")

    def file(self, path: str) -> Path:
        if not (real := self.inside(path)).is_file():
            raise UsageError(f"there is no file {path}")
        return real

    def curves(self, path: str) -> str:
        """A file, or a folder in which no link leads out, or a star that may be downloaded."""
        if STAR_NAME.fullmatch(path) and not os.path.lexists(self.root / path):
            if not self.allow_downloads:
                raise UsageError(f"{path} is no file, and lcplug was not allowed to download")
            return path
        if not (real := self.inside(path)).is_dir():
            return str(self.file(path))
        waiting, seen = [real], {real}
        while waiting:
            for entry in os.scandir(waiting.pop()):
                own = self.inside(entry.path) if entry.is_symlink() else Path(entry.path)
                if entry.is_dir() and own not in seen and not entry.name.startswith("."):
                    seen.add(own)
                    waiting.append(own)
        return str(real)

    def model(self, name: str) -> str:
        return name if name in offered("models") else str(self.file(name))

    def new(self, path: str, suffixes: Collection[str] | None = None) -> Path:
        """A place to write. Nothing is replaced, and no hidden settings can be planted."""
        real = self.inside(path)
        if suffixes is not None and real.suffix.lower() not in suffixes:
            raise UsageError(f"cannot write {path}: the extension must be {', '.join(suffixes)}")
        if any(part.startswith(".") for part in real.relative_to(self.root).parts):
            raise UsageError(f"cannot write {path}: it is hidden")
        if os.path.lexists(real):
            raise UsageError(f"{path} exists, and nothing is overwritten: choose a new name")
        real.parent.mkdir(parents=True, exist_ok=True)
        return real

    def registry(self, path: str) -> Path:
        """A registry of pipelines alone. Its other parts, and some parameters, name places."""
        if (file := self.file(path)).stat().st_size > MOST_REGISTRY_BYTES:
            raise UsageError(f"{path} is over the limit of {MOST_REGISTRY_BYTES:,} bytes")
        try:
            content = yaml.safe_load(file.read_bytes())
        except yaml.YAMLError as error:
            raise UsageError(f"{path} is not plain YAML: {error}") from error
        if not isinstance(content, dict) or list(content) != ["pipelines"]:
            raise UsageError(f"{path} must have the one section 'pipelines'")
        registry = Registry(file)
        for name in content["pipelines"] or ():
            for step in chain(*registry.pipeline(str(name)).steps.values()):
                for key in set(step.traits.local) - {"device"}:
                    if getattr(step.component, key) is not None:
                        raise UsageError(f"{path}: {key} of {step.name} cannot be set here")
        return file

    def environment(self) -> dict[str, str]:
        """For a command, so that its caches stay inside, and it fetches only what is allowed."""
        if not self.allow_downloads:
            closed = {"LCPLUG_CACHE": "off", "LCPLUG_MAST_ADDRESS": "off", "HF_HUB_OFFLINE": "1"}
            return os.environ | closed
        caches = ("LCPLUG_CACHE", "HF_HOME", "TORCH_HOME")
        return os.environ | {name: str(self.inside(f"{CACHE}/{name.lower()}")) for name in caches}
