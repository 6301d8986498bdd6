"""The paper's five experts: images of a segment, seen by a frozen ImageNet backbone."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from lcplug_core import Array, Batch, LightCurve
from lcplug_moe import devices
from lcplug_moe.backbones import (
    COLOURS,
    SMALL_BACKBONE,
    Canvas,
    checksum,
    open_backbone,
    require_plain_name,
    sources,
)
from lcplug_moe.protocols import BackboneHost

MASKED_STRETCHES = 3
MOST_BANDS = 32


class Frozen(nn.Module):
    """A backbone that gives one vector for each image, and is never trained."""

    def __init__(self, name: str, pretrained: bool, folder: str | None, staged: bool) -> None:
        super().__init__()
        options = {"features_only": True, "out_indices": (-2, -1)} if staged else {"num_classes": 0}
        # Random weights must be the same in every process.
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(0)
            self.network = open_backbone(name, pretrained, folder, **options)
        self.checksum = checksum(self.network)

    def forward(self, images: Tensor, bands: int) -> Tensor:
        if not bands:
            return self.network(images)
        finer, last = self.network(images)
        if getattr(self.network, "output_fmt", "") == "NHWC":
            finer, last = finer.movedim(3, 1), last.movedim(3, 1)
        banded = nn.functional.adaptive_avg_pool1d(finer.mean(3), bands)
        return torch.cat([banded.flatten(1), last.mean((2, 3))], dim=1)


@lru_cache(maxsize=8)
def _frozen(device: torch.device, *choice: Any) -> tuple[Frozen, devices.BatchSize]:
    """Experts with the same backbone share one copy of it."""
    frozen = Frozen(*choice).eval().requires_grad_(False)
    frozen.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    return frozen, devices.BatchSize(devices.SEGMENTS_AT_ONCE.get(device.type, 1))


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
        return self._opened(batch)[1].checksum

    def _opened(self, batch: Batch) -> tuple[torch.device, Frozen, devices.BatchSize]:
        host = batch.pipeline.classifier
        device = devices.choose(host.device if isinstance(host, BackboneHost) else "auto")
        folder = host.backbone_dir if isinstance(host, BackboneHost) else None
        return device, *_frozen(device, self.backbone, self.pretrained, folder, self.bands > 0)

    def _embed(self, batch: Batch, curves: Sequence[LightCurve]) -> Array:
        device, frozen, batches = self._opened(batch)
        imagers = [batch.pipeline.component("imagers", name) for name in self.imagers]
        canvas = Canvas(imagers, frozen.network.pretrained_cfg).to(device)

        def embed(rows: slice) -> Tensor:
            return frozen(canvas(devices.sent(sources(imagers, curves[rows]), device)), self.bands)

        with devices.mixed_precision(device):
            return batches.map(embed, len(curves))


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
