"""Brings any expert's numbers to a size and a length that a small network can learn from."""

import warnings

import numpy as np
import torch
from torch import Tensor, nn

from lcplug_core import Array

# Longer vectors are cut to their principal components, which makes an epoch nearly free.
LONGEST, COMPONENTS = 256, 96
SAMPLE = 3000
FURTHEST = 6.0


class Scaler(nn.Module):
    """Centres and scales robustly, tames outliers, and puts what is unknown at the centre."""

    centre: Tensor
    spread: Tensor
    basis: Tensor | None

    def __init__(self, size: int) -> None:
        super().__init__()
        self.size = size if size <= LONGEST else COMPONENTS
        self.register_buffer("centre", torch.zeros(size))
        self.register_buffer("spread", torch.ones(size))
        self.register_buffer("basis", None if size <= LONGEST else torch.zeros(size, COMPONENTS))

    def forward(self, values: Tensor) -> Tensor:
        scaled = self._scaled(values)
        return scaled if self.basis is None else scaled @ self.basis

    def learn(self, values: Array, weights: Array, seed: int) -> None:
        """Fit to a sample of the rows, drawn by their weights. Those with none are never seen."""
        sample = values[np.random.default_rng(seed).choice(len(values), SAMPLE, p=weights)]
        sample[np.isinf(sample)] = np.nan
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", RuntimeWarning)  # A feature may be NaN throughout.
            quantile = np.nanquantile if np.isnan(sample).any() else np.quantile
            cuts = np.nan_to_num(quantile(sample, [0.01, 0.16, 0.5, 0.84, 0.99], axis=0))
        # A unit that seldom fires has no spread in its middle.
        spread = np.maximum((cuts[3] - cuts[1]) / 2, (cuts[4] - cuts[0]) / 12)
        self.centre[:] = torch.from_numpy(cuts[2])
        self.spread[:] = torch.from_numpy(np.where(spread > 1e-6, spread, 1))
        if self.basis is not None:
            _, strengths, axes = torch.pca_lowrank(self._scaled(torch.tensor(sample)), COMPONENTS)
            # Half whitened: fine detail counts, yet less than the main differences.
            gains = (strengths + 1e-3 * strengths[0] + 1e-12) ** -0.5
            size = (gains * strengths).square().mean().sqrt().clamp(min=1e-12) / SAMPLE**0.5
            self.basis[:] = axes * gains / size

    def _scaled(self, values: Tensor) -> Tensor:
        deviations = (values - self.centre).div_(FURTHEST * self.spread)
        return deviations.nan_to_num_(0.0).tanh_().mul_(FURTHEST)
