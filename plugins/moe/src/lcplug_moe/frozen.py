"""Frozen backbones, and one pass of them for all the experts that a batch has chosen."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from lcplug_moe import devices
from lcplug_moe.backbones import Canvas, checksum, in_full_precision, open_backbone
from lcplug_moe.protocols import SharingImager
from lcplug_moe.sources import Backbone, Sight


class Frozen(nn.Module):
    """A backbone that is never trained."""

    def __init__(self, choice: Backbone) -> None:
        super().__init__()
        staged = {"features_only": True, "out_indices": (-2, -1)}
        # Random weights must be the same in every process.
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(0)
            self.network = open_backbone(
                *choice[:3], **staged if choice.staged else {"num_classes": 0}
            )
        self.checksum = checksum(self.network)

    def forward(self, images: Tensor) -> list[Tensor]:
        """Its pooled output; or if staged, the finer stage by height, and the mean of the last."""
        if isinstance(stages := self.network(images), Tensor):
            return [stages]
        finer, last = stages
        if getattr(self.network, "output_fmt", "") == "NHWC":
            finer, last = finer.movedim(3, 1), last.movedim(3, 1)
        return [finer.mean(3), last.mean((2, 3))]


def embedding(outputs: Sequence[Tensor], bands: int) -> Tensor:
    if not bands:
        return outputs[0]
    return torch.cat(
        [nn.functional.adaptive_avg_pool1d(outputs[0], bands).flatten(1), outputs[1]], 1
    )


def frozen_on(device: torch.device, choice: Backbone) -> Frozen:
    """Experts with the same backbone share one copy of it."""
    with devices.LOADING:
        return _frozen_on(device, choice)


@lru_cache(maxsize=32)
def _frozen_on(device: torch.device, choice: Backbone) -> Frozen:
    frozen = Frozen(choice).eval().requires_grad_(False)
    return frozen.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]


class Viewer:
    """Embeds what several experts are to see, a stretch of the batch's rows at a time."""

    def __init__(self, sights: Sequence[Sight], device: torch.device) -> None:
        self.sights, self.device = sights, device
        self.backbones = [frozen_on(device, sight.backbone) for sight in sights]
        self.canvases = [
            Canvas(sight.imagers, frozen.network.pretrained_cfg).to(device)
            for sight, frozen in zip(sights, self.backbones, strict=True)
        ]

    def __call__(self, stretch: slice) -> dict[int, Tensor]:
        """By the sight's number, the embeddings of those of its rows that lie in the stretch."""
        parts = {}
        for number, sight in enumerate(self.sights):
            if (own := within(sight.rows, stretch)).start < own.stop:
                parts[number] = sight._replace(rows=sight.rows[own], sources=sight.sources[own])
        passes: dict[Any, dict[int, Tensor]] = defaultdict(dict)
        for number, images in self._drawn(parts).items():
            passes[self.backbones[number], images.shape[1:]][number] = images
        found = {}
        for (frozen, _), drawn in passes.items():
            counts = [len(images) for images in drawn.values()]
            outputs = [part.split(counts) for part in frozen(torch.cat(list(drawn.values())))]
            for number, own_outputs in zip(drawn, zip(*outputs, strict=True), strict=True):
                found[number] = embedding(own_outputs, parts[number].bands)
        return found

    def _drawn(self, parts: dict[int, Sight]) -> dict[int, Tensor]:
        sharing: dict[Hashable, dict[int, Sight]] = defaultdict(dict)
        drawn = {}
        for number, part in parts.items():
            first, *others = part.imagers
            key = first.groundwork_key() if isinstance(first, SharingImager) else None
            if key is not None and not others and part.sources.ndim == 2:
                sharing[key][number] = part
            else:
                drawn[number] = self.canvases[number](devices.sent(part.sources, self.device))
        for group in sharing.values():
            rows, firsts = np.unique(np.concatenate([p.rows for p in group.values()]), True)
            series = np.concatenate([part.sources for part in group.values()])[firsts]
            with in_full_precision():
                any_imager = next(iter(group.values())).imagers[0]
                groundwork = any_imager.groundwork(devices.sent(series, self.device))
                for number, part in group.items():
                    own = groundwork[devices.sent(np.searchsorted(rows, part.rows), self.device)]
                    drawn[number] = self.canvases[number].coloured([part.imagers[0].finish(own)])
        return drawn


def within(rows: Any, stretch: slice) -> slice:
    """The places of the sorted row numbers that lie in a stretch."""
    return slice(*np.searchsorted(rows, [stretch.start, stretch.stop]).tolist())
