"""Positions as astronomers type them, and stars that move."""

import math
import re
from dataclasses import dataclass

from lcplug_core import LcplugError

ARCSEC_PER_DEGREE = 3600
DEGREES_PER_HOUR = 15
CATALOGUE_EPOCH = 2000

_NUMBER = r"\d+(?:\.\d*)?"
_MARKS = r"hmsd:°'\"\N{PRIME}\N{DOUBLE PRIME}"
_PACKED = r"J ?(\d\d)(\d\d)(\d\d(?:\.\d+)?)([+-]\d\d)(\d\d)(\d\d(?:\.\d+)?)"


@dataclass(frozen=True)
class Position:
    """In the ICRS. `rounding_arcsec` is what the last digits of a typed position leave open."""

    ra_deg: float
    dec_deg: float
    rounding_arcsec: float = 0

    @classmethod
    def parse(cls, text: str) -> Position:
        """Right ascension is in degrees if it is one number, and otherwise in hours."""
        text = _plain(text)
        if re.search("[+-]", text):
            ra_text, dec_text = re.split("(?=[+-])", text, maxsplit=1)
        elif "," in text:
            ra_text, dec_text = text.split(",", 1)
        else:
            starts = [number.start() for number in re.finditer(_NUMBER, text)]
            middle = 0 if len(starts) % 2 else starts[len(starts) // 2]
            ra_text, dec_text = text[:middle], text[middle:]
        (ra, ra_step), (dec, dec_step) = _angle(ra_text), _angle(dec_text)
        in_degrees = re.match(rf"{_NUMBER} ?([d°]|,? ?$)", ra_text)
        scale = 1 if in_degrees else DEGREES_PER_HOUR
        if ra * scale >= 360 or abs(dec) > 90:
            raise LcplugError("not a position: right ascension or declination is out of range")
        step = math.hypot(ra_step * scale * math.cos(math.radians(dec)), dec_step)
        return cls(ra * scale, dec, step * ARCSEC_PER_DEGREE)

    def offset_to(self, other: Position) -> complex:
        """Arcseconds to the east, and as the imaginary part to the north, of a place nearby."""
        ra, dec, own = map(math.radians, (other.ra_deg - self.ra_deg, other.dec_deg, self.dec_deg))
        east = math.cos(dec) * math.sin(ra)
        north = math.sin(dec) * math.cos(own) - math.cos(dec) * math.sin(own) * math.cos(ra)
        return complex(math.degrees(east), math.degrees(north)) * ARCSEC_PER_DEGREE


@dataclass(frozen=True)
class TicStar:
    """A row of the TESS Input Catalog. `kic_number` is 0 for a star that has none."""

    number: int
    kic_number: int
    position: Position
    motion_arcsec_per_year: complex
    magnitude: float | None

    def distance_arcsec(self, place: Position, epochs: tuple[float, float]) -> float:
        """The nearest that the star came to the place between the two epochs."""
        offset, motion = self.position.offset_to(place), self.motion_arcsec_per_year
        nearest = CATALOGUE_EPOCH + ((offset / motion).real if motion else 0)
        years = min(max(nearest, epochs[0]), epochs[1]) - CATALOGUE_EPOCH
        return abs(offset - motion * years)


def is_position(text: str) -> bool:
    """Whether it is meant as one: two or more numbers, and no letter but the units."""
    text = _plain(text)
    has_numbers = len(re.findall(_NUMBER, text)) > 1
    return has_numbers and re.fullmatch(rf"\d[\d .,+\-{_MARKS}]*", text) is not None


def _plain(text: str) -> str:
    # Papers print a true minus sign or a dash, and tables have tabs.
    text = re.sub(r"[\N{MINUS SIGN}\N{EN DASH}]", "-", " ".join(text.split()))
    packed = re.fullmatch(_PACKED, text)
    return " ".join(packed.groups()) if packed else text


def _angle(text: str) -> tuple[float, float]:
    """The value of one to three sexagesimal fields, and that of one in the last digit."""
    gap = rf"[ {_MARKS}]+"
    pattern = rf"([+-]?) ?((?:\d+{gap}){{0,2}}{_NUMBER})[ ,{_MARKS}]*"
    found = re.fullmatch(pattern, text.strip())
    fields = re.findall(_NUMBER, found[2]) if found else []
    if not found or any(float(field) >= 60 for field in fields[1:]):
        raise LcplugError("not a position such as '291.3663 +42.7844' or '19:25:27.9 +42:47:04'")
    value = sum(float(field) / 60**place for place, field in enumerate(fields))
    step = 10.0 ** -len(fields[-1].partition(".")[2]) / 60 ** (len(fields) - 1)
    return -value if found[1] == "-" else value, step
