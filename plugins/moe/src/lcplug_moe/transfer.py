"""Transfer learning: one imager, and a backbone with a new last layer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from lcplug_core import Array, Batch, Pipeline, UsageError
from lcplug_moe.experts import Cwt
from lcplug_moe.neural import Neural
from lcplug_moe.sources import SMALL_BACKBONE, require_plain_name, sources


@dataclass(frozen=True)
class Transfer(Neural):
    """Learns from the pipeline's imagers: one as a grey image, or up to three as its colours.

    A `frozen` backbone sees each segment once, and stays out of the model file. Otherwise all of
    it is trained and stored. Its weights come from `backbone_dir`, else from its hub.
    """

    backbone: str = SMALL_BACKBONE
    pretrained: bool = True
    frozen: bool = True
    backbone_dir: str | None = None

    local: ClassVar = (*Neural.local, "backbone_dir")

    def __post_init__(self) -> None:
        super().__post_init__()
        require_plain_name(self.backbone)

    @property
    def scaled(self) -> bool:
        return self.frozen

    def inputs(self, batch: Batch) -> list[Array]:
        expert = self._expert(batch.pipeline)
        if self.frozen:
            return [batch.kept(expert, expert.embed)]
        return [sources([s.component for s in batch.pipeline.steps["imagers"]], batch.curves)]

    def checksums(self, batch: Batch) -> list[int]:
        return [self._expert(batch.pipeline).checksum(batch)] if self.frozen else []

    def network(self, pipeline: Pipeline, classes: int, sizes: Sequence[int], new: bool) -> Any:
        import torch

        from lcplug_moe.backbones import Canvas, open_backbone
        from lcplug_moe.loop import Chain

        if self.frozen:
            return Chain(torch.nn.Linear(sizes[0], classes))
        pretrained = self.pretrained and new
        backbone = open_backbone(self.backbone, pretrained, self.backbone_dir, num_classes=classes)
        canvas = Canvas([s.component for s in pipeline.steps["imagers"]], backbone.pretrained_cfg)
        return Chain(canvas, backbone.to(memory_format=torch.channels_last))

    def _expert(self, pipeline: Pipeline) -> Cwt:
        names = tuple(step.name for step in pipeline.steps["imagers"])
        try:
            return Cwt(names, self.backbone, self.pretrained, bands=0)
        except ValueError as error:
            raise UsageError(f"in pipeline '{pipeline.name}': {error}") from error
