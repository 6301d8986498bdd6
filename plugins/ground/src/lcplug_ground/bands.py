"""What a band's name says about its wavelength."""

import math
import re
from functools import lru_cache

SLOAN = "ugrizy"
WAVELENGTH_NM = dict(zip(SLOAN, (360, 480, 620, 750, 880, 970), strict=True)) | {
    "U": 365, "B": 440, "V": 550, "R": 650, "I": 800, "J": 1240, "H": 1650, "K": 2200,
    "c": 530, "o": 680, "G": 640, "BP": 520, "RP": 780, "W1": 3400, "W2": 4600,
}  # fmt: skip
# Such as `zg`, `ZTF_g`, `lsstg`, `g'` and `gp`.
SLOAN_NAME = re.compile(rf"(?i:z|ztf|lsst|sdss|sloan|ps1|des|s)?[\W_]*([{SLOAN}])['p]?")


@lru_cache(256)
def standard_name(band: str) -> str:
    found = SLOAN_NAME.fullmatch(band)
    return found[1] if found else band


def wavelength_nm(band: str) -> float:
    return WAVELENGTH_NM.get(standard_name(band), math.nan)
