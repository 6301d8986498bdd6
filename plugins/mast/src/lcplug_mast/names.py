"""What a user means by a name: a mission's star, a position, or something to look up."""

import re

from lcplug_core import LcplugError
from lcplug_mast.sky import Position, is_position
from lcplug_mast.stars import PREFIXES, Star

# Beyond this, a position fits some star of the catalogue by chance alone.
COARSEST_ARCSEC = 60


def meaning(name: str, mission: str) -> Star | Position | str:
    """Text is returned only if it may go to the name resolver, which a file's name may not."""
    name = " ".join(name.split())
    if is_position(name):
        if (position := Position.parse(name)).rounding_arcsec > COARSEST_ARCSEC:
            raise LcplugError("this position needs more digits to single out a star")
        return position
    if name.isdecimal() or re.match(rf"(?i)({'|'.join(PREFIXES)})(?![a-z])", name):
        return Star.named(name, mission)
    is_file = re.search(r"(?i)\.([a-z]{2,}|h5|hdf5)$", name)
    if is_file or not re.fullmatch(r"(?=.*[^\W\d_])[\w .+*'()\[\]-]+", name):
        raise LcplugError("not a star's name or a position; a file of names goes after --ids")
    return name
