"""Weighs in what a file or a catalogue says of the star itself, for any model."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

import lcplug_core as lcplug
from lcplug_core import Array, Batch, LightCurve, Prepared

CATALOGUE_NAMES = {
    "teff": ("teff", "teff_k", "teff_gspphot"),
    "logg": ("logg", "logg_gspphot"),
    "colour": ("bp_rp", "bp-rp"),
    "parallax": ("parallax", "plx"),
    "mag": ("phot_g_mean_mag", "gmag", "tmag", "kepmag"),
}
# The ranges of Teff and log g that each class keeps to, widened for catalogues' errors, and the
# factor on its odds outside them. That is mild where a neighbour's light often brings the signal.
ANY = (-math.inf, math.inf)
RANGES = {
    "solar_like": ((3000, 6300), (-1, 4.0), 0.02),
    "lpv": ((1500, 5200), (-2, 3.3), 0.03),
    "delta_scuti": ((5700, math.inf), (2.8, 7), 0.15),
    "gamma_dor": ((5600, math.inf), (3.0, 7), 0.1),
    "hybrid": ((5700, math.inf), (3.0, 7), 0.1),
    **dict.fromkeys(("rr_lyrae", "rrab", "rrc", "rrd"), ((4800, 9000), (-1, 4.3), 0.3)),
    **dict.fromkeys(
        ("cepheid", "type2_cepheid", "anomalous_cepheid"), ((4000, 7500), (-1, 3.8), 0.2)
    ),
    "be_star": ((8000, math.inf), (-1, 4.3), 0.1),
    "flare": ((1500, 8500), (2.0, 7), 0.3),
    "planet": (ANY, (2.8, 9), 0.2),
}
# Dust only reddens, so a star is at least as hot as its colour in Gaia's BP - RP says.
COLOURS, TEMPERATURES = (
    (-0.1, 0.0, 0.38, 0.6, 0.82, 1.2, 1.85),
    (11000, 9700, 7200, 6500, 5770, 4900, 3850),
)
# Within this parallax, in mas, dust cannot make a giant look as faint as a dwarf.
NEARBY_MAS, DWARF_ABSOLUTE_MAG, DWARF_LOGG = 1.0, 4.3, 4.4
# No galaxy has a parallax that stands this far above Gaia's errors for the faintest sources.
GALACTIC_MAS, EXTRAGALACTIC, EXTRAGALACTIC_ODDS = 2.0, ("agn", "supernova"), 0.03
# Nor does dust often redden so near a star by more than this.
NEARBY_REDDENING = 0.35
WORTH_A_NOTE = 0.1


@dataclass(frozen=True)
class StellarType:
    """Disfavours the classes that a star's temperature, gravity, colour or parallax rule out."""

    meanings: ClassVar[dict[str, str]] = {}

    def extract(self, curve: LightCurve) -> dict[str, float]:
        return {}

    def revise(self, curve: Prepared, batch: Batch, rows: Array, classes: Sequence[str]) -> Array:
        (coolest, hottest), logg, parallax, known = _star(curve)
        if not known:
            return rows
        odds = np.ones(len(classes))
        for number, label in enumerate(classes):
            (cool, hot), (low, high), factor = RANGES.get(label, (ANY, ANY, 1.0))
            if hottest < cool or coolest > hot or logg < low or logg > high:
                odds[number] = factor
            if parallax > GALACTIC_MAS and label in EXTRAGALACTIC:
                odds[number] = EXTRAGALACTIC_ODDS
        before = rows.sum(axis=0) / rows.sum()
        after = before * odds / (before @ odds)
        if (loss := before - after).max() > WORTH_A_NOTE:
            label, was = classes[loss.argmax()], before[loss.argmax()]
            note = (
                f"{' and '.join(known)} count against {label}, to which the curve gives {was:.2f}"
            )
            curve.notes = tuple(dict.fromkeys((*curve.notes, note)))
        return rows * odds


def _star(curve: Prepared) -> tuple[tuple[float, float], float, float, list[str]]:
    """The least and greatest possible temperature, the gravity, the parallax, and their basis."""
    origin = curve.origin
    stated = {"teff": origin.teff_k, "logg": origin.logg, "mag": origin.mag}
    stated |= {"colour": origin.bp_rp, "parallax": origin.parallax_mas}
    for what, names in CATALOGUE_NAMES.items() if curve.catalogue else ():
        given = (lcplug.as_number(curve.catalogue[n], n) for n in names if n in curve.catalogue)
        stated[what] = next((value for value in given if math.isfinite(value)), stated[what])
    teff, logg, known = (0.0, math.inf), math.nan, []
    if stated["teff"] > 0:
        teff = stated["teff"], stated["teff"]
        known.append(f"Teff {stated['teff']:.0f} K")
    elif -1 < stated["colour"] < 9:
        bluest = stated["colour"] - NEARBY_REDDENING if stated["parallax"] > GALACTIC_MAS else -9
        coolest = float(np.interp(stated["colour"], COLOURS, TEMPERATURES, right=0))
        teff = coolest, float(np.interp(bluest, COLOURS, TEMPERATURES, left=math.inf))
        known.append(f"BP-RP {stated['colour']:.2f}")
    if -2 < stated["logg"] < 10 and stated["logg"]:
        logg = stated["logg"]
        known.append(f"log g {logg:.1f}")
    elif stated["parallax"] > NEARBY_MAS:
        absolute = stated["mag"] + 5 * math.log10(stated["parallax"] / 100)
        if absolute > DWARF_ABSOLUTE_MAG:
            logg = DWARF_LOGG
            known.append(f"absolute magnitude {absolute:.1f}")
    if stated["parallax"] > GALACTIC_MAS and not any("absolute" in basis for basis in known):
        known.append(f"parallax {stated['parallax']:.1f} mas")
    return teff, logg, stated["parallax"], known
