"""Images with a pixel for each pair of times: Gramian, recurrence and Markov fields.

A series longer than the image is first averaged in windows, as pyts does.
"""

import warnings
from dataclasses import dataclass

import numpy as np

from lcplug_core import Array
from lcplug_imaging.arrays import Values, averaged, library, unit_range
from lcplug_imaging.series import Square


def _products(left: tuple[Values, Values], right: tuple[Values, Values]) -> Values:
    """The sum of two outer products. As one matrix product, it writes each pixel only once."""
    xp = library(left[0])
    return xp.stack(left, axis=2) @ xp.stack(right, axis=1)


def _polar(series: Values, pixels: int) -> tuple[Values, Values]:
    cosine = unit_range(averaged(series, pixels))
    return cosine, library(series).sqrt((1 - cosine) * (1 + cosine))


@dataclass(frozen=True)
class Gasf(Square):
    """cos(a + b), where the cosines of a and b are the scaled fluxes at two times."""

    def transform(self, series: Values) -> Values:
        cosine, sine = _polar(series, self.pixels)
        return _products((cosine, sine), (cosine, -sine))


@dataclass(frozen=True)
class Gadf(Square):
    """sin(a - b), where the cosines of a and b are the scaled fluxes at two times."""

    def transform(self, series: Values) -> Values:
        cosine, sine = _polar(series, self.pixels)
        return _products((sine, cosine), (cosine, -sine))


@dataclass(frozen=True)
class Recurrence(Square):
    """The distance between the scaled fluxes at two times.

    With a `threshold` it is one where they are nearer than that, and zero elsewhere.
    """

    threshold: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.threshold is not None and not 0 < self.threshold < 1:
            raise ValueError(f"threshold must be between 0 and 1, not {self.threshold}")

    def transform(self, series: Values) -> Values:
        xp, levels = library(series), averaged(series, self.pixels)
        ones = xp.ones_like(levels)
        distance = _products((levels, ones), (ones, -levels))
        xp.abs(distance, out=distance)
        if self.threshold is None:
            return distance
        return xp.asarray(distance < self.threshold, dtype=series.dtype, device=series.device)


@dataclass(frozen=True)
class Markov(Square):
    """How often a step leads from the flux bin of one time to that of another.

    pyts computes it, on the CPU. The `bins` hold equal shares of the points.
    """

    bins: int = 8

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 2 <= self.bins <= 256:
            raise ValueError(f"bins must be from 2 to 256, not {self.bins}")

    def transform(self, series: Values) -> Values:
        from pyts.image import MarkovTransitionField

        on_host: Array = series if isinstance(series, np.ndarray) else series.cpu().numpy()
        field = MarkovTransitionField(min(self.pixels, series.shape[1]), self.bins)
        with warnings.catch_warnings():
            # The level that fills a gap can take up several bins, which pyts then merges.
            warnings.filterwarnings("ignore", "Some quantiles are equal")
            images = field.transform(on_host.astype(float)).astype(np.float32)
        return library(series).asarray(images, device=series.device)
