"""From a common name or a position to one star's numbers in the TIC, the KIC and the EPIC.

The TESS Input Catalog is the go-between. It covers the sky and has proper motions, and it lists
the neighbours that have no light curve, so the nearest star that has one is never taken for them.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from lcplug_core import LcplugError
from lcplug_mast.sky import Position, TicStar
from lcplug_mast.stars import MISSIONS, Alias, Star

if TYPE_CHECKING:
    from lcplug_mast.archive import Archive

# Positions from Gaia agree within the first, which parts close pairs. Older ones need the second.
MATCH_ARCSEC = (0.3, 2.0)
SIMBAD_EPOCHS = (2000, 2000)
# A typed position has no epoch. Most are for 2000 or are Gaia's.
TYPED_EPOCHS = (2000, 2016)
# A target's position is of any time from 2MASS to the end of K2.
TARGET_EPOCHS = (1997, 2019)
NEIGHBOURHOOD_ARCSEC = 30
# Barnard's star, the fastest, moved 166 arcseconds within the typed epochs.
FASTEST_ARCSEC = 170
MOST_CANDIDATES = 5


def aliases(archive: Archive, wanted: str | Position) -> list[Alias]:
    """The star's names in the order of the missions. Not all need have light curves."""
    star = _tic_star(archive, wanted)
    found = [Alias(f"KIC {star.kic_number}")] if star.kic_number else []
    return [*found, *_by_position(archive, star), Alias(f"TIC {star.number}")]


def _tic_star(archive: Archive, wanted: str | Position) -> TicStar:
    if isinstance(wanted, Position):
        place, epochs, radius = wanted, TYPED_EPOCHS, FASTEST_ARCSEC + wanted.rounding_arcsec
    else:
        place, epochs, radius = archive.position_of(wanted), SIMBAD_EPOCHS, NEIGHBOURHOOD_ARCSEC
    field = archive.tic_stars(place, radius)
    matches = _matches(field, place, epochs)
    if len(matches) == 1:
        return matches[0]
    if matches:
        candidates = _described(matches, place, epochs)
        raise LcplugError(f"{len(matches)} stars fit; name the one you mean: {candidates}")
    nearest = f"; the nearest: {_described(field, place, epochs)}" if field else ""
    raise LcplugError(f"the TESS Input Catalog has no star at this position{nearest}")


def _by_position(archive: Archive, star: TicStar) -> list[Alias]:
    """The Kepler and K2 targets on the star's path, of those that the TIC does not identify."""
    years = TARGET_EPOCHS[1] - TARGET_EPOCHS[0]
    reach = abs(star.motion_arcsec_per_year) * years + MATCH_ARCSEC[-1]
    targets = archive.kepler_targets(star.position, reach)
    targets.pop(Star(MISSIONS["kepler"], star.kic_number), None)
    if not targets:
        return []
    field = archive.tic_stars(star.position, reach + NEIGHBOURHOOD_ARCSEC)
    identified = {Star(MISSIONS["kepler"], other.kic_number) for other in field}
    found = []
    for target in sorted(targets.keys() - identified, key=str):
        matches = _matches(field, targets[target], TARGET_EPOCHS)
        if matches == [star]:
            found.append(Alias(str(target)))
        elif star in matches:
            candidates = _described(matches, targets[target], TARGET_EPOCHS)
            doubt = f"ask for it by this name if you want it; it may be any of: {candidates}"
            found.append(Alias(str(target), doubt))
    return found


def _matches(
    field: Sequence[TicStar], place: Position, epochs: tuple[float, float]
) -> list[TicStar]:
    """The stars within the smallest radius that has any."""
    for radius in MATCH_ARCSEC:
        limit = radius + place.rounding_arcsec
        if near := [star for star in field if star.distance_arcsec(place, epochs) <= limit]:
            return near
    return []


def _described(stars: Sequence[TicStar], place: Position, epochs: tuple[float, float]) -> str:
    def describe(star: TicStar) -> str:
        facts = [f"{star.distance_arcsec(place, epochs):.1f} arcsec away"]
        facts += [f"Tmag {star.magnitude:.1f}"] if star.magnitude is not None else []
        facts += [f"KIC {star.kic_number}"] if star.kic_number else []
        return f"TIC {star.number} ({', '.join(facts)})"

    nearest = sorted(stars, key=lambda star: star.distance_arcsec(place, epochs))
    return ", ".join(map(describe, nearest[:MOST_CANDIDATES]))
