"""A user's own numbers, such as infrared colours, as features."""

import math
import re
from dataclasses import dataclass

import lcplug_core as lcplug
from lcplug_core import LightCurve, UsageError, unknown_name

# Catalogues mark a missing value with the likes of -99, -999.0 and 99.99.
MISSING = re.compile(r"-99+([.,][09]*)?|99+[.,]99+0*")


@dataclass(frozen=True)
class CatalogueColumns:
    """`names` are columns of `--catalogue`, or differences of two, as in `w1-w3`.

    A star that the catalogue lacks gets NaN, which the tree classifiers accept.
    """

    names: tuple[str, ...] = ()

    @property
    def meanings(self) -> dict[str, str]:
        return dict.fromkeys(self.names, "from the catalogue")

    def extract(self, curve: LightCurve) -> dict[str, float]:
        if not (row := curve.catalogue) and self.names:
            raise UsageError(f"give --catalogue, with the columns for {', '.join(self.names)}")
        found = {}
        for name in self.names:
            terms = [name.lower()] if name.lower() in row else name.lower().split("-", 1)
            for term in {term.strip() for term in terms} - row.keys():
                raise UsageError(f"in the catalogue: {unknown_name('column', term, row)}")
            first, *rest = (_number(row[term.strip()], term) for term in terms)
            found[name] = first - sum(rest)
        return found


def _number(cell: str, column: str) -> float:
    return math.nan if MISSING.fullmatch(cell) else lcplug.as_number(cell, column)
