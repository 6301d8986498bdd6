"""The few operations that let one imager run on NumPy arrays and on torch tensors."""

import sys
from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Any

import numpy as np

from lcplug_core import Array

# A NumPy array, or a torch tensor on any device.
Values = Any


def library(values: Values) -> Any:
    """NumPy or torch. Whoever made a tensor has imported torch, so we never need to."""
    return np if isinstance(values, np.ndarray) else sys.modules["torch"]


def beside(values: Values, make: Callable[..., Any], *arguments: Hashable) -> Values:
    """The array, or lists of arrays, that `make(*arguments)` gives, on the device of `values`.

    It is made, and sent there, only once.
    """
    return _constant(library(values), values.device, make, arguments)


@lru_cache(maxsize=128)
def _constant(xp: Any, device: Any, make: Callable[..., Any], arguments: Any) -> Values:
    def sent(made: Any) -> Values:
        return [*map(sent, made)] if isinstance(made, list) else xp.asarray(made, device=device)

    return sent(make(*arguments))


def windows(size: int, count: int) -> list[Array]:
    """The starts and stops of `count` windows that tile `size` points, and hold one at least."""
    bounds = np.linspace(0, size, count + 1).astype(int)
    return [bounds[:-1], np.maximum(bounds[1:], bounds[:-1] + 1)]


def averaging(size: int, count: int) -> Array:
    """The matrix that takes a row of `size` points to the means of `count` windows."""
    starts, stops = windows(size, count)
    points = np.arange(size)[:, None]
    return (((starts <= points) & (points < stops)) / (stops - starts)).astype(np.float32)


def averaged(series: Values, count: int) -> Values:
    size = series.shape[-1]
    return series if size == count else series @ beside(series, averaging, size, count)


def modulus(waves: Values) -> Values:
    """torch's absolute value guards against overflow, which costs more than a transform."""
    return (
        np.abs(waves) if isinstance(waves, np.ndarray) else (waves.real**2 + waves.imag**2).sqrt()
    )


def unit_range(series: Values) -> Values:
    """Each row scaled to [0, 1]. A constant one becomes zeros."""
    xp = library(series)
    raised = series - xp.amin(series, axis=-1, keepdims=True)
    return raised / xp.amax(raised, axis=-1, keepdims=True).clip(min=1e-30)


def bars(low: Values, high: Values, pixels: int) -> Values:
    """A row of pixels for each pair of ends in [0, 1], lit between them, with soft edges."""
    centres = beside(low, _pixel_numbers, pixels)
    past_low = centres - low[..., None] * (pixels - 1)
    short_of_high = high[..., None] * (pixels - 1) - centres
    return (library(low).minimum(past_low, short_of_high) + 1).clip(0, 1)


def _pixel_numbers(pixels: int) -> Array:
    return np.arange(pixels, dtype=np.float32)
