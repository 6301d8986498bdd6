"""Networks that read the scaled series itself, with no image."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from lcplug_core import Array, Batch, Pipeline, UsageError
from lcplug_moe.neural import Neural

MOST_WIDTH, MOST_LAYERS = 512, 24
HEADS = 4


@dataclass(frozen=True)
class _OnSeries(Neural):
    epochs: int = 14
    batch_size: int = 32
    learning_rate: float = 2e-3
    width: int = 32

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 < self.width <= MOST_WIDTH or self.width % HEADS:
            raise ValueError(f"width must be a multiple of {HEADS}, up to {MOST_WIDTH}")

    def inputs(self, batch: Batch) -> list[Array]:
        if (series := batch.images("series")).shape[1] != 1:
            raise UsageError("the imager 'series' must give one row, as lcplug-imaging's does")
        return [series]


@dataclass(frozen=True)
class _Layered(_OnSeries):
    layers: int = 2

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 < self.layers <= MOST_LAYERS:
            raise ValueError(f"layers must be from 1 to {MOST_LAYERS}, not {self.layers}")


@dataclass(frozen=True)
class ResNet1d(_OnSeries):
    """Fifteen residual blocks in five stages. The first has `width` channels, and each doubles."""

    width: int = 8

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.width > MOST_WIDTH // 4:
            raise ValueError(f"width must be at most {MOST_WIDTH // 4}, not {self.width}")

    def network(self, pipeline: Pipeline, classes: int, sizes: Sequence[int], new: bool) -> Any:
        from lcplug_moe.layers import resnet

        return resnet(classes, self.width)


@dataclass(frozen=True)
class BiLstm(_Layered):
    """Convolutions, `layers` of LSTM in both directions, and attention over time."""

    def network(self, pipeline: Pipeline, classes: int, sizes: Sequence[int], new: bool) -> Any:
        from lcplug_moe.layers import bilstm

        return bilstm(classes, self.width, self.layers)


@dataclass(frozen=True)
class ConvTransformer(_Layered):
    """Convolutions, `layers` of Transformer encoder, and attention over time."""

    def network(self, pipeline: Pipeline, classes: int, sizes: Sequence[int], new: bool) -> Any:
        from lcplug_moe.layers import transformer

        return transformer(classes, self.width, self.layers, HEADS)
