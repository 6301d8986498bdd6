"""The loader that lets a star's name stand for its files.

Every command that reads files imports this module, so what fetches is imported only for a name.
"""

import re
from dataclasses import dataclass
from pathlib import Path

from lcplug_core import ReadOptions, Unread, require_positive, unknown_name
from lcplug_mast.stars import MISSIONS, is_plainly_a_star

CADENCES_SECONDS = {"fast": (0, 45), "short": (45, 150), "long": (150, float("inf"))}


@dataclass(frozen=True)
class Mast:
    """What to fetch, from where and into which folder. A filter left empty takes the default.

    `product` lists the archive's provenance names, best first. A star's list of files is asked
    for again once it is `refresh_days` old.
    """

    mission: str = ""
    quarter: tuple[int, ...] = ()
    campaign: tuple[int, ...] = ()
    sector: tuple[int, ...] = ()
    product: tuple[str, ...] = ()
    cadence: str = ""
    folder: str = ""
    offline: bool = False
    refresh_days: float = 1.0
    address: str = ""
    connections: int = 4
    retries: int = 4
    timeout_seconds: float = 120.0

    def __post_init__(self) -> None:
        require_positive(self, "connections", "timeout_seconds")
        for name in ("refresh_days", "retries"):
            if getattr(self, name) < 0:
                raise ValueError(f"{name} must not be negative")
        for name in ("mission", "cadence"):
            object.__setattr__(self, name, getattr(self, name).lower())
        if self.mission not in ("", *MISSIONS):
            raise ValueError(unknown_name("mission", self.mission, MISSIONS))
        named = self.cadence in ("", *CADENCES_SECONDS)
        if not (named or re.fullmatch(r"[1-9]\d*(\.\d*)?", self.cadence)):
            raise ValueError(f"cadence takes fast, short, long or seconds, not '{self.cadence}'")

    def recognises(self, source: object) -> bool:
        return False

    def read(self, source: object, options: ReadOptions) -> tuple[()]:
        """The files that it fetches are left to the other loaders."""
        return ()

    def locates(self, name: str) -> bool:
        return is_plainly_a_star(name)

    def locate(self, name: str) -> list[Path | Unread]:
        from lcplug_mast.downloads import Downloader

        return [
            Path(row["source"]) if row["status"] == "ok" else Unread(row["id"], row["note"])
            for row in Downloader(self).rows([name])
        ]
