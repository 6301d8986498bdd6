"""Order statistics, without the per-call overhead of NumPy's general versions."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

SIGMA_PER_MAD = 1.4826


def median(values: NDArray[np.floating]) -> float:
    """The median of finite values; NaN if there are none."""
    if not len(values):
        return math.nan
    middle = len(values) // 2
    parted = values.copy()
    parted.partition(middle)
    return float(
        parted[middle] if len(values) % 2 else (parted[middle] + parted[:middle].max()) / 2
    )


def quantiles(values: NDArray[np.floating], levels: Sequence[float]) -> list[float]:
    """Linearly interpolated quantiles of the values that are not NaN, of which there are some."""
    ordered = values.copy()
    ordered.sort()
    return sorted_quantiles(ordered, levels)


def sorted_quantiles(ordered: NDArray[np.floating], levels: Sequence[float]) -> list[float]:
    last = len(ordered) - 1
    if math.isnan(ordered.item(last)):
        last = int(ordered.searchsorted(ordered[last])) - 1
    found = []
    for level in levels:
        below = int(level * last)
        low, high = ordered.item(below), ordered.item(min(below + 1, last))
        found.append(low + (high - low) * (level * last - below))
    return found


def robust_sigma(deviations: NDArray[np.floating]) -> float:
    """The scatter of values about zero, which outliers do not inflate."""
    return SIGMA_PER_MAD * median(np.abs(deviations))
