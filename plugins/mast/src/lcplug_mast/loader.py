"""The loader that lets a star's name stand for its files.

Every command that reads files imports this module, so what fetches is imported only for a name.
"""

from dataclasses import dataclass
from pathlib import Path

from lcplug_core import ReadOptions, Unread
from lcplug_mast.settings import Settings
from lcplug_mast.stars import is_plainly_a_star


@dataclass(frozen=True)
class Mast(Settings):
    def recognises(self, source: object) -> bool:
        return False

    def read(self, source: object, options: ReadOptions) -> tuple[()]:
        """The files that it fetches are left to the other loaders."""
        return ()

    def locates(self, name: str) -> bool:
        return is_plainly_a_star(name)

    def locate(self, name: str) -> list[Path | Unread]:
        from lcplug_mast.downloader import Downloader

        return [
            Path(row["source"]) if row["status"] == "ok" else Unread(row["id"], row["note"])
            for row in Downloader(self).rows([name])
        ]
