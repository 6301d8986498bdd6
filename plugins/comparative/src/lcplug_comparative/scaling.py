"""Which features are fit to use, and the scaled robust sigmoid that brings them to [0, 1]."""

import numpy as np

from lcplug_core import Array, Batch, State, UsageError

SIGMAS_PER_IQR = 1.35
CONSTANT_WITHIN = 10 * np.finfo(float).eps
# One curve with no flux level should not cost every other its amplitudes.
MOST_MISSING = 0.02


def fit_scaling(batch: Batch) -> dict[str, Array]:
    """Name the features that are finite and vary, and fit the sigmoid of each."""
    if not batch.pipeline.feature_names:
        raise UsageError(f"pipeline '{batch.pipeline.name}' has no features")
    table = batch.features()
    ordered, known = np.sort(table, axis=0), np.isfinite(table).sum(axis=0)
    lowest, low, median, high, highest = (_hazen(ordered, known, q / 4) for q in range(5))
    varies = highest - lowest > CONSTANT_WITHIN * np.maximum(np.abs(median), 1e-100)
    kept = varies & (known >= (1 - MOST_MISSING) * len(table))
    if not kept.any():
        raise UsageError("every feature is constant, or missing for some of the curves")
    width = (high - low) / SIGMAS_PER_IQR
    # Where half the stars share one value, the quartiles give no scale.
    tied = kept & ~(width > 1e-9 * (highest - lowest))
    width[tied] = np.nanstd(table[:, tied], axis=0, ddof=1)
    median, width = median[kept], width[kept]
    floor, ceiling = (_sigmoid((ends[kept] - median) / width) for ends in (lowest, highest))
    return {
        "features": np.array(batch.pipeline.feature_names)[kept],
        "median": median,
        "width": width,
        "floor": floor,
        "range": ceiling - floor,
    }


def scaled(scaling: State, batch: Batch, *, fill: bool = True) -> Array:
    """The scaling's features. One that is missing takes its median, or without `fill` is NaN."""
    offsets = (batch.features(scaling["features"].tolist()) - scaling["median"]) / scaling["width"]
    if fill:
        offsets[np.isnan(offsets)] = 0
    return (_sigmoid(offsets) - scaling["floor"]) / scaling["range"]


def _sigmoid(offsets: Array) -> Array:
    return (1 + np.tanh(offsets / 2)) / 2


def _hazen(ordered: Array, known: Array, share: float) -> Array:
    """A quantile of each column's first `known` rows. NumPy's takes a column at a time."""
    place = np.clip(share * known - 0.5, 0, np.maximum(known - 1, 0))
    low, high = (
        ordered[end(place).astype(int), np.arange(len(known))] for end in (np.floor, np.ceil)
    )
    return low + (high - low) * (place % 1)
