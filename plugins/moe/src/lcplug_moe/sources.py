"""What a backbone is given, as a worker prepares it."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from lcplug_core import Array, LightCurve, UsageError
from lcplug_moe.protocols import DeviceImager

SMALL_BACKBONE = "mobilenetv3_small_100.lamb_in1k"
COLOURS = 3


class Backbone(NamedTuple):
    """A `staged` one gives its last two stages, and another its own pooled output."""

    name: str
    pretrained: bool
    folder: str | None
    staged: bool


class Sight(NamedTuple):
    """What one expert is to see: the `sources` of some `rows` of a batch, which are in order."""

    backbone: Backbone
    imagers: tuple[Any, ...]
    bands: int
    rows: Array
    sources: Array


def require_plain_name(backbone: str) -> None:
    """timm also takes paths and others' repositories, which a model file must not choose."""
    if not re.fullmatch(r"\w+(\.[\w-]+)?", backbone, re.ASCII):
        raise ValueError(f"backbone takes one of timm's names, such as {SMALL_BACKBONE}")


def sources(imagers: Sequence[Any], curves: Sequence[LightCurve]) -> Array:
    """What a `Canvas` takes: the series if the imagers can draw from them, else their images."""
    if all(isinstance(imager, DeviceImager) for imager in imagers):
        return np.asarray(imagers[0].series(curves))
    drawn = [imager.images(curves) for imager in imagers]
    require_one_size(drawn)
    return np.stack(drawn, axis=1, dtype=np.float32)


def require_one_size(drawn: Sequence[Any]) -> None:
    shapes = {tuple(images.shape[1:]) for images in drawn}
    if len(shapes) > 1 or drawn[0].ndim != 3:
        raise UsageError(f"a backbone takes flat images of one size, not {sorted(shapes)}")
