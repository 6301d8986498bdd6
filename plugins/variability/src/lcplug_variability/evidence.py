"""Steps that revise a star's probabilities with what the classifier did not see."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

import lcplug_core as lcplug
from lcplug_core import Array, LightCurve, Prepared

# A visit that is sure of an event outweighs this many that saw none.
EVENT_WEIGHT = 60.0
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
    "rr_lyrae": ((4800, 9000), ANY, 0.3),
    "cepheid": ((4000, 7500), (-1, 3.8), 0.2),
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
WORTH_A_NOTE = 0.1


@dataclass(frozen=True)
class _Reviser:
    meanings: ClassVar[dict[str, str]] = {}

    def extract(self, curve: LightCurve) -> dict[str, float]:
        return {}


@dataclass(frozen=True)
class RareEvents(_Reviser):
    """Lets one visit speak for a star if it shows one of the `events`, which others may miss."""

    events: tuple[str, ...] = ("eb_detached", "planet", "cv", "transient")
    silent: tuple[str, ...] = ("non_variable", "instrumental")

    def revise(self, curve: Prepared, probabilities: Array, classes: Sequence[str]) -> Array:
        if len(probabilities) == 1:
            return probabilities
        event, silent = (
            probabilities @ np.isin(classes, own) for own in (self.events, self.silent)
        )
        weights = 1 - 0.7 * silent + EVENT_WEIGHT * np.maximum(2 * event - 1, 0) ** 2
        return probabilities * weights[:, None]


@dataclass(frozen=True)
class StellarType(_Reviser):
    """Disfavours the classes that a star's temperature, gravity, colour or parallax rule out."""

    def revise(self, curve: Prepared, probabilities: Array, classes: Sequence[str]) -> Array:
        (coolest, hottest), logg, known = _star(curve)
        if not known:
            return probabilities
        odds = np.ones(len(classes))
        for number, label in enumerate(classes):
            (cool, hot), (low, high), factor = RANGES.get(label, (ANY, ANY, 1.0))
            if hottest < cool or coolest > hot or logg < low or logg > high:
                odds[number] = factor
        before = probabilities.sum(axis=0) / probabilities.sum()
        after = before * odds / (before @ odds)
        if (loss := before - after).max() > WORTH_A_NOTE:
            label, was = classes[loss.argmax()], before[loss.argmax()]
            note = (
                f"{' and '.join(known)} count against {label}, to which the curve gives {was:.2f}"
            )
            curve.notes = tuple(dict.fromkeys((*curve.notes, note)))
        return probabilities * odds


def _star(curve: Prepared) -> tuple[tuple[float, float], float, list[str]]:
    """The least and greatest possible temperature, the gravity, and what they are known from."""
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
        teff = float(np.interp(stated["colour"], COLOURS, TEMPERATURES, right=0)), math.inf
        known.append(f"BP-RP {stated['colour']:.2f}")
    if -2 < stated["logg"] < 10 and stated["logg"]:
        logg = stated["logg"]
        known.append(f"log g {logg:.1f}")
    elif stated["parallax"] > NEARBY_MAS:
        absolute = stated["mag"] + 5 * math.log10(stated["parallax"] / 100)
        if absolute > DWARF_ABSOLUTE_MAG:
            logg = DWARF_LOGG
            known.append(f"absolute magnitude {absolute:.1f}")
    return teff, logg, known
