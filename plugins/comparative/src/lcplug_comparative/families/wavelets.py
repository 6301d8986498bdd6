"""Discrete wavelet decompositions. Gaps are closed up."""

import numpy as np
from numpy.typing import ArrayLike

from lcplug_comparative.families import Family, each
from lcplug_comparative.series import Series
from lcplug_core import Array

family = Family("wavelets")

LEVELS = range(1, 7)


def _details(values: Array, wavelet: str) -> Array:
    # Imported here, so that a model without these features starts sooner.
    import pywt

    found = []
    for _ in LEVELS:
        values, detail = pywt.dwt(values, wavelet, "symmetric")
        squares = detail * detail
        rms = np.sqrt(squares.sum() / len(detail))
        skewness = squares @ detail / len(detail) / rms**3
        found.append([rms, skewness, np.abs(detail).sum() / len(detail) / rms])
    rms, skewness, evenness = np.array(found).T
    return np.column_stack([np.log10(rms / np.r_[1, rms[:-1]]), np.arcsinh(skewness), evenness])


def _meanings(wavelet: str) -> dict[str, str]:
    details = f"the {wavelet} details at level {{}}"
    meanings = {
        "growth": f"log RMS of {details}, over that of the level before",
        "skew": f"skewness of {details}, through asinh",
        "evenness": f"mean size over RMS of {details}",
    }
    return each(LEVELS, **{f"{wavelet}_{name}": text for name, text in meanings.items()})


@family.operation(_meanings("db2"))
def daubechies(series: Series) -> ArrayLike:
    return _details(series.values, "db2")


@family.operation(_meanings("sym5"))
def symlet(series: Series) -> ArrayLike:
    return _details(series.values, "sym5")
