"""The paper's five experts: images of a segment, seen by a frozen ImageNet backbone."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lcplug_core import Array, Batch, LightCurve
from lcplug_moe.owner import by_owner
from lcplug_moe.protocols import BackboneHost
from lcplug_moe.sources import COLOURS, SMALL_BACKBONE, Backbone, Sight, require_plain_name, sources

MASKED_STRETCHES = 3
MOST_BANDS = 32


@dataclass(frozen=True)
class Cwt:
    """Up to three `imagers` become the colours of one image.

    The embedding is the mean of the backbone's last stage, and of the stage before it in each of
    `bands` horizontal bands, because height in most of these images is frequency or flux. With no
    bands it is the network's own pooled output. `masked_share` of a segment is hidden in training.

    The pipeline's classifier supplies `device` and `backbone_dir`.
    """

    imagers: tuple[str, ...] = ("cwt",)
    backbone: str = SMALL_BACKBONE
    pretrained: bool = True
    bands: int = 8
    masked_share: float = 0.0

    def __post_init__(self) -> None:
        require_plain_name(self.backbone)
        if not 1 <= len(self.imagers) <= COLOURS:
            raise ValueError(f"imagers takes 1 to {COLOURS} names")
        if not 0 <= self.bands <= MOST_BANDS:
            raise ValueError(f"bands must be from 0 to {MOST_BANDS}, not {self.bands}")
        if not 0 <= self.masked_share <= 0.5:
            raise ValueError(f"masked_share must be from 0 to 0.5, not {self.masked_share}")

    def embed(self, batch: Batch) -> Array:
        return self._embed(batch, batch.curves)

    def embed_masked(self, batch: Batch) -> Array:
        return self._embed(batch, [masked(curve, self.masked_share) for curve in batch.curves])

    def checksum(self, batch: Batch) -> int:
        return int(by_owner("checksum", self._backbone(batch)))

    def sight(self, batch: Batch, curves: Sequence[LightCurve], rows: Array) -> Sight:
        imagers = tuple(batch.pipeline.component("imagers", name) for name in self.imagers)
        return Sight(self._backbone(batch), imagers, self.bands, rows, sources(imagers, curves))

    def _backbone(self, batch: Batch) -> Backbone:
        host = batch.pipeline.classifier
        folder = host.backbone_dir if isinstance(host, BackboneHost) else None
        return Backbone(self.backbone, self.pretrained, folder, self.bands > 0)

    def _embed(self, batch: Batch, curves: Sequence[LightCurve]) -> Array:
        host = batch.pipeline.classifier
        device = host.device if isinstance(host, BackboneHost) else "auto"
        embeddings = by_owner("embed", device, self.sight(batch, curves, np.arange(len(curves))))
        if not np.isfinite(embeddings).all():
            raise ValueError(
                "the backbone gave numbers that are not finite, even in full precision"
            )
        return embeddings


@dataclass(frozen=True)
class Gaf(Cwt):
    imagers: tuple[str, ...] = ("gasf", "gadf")
    bands: int = 1


@dataclass(frozen=True)
class Recurrence(Cwt):
    imagers: tuple[str, ...] = ("recurrence",)
    bands: int = 1


@dataclass(frozen=True)
class Spectral(Cwt):
    imagers: tuple[str, ...] = ("wavelet_spectrum",)


@dataclass(frozen=True)
class Temporal(Cwt):
    imagers: tuple[str, ...] = ("trace",)
    masked_share: float = 0.15


def masked(curve: LightCurve, share: float) -> LightCurve:
    """The segment with a few random gaps, which depend on nothing but the segment itself."""
    width = round(share * len(curve) / MASKED_STRETCHES)
    random = np.random.default_rng(zlib.crc32(curve.value.tobytes()))
    # The first point stays, since it fixes the grid.
    room = random.integers(1, len(curve) - MASKED_STRETCHES * width + 1, MASKED_STRETCHES)
    starts = np.sort(room) + width * np.arange(MASKED_STRETCHES)
    kept = np.ones(len(curve), bool)
    kept[starts[:, None] + np.arange(width)] = False
    return curve.select(kept)
