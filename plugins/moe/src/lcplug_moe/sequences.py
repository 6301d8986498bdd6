"""Networks that read the scaled series itself, with no image."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from lcplug_core import Array, Batch, Pipeline, UsageError
from lcplug_moe.neural import Chain, Neural
from lcplug_moe.training import Network

MOST_WIDTH, MOST_LAYERS = 512, 24
KERNEL = 5
STAGES, BLOCKS_IN_STAGE = 5, 3
HEADS = 4


def convolution(given: int, made: int, stride: int = 1, kernel: int = KERNEL) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv1d(given, made, kernel, stride, kernel // 2, bias=False), nn.BatchNorm1d(made)
    )


class Residual(nn.Module):
    def __init__(self, given: int, made: int) -> None:
        super().__init__()
        stride = made // given
        self.path = nn.Sequential(
            convolution(given, made, stride), nn.ReLU(), convolution(made, made)
        )
        self.shortcut = nn.Identity() if stride == 1 else convolution(given, made, stride, 1)

    def forward(self, given: Tensor) -> Tensor:
        return torch.relu(self.path(given) + self.shortcut(given))


class Tokens(nn.Module):
    """Convolutions that turn the series into a vector for every eighth point."""

    def __init__(self, width: int) -> None:
        super().__init__()
        steps = [(convolution(given, width, 2), nn.ReLU()) for given in (1, width, width)]
        self.layers = nn.Sequential(*(layer for step in steps for layer in step))

    def forward(self, series: Tensor) -> Tensor:
        return self.layers(series).mT


class Positions(nn.Module):
    """Adds sines and cosines of each token's place, without which attention has no order."""

    def forward(self, tokens: Tensor) -> Tensor:
        places, half = torch.arange(tokens.shape[1], device=tokens.device), tokens.shape[2] // 2
        angles = places[:, None] * 1000 ** -(torch.arange(half, device=tokens.device) / half)
        return tokens + torch.cat([angles.sin(), angles.cos()], dim=1)


class BothWays(nn.Module):
    def __init__(self, width: int, layers: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(width, width, layers, batch_first=True, bidirectional=True)

    def forward(self, tokens: Tensor) -> Tensor:
        return self.lstm(tokens)[0]


class AttentionPool(nn.Module):
    """The mean of the tokens, weighted by a learnt score for each."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.score = nn.Sequential(nn.Linear(width, width), nn.Tanh(), nn.Linear(width, 1))

    def forward(self, tokens: Tensor) -> Tensor:
        return (self.score(tokens).softmax(dim=1) * tokens).sum(dim=1)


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

    def network(self, pipeline: Pipeline, classes: int, sizes: Sequence[int], new: bool) -> Network:
        widths = [self.width << stage for stage in range(STAGES) for _ in range(BLOCKS_IN_STAGE)]
        return Chain(
            *(convolution(1, self.width, 2), nn.ReLU()),
            *map(Residual, [self.width, *widths], widths, strict=False),
            *(nn.AdaptiveAvgPool1d(1), nn.Flatten(), nn.Linear(widths[-1], classes)),
        )


@dataclass(frozen=True)
class BiLstm(_Layered):
    """Convolutions, `layers` of LSTM in both directions, and attention over time."""

    def network(self, pipeline: Pipeline, classes: int, sizes: Sequence[int], new: bool) -> Network:
        return Chain(
            Tokens(self.width),
            BothWays(self.width, self.layers),
            AttentionPool(2 * self.width),
            nn.Linear(2 * self.width, classes),
        )


@dataclass(frozen=True)
class ConvTransformer(_Layered):
    """Convolutions, `layers` of Transformer encoder, and attention over time."""

    def network(self, pipeline: Pipeline, classes: int, sizes: Sequence[int], new: bool) -> Network:
        encoders = [
            nn.TransformerEncoderLayer(
                self.width, HEADS, 2 * self.width, dropout=0, batch_first=True, norm_first=True
            )
            for _ in range(self.layers)
        ]
        return Chain(
            *(Tokens(self.width), Positions(), *encoders, nn.LayerNorm(self.width)),
            *(AttentionPool(self.width), nn.Linear(self.width, classes)),
        )
