"""Draws each flux against the next, which shows a cycle's shape whatever its period."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lcplug_core import Array, LightCurve, require_positive


@dataclass(frozen=True)
class Template:
    """Its fields are its parameters in the registry."""

    pixels: int = 32

    def __post_init__(self) -> None:
        require_positive(self, "pixels")

    def images(self, curves: Sequence[LightCurve]) -> Array:
        return np.array([self._image(curve.relative_flux) for curve in curves], np.float32)

    def _image(self, flux: Array) -> Array:
        counts = np.histogram2d(flux[:-1], flux[1:], self.pixels)[0]
        return counts / float(counts.max())
