"""What to fetch, from where and into which folder."""

import re
from dataclasses import dataclass

from lcplug_core import require_positive, unknown_name
from lcplug_mast.stars import MISSIONS

MAST = "https://mast.stsci.edu"
CADENCES_SECONDS = {"fast": (0, 45), "short": (45, 150), "long": (150, float("inf"))}


@dataclass(frozen=True)
class Settings:
    """`download` describes each. A filter left empty takes the default."""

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
