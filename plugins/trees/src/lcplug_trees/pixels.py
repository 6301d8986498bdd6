"""Lets trees learn from any imager, with no network."""

from dataclasses import dataclass

import numpy as np

from lcplug_core import Array, Batch, require_positive


@dataclass(frozen=True)
class PooledPixels:
    """The image of `imager`, averaged in at most `blocks` blocks each way."""

    imager: str = "cwt"
    blocks: int = 8

    def __post_init__(self) -> None:
        require_positive(self, "blocks")

    def embed(self, batch: Batch) -> Array:
        images = batch.images(self.imager)
        for axis in (-2, -1):
            parts = np.array_split(images, min(self.blocks, images.shape[axis]), axis)
            images = np.stack([part.mean(axis) for part in parts], axis)
        return images.reshape(len(batch), -1)
