"""Describes each segment by the quantiles of its fluxes."""

from dataclasses import dataclass

import numpy as np

from lcplug_core import Array, Batch, require_positive


@dataclass(frozen=True)
class Template:
    """Its fields are its parameters in the registry."""

    size: int = 16

    def __post_init__(self) -> None:
        require_positive(self, "size")

    def embed(self, batch: Batch) -> Array:
        # `batch.images(name)` and `batch.features()` give the pipeline's other work.
        levels = np.linspace(0.01, 0.99, self.size)
        rows = np.array([np.quantile(curve.relative_flux, levels) for curve in batch.curves])
        return rows / (np.ptp(rows, axis=1, keepdims=True) + 1e-12)
