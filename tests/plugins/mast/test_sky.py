"""Typed positions and moving stars, against astropy."""

import astropy.units as u
import numpy as np
import pytest
from astropy.coordinates import SkyCoord
from hypothesis import given
from hypothesis import strategies as st

from lcplug_core import LcplugError
from lcplug_mast.names import meaning
from lcplug_mast.sky import Position, TicStar

PLACES = st.builds(SkyCoord, st.floats(0, 359.99), st.floats(-89, 89), unit=st.just("deg"))


def arcsec_between(position, place):
    return SkyCoord(position.ra_deg, position.dec_deg, unit="deg").separation(place).arcsec


@pytest.mark.parametrize(
    "text",
    [
        "291.36625 -0.78444",
        "291.36625,-0.78444",
        " 291.36625d\t-0.78444d ",
        "291.36625°, \N{MINUS SIGN}0.78444°",
        "19.424417h -0.78444",
        "19:25:27.9 -00:47:04",
        "19:25:27.9-00:47:04.0",
        "19 25 27.9, \N{EN DASH}00 47 04",
        "19h25m27.9s -0d47m04s",
        "19h 25m 27.9s -00° 47' 04\"",
        "19h25m27.9s -00°47\N{PRIME}04\N{DOUBLE PRIME}",
        "19 25.465 -00 47.067",
        "291d21m58.5s -0d47m04s",
        "J192527.9-004704",
    ],
)
def test_spellings_of_a_position(text):
    assert arcsec_between(meaning(text, ""), SkyCoord("19h25m27.9s -00d47m04s")) < 0.05


@given(PLACES, st.sampled_from([":", " ", "hms"]), st.booleans())
def test_what_astropy_prints_is_read_back(place, separator, signed):
    ra = place.ra.to_string(u.hour, sep=separator, precision=3)
    dec = place.dec.to_string(sep=separator.replace("h", "d"), precision=2, alwayssign=signed)
    for text in (f"{ra} {dec}", f"{ra}, {dec}", place.to_string("decimal", precision=5)):
        position = meaning(text, "")
        assert arcsec_between(position, place) <= position.rounding_arcsec < 0.1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("24:00:00 +10:00:00", "out of range"),
        ("360.0000 10.0000", "out of range"),
        ("10.0000 -90.0001", "out of range"),
        ("19:61:00 +10:00:00", "not a position such as"),
        ("19 25 27.9", "not a position such as"),
        ("19.5 25 +10 00", "not a position such as"),
        ("291,3663 42,7844", "not a position such as"),
        ("291.4 +42.8", "needs more digits"),
    ],
)
def test_wrong_positions(text, message):
    with pytest.raises(LcplugError, match=message):
        meaning(text, "")


@pytest.mark.parametrize(
    "name",
    [
        *("HD 209458", "61 Cyg A", "V* RR Lyr", "BD+20 307", "KOI-7.01", "Barnard's star"),
        *("2MASS J19252793+4247040", "β Pic", "eta Car.", "[HD2002] 5"),
    ],
)
def test_names_that_are_looked_up(name):
    assert meaning(name, "") == name


@given(PLACES, st.floats(0, 360), st.floats(0, 360), st.floats(0, 10), st.floats(0, 100))
def test_the_nearest_approach_is_that_of_stepping_along_the_path(start, way, side, speed, far):
    path = start.directional_offset_by(way * u.deg, speed * np.linspace(-3, 19, 4001) * u.arcsec)
    place = start.directional_offset_by(side * u.deg, far * u.arcsec)
    motion = speed * complex(np.sin(np.radians(way)), np.cos(np.radians(way)))
    star = TicStar(1, 0, Position(start.ra.deg, start.dec.deg), motion, None)
    found = star.distance_arcsec(Position(place.ra.deg, place.dec.deg), (1997, 2019))
    assert found == pytest.approx(path.separation(place).arcsec.min(), abs=0.05)
