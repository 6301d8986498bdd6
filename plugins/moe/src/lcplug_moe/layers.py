"""The networks that read the scaled series itself."""

import torch
from torch import Tensor, nn

from lcplug_moe.loop import Chain

KERNEL = 5
STAGES, BLOCKS_IN_STAGE = 5, 3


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


def resnet(classes: int, width: int) -> Chain:
    widths = [width << stage for stage in range(STAGES) for _ in range(BLOCKS_IN_STAGE)]
    return Chain(
        *(convolution(1, width, 2), nn.ReLU()),
        *map(Residual, [width, *widths], widths, strict=False),
        *(nn.AdaptiveAvgPool1d(1), nn.Flatten(), nn.Linear(widths[-1], classes)),
    )


def bilstm(classes: int, width: int, layers: int) -> Chain:
    return Chain(
        Tokens(width),
        BothWays(width, layers),
        AttentionPool(2 * width),
        nn.Linear(2 * width, classes),
    )


def transformer(classes: int, width: int, layers: int, heads: int) -> Chain:
    encoders = [
        nn.TransformerEncoderLayer(
            width, heads, 2 * width, dropout=0, batch_first=True, norm_first=True
        )
        for _ in range(layers)
    ]
    return Chain(
        *(Tokens(width), Positions(), *encoders, nn.LayerNorm(width)),
        *(AttentionPool(width), nn.Linear(width, classes)),
    )
