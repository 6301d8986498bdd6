"""The missions, and the names that their stars go by."""

import re
from dataclasses import dataclass

from lcplug_core import LcplugError


@dataclass(frozen=True)
class Mission:
    """`window` is its word for a stretch of observing, and `products` are in order of preference.

    `part` finds, in a file's name, what tells apart the files of a window that was split.
    """

    name: str
    catalogue: str
    target_format: str
    window: str
    products: tuple[str, ...]
    part: str


_TESS_PRODUCTS = ("SPOC", "TESS-SPOC", "QLP", "TGLC", "GSFC-ELEANOR-LITE", "CDIPS")
_K2_PRODUCTS = ("K2", "EVEREST", "K2SFF", "K2SC", "K2VARCAT")
MISSIONS = {
    "kepler": Mission("Kepler", "KIC", "kplr{:09}", "quarter", ("Kepler",), r"-\d{13}_"),
    "k2": Mission("K2", "EPIC", "ktwo{:09}", "campaign", _K2_PRODUCTS, r"-c\d+_"),
    "tess": Mission("TESS", "TIC", "{}", "sector", _TESS_PRODUCTS, ""),
}
CATALOGUES = {mission.catalogue: mission for mission in MISSIONS.values()}
PREFIXES = CATALOGUES | {"KPLR": MISSIONS["kepler"], "KTWO": MISSIONS["k2"]}
_NUMBER = r"0*([1-9]\d{0,11})"


@dataclass(frozen=True)
class Star:
    mission: Mission
    number: int

    @classmethod
    def named(cls, name: str, mission: str = "") -> Star:
        """The star of a name in any usual spelling. A bare number needs its `mission`."""
        pattern = rf"(?ai)(?:({'|'.join(PREFIXES)})[\s_-]*)?{_NUMBER}"
        if (found := re.fullmatch(pattern, " ".join(name.split()))) is None:
            raise LcplugError("not a star's name: give KIC, EPIC or TIC and a number")
        if not (found[1] or mission):
            raise LcplugError("a bare number needs KIC, EPIC or TIC before it, or a mission")
        return cls(PREFIXES[found[1].upper()] if found[1] else MISSIONS[mission], int(found[2]))

    def __str__(self) -> str:
        return f"{self.mission.catalogue} {self.number}"

    @property
    def target(self) -> str:
        """The archive's name for it."""
        return self.mission.target_format.format(self.number)


@dataclass(frozen=True)
class Alias:
    """A mission's name for a star that was looked up. `doubt` says why it may be a neighbour's."""

    id: str
    doubt: str = ""

    def __post_init__(self) -> None:
        if not is_plainly_a_star(self.id):
            raise ValueError(f"{self.id!r} is not a mission's name for a star")


def is_plainly_a_star(text: str) -> bool:
    """For where a path may stand too: `KIC_123` and `kplr123` are more likely files."""
    return re.fullmatch(rf"(?ai)({'|'.join(CATALOGUES)}) ?{_NUMBER}", text) is not None
