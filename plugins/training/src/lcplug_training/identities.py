"""Knows one star under its several names, and a curve in its copies."""

import hashlib
import re
from base64 import b64decode, b64encode
from collections.abc import Iterable, Sequence

import numpy as np

from lcplug_core import LightCurve, Prepared
from lcplug_tables import star_key

CATALOGUED = re.compile(r"(?i)(?<![a-z])(tic|kic|kplr|epic|ktwo)[\s_-]*(?:id[\s_-]*)?0*(\d+)")
CATALOGUE_OF = {"kplr": "kic", "ktwo": "epic"}
# As in `star12_s0001` or `star12 Q3`.
SECTOR_SUFFIX = re.compile(r"(?i)(?<=\d)[\s_-]+(s|sec|sector|q|quarter|c|campaign)[\s_-]*\d+$")
MARK_BYTES = 6


def digest_of(curve: LightCurve) -> bytes:
    """The same for a copy under another name, or at other times."""
    return hashlib.sha256(curve.relative_flux.astype("<f4").tobytes()).digest()[:MARK_BYTES]


def catalogue_name(star_id: str) -> str:
    found = CATALOGUED.search(star_id)
    return f"{CATALOGUE_OF.get(found[1].lower(), found[1].lower())} {found[2]}" if found else ""


def groups(curves: Sequence[Prepared], stated: Sequence[str]) -> list[str]:
    """A name for each curve's star, from the one that the labels state, if any, or else its id.

    Curves also share one if they have the same number in a catalogue, or the same values.
    """
    names = [star or curve.id for curve, star in zip(curves, stated, strict=True)]
    leader = list(range(len(curves)))

    def leader_of(number: int) -> int:
        while leader[number] != number:
            leader[number] = leader[leader[number]]
            number = leader[number]
        return number

    first_with: dict[object, int] = {}
    for number, (curve, star) in enumerate(zip(curves, stated, strict=True)):
        spelt = star_key(star or SECTOR_SUFFIX.sub("", curve.id)).casefold()
        keys = (spelt, catalogue_name(star), catalogue_name(curve.id), curve.digest)
        for key in filter(None, keys):
            one, other = leader_of(first_with.setdefault(key, number)), leader_of(number)
            leader[max(one, other)] = min(one, other)
    return [names[leader_of(number)] for number in range(len(curves))]


def marks_of(curve: Prepared) -> set[bytes]:
    """Short hashes by which a model knows a star again. An id such as `1` could be anyone's."""
    name = catalogue_name(curve.id)
    return {curve.digest, hashlib.sha256(name.encode()).digest()[:MARK_BYTES] if name else b""} - {
        b""
    }


def packed_marks(curves: Iterable[Prepared]) -> str:
    return b64encode(b"".join(sorted(set().union(*map(marks_of, curves))))).decode()


def unpacked_marks(packed: str) -> set[bytes]:
    marks = np.frombuffer(b64decode(packed), np.uint8).reshape(-1, MARK_BYTES)
    return set(map(bytes, marks))
