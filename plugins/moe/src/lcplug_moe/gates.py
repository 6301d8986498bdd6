"""The mixture's network: a head for each expert, the paper's dual gate, and a cheap router."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from lcplug_moe.loop import Network

# The paper's gate reads the first three statistics: the mean, the scatter and the second moment.
GATE_STATISTICS = 3
TINY = 1e-12
# Experts that never err in training would give the gate nothing to choose by.
INPUT_DROPOUT = 0.45
SMOOTHING = 0.02
EXCLUDED = -1e4


class DualGate(nn.Module):
    """Weighs the chosen experts by self-attention among their tokens, and by the statistics."""

    def __init__(self, experts: int, width: int) -> None:
        super().__init__()
        self.identities = nn.Parameter(0.1 * torch.randn(experts, width))
        self.query_key_value = nn.Linear(width, 3 * width)
        self.response = nn.Linear(width, 1)
        self.by_statistics = nn.Linear(GATE_STATISTICS, experts)
        self.mix = nn.Parameter(torch.zeros(()))

    def forward(self, tokens: Tensor, summaries: Tensor, chosen: Tensor) -> Tensor:
        """The logarithms of the weights. The token of an expert that is not chosen is ignored."""
        tokens = tokens + self.identities
        query, key, value = self.query_key_value(tokens).chunk(3, dim=2)
        likeness = (query @ key.mT).float() / tokens.shape[2] ** 0.5
        attention = likeness.masked_fill(~chosen[:, None], EXCLUDED).softmax(dim=2)
        by_attention = self.response(tokens + attention @ value)[..., 0]
        by_statistics = self.by_statistics(summaries[:, :GATE_STATISTICS])
        share = self.mix.sigmoid()
        scores = share * by_attention.float() + (1 - share) * by_statistics.float()
        return scores.masked_fill(~chosen, EXCLUDED).log_softmax(dim=1)


class MixtureNetwork(Network):
    """`sizes` are those of the scaled summary, then of each expert's scaled embedding."""

    def __init__(
        self, classes: int, sizes: Sequence[int], width: int, top_k: int, entropy: float
    ) -> None:
        super().__init__()
        self.top_k, self.entropy, experts = top_k, entropy, len(sizes) - 1
        self.encoders = nn.ModuleList(
            nn.Sequential(nn.Dropout(INPUT_DROPOUT), nn.Linear(size, width), nn.GELU())
            for size in sizes[1:]
        )
        self.heads = nn.Parameter(torch.zeros(experts, width, classes))
        self.biases = nn.Parameter(torch.zeros(experts, classes))
        self.gate = DualGate(experts, width)
        self.router = nn.Sequential(
            nn.Linear(sizes[0], width), nn.GELU(), nn.Linear(width, experts)
        )

    def opinions(self, tokens: Tensor) -> Tensor:
        """Each expert's own scores of the classes."""
        return torch.einsum("new,ewc->nec", tokens, self.heads).float() + self.biases

    def forward(self, tokens: Tensor, summaries: Tensor, chosen: Tensor) -> tuple[Tensor, Tensor]:
        """The scores of the classes, and the experts' weights."""
        weights = self.gate(tokens, summaries, chosen).exp()
        return _mixed(weights, self.opinions(tokens)), weights

    def losses(self, inputs: Sequence[Tensor], targets: Tensor) -> Tensor:
        summaries, *embeddings = inputs
        encoded = [encode(x) for encode, x in zip(self.encoders, embeddings, strict=True)]
        tokens, routing = torch.stack(encoded, dim=1), self.router(summaries).float()
        if not self.training:
            return _mistakes(self(tokens, summaries, best(routing, self.top_k))[0], targets)
        opinions = self.opinions(tokens)
        alone = _mistakes(opinions.mT, targets[:, None].expand(-1, len(encoded))).mean(dim=1)
        log_weights = self.gate(tokens, summaries, torch.ones_like(routing, dtype=torch.bool))
        weights = log_weights.exp()
        # Any k may be asked for later, so each row gets its own, and a roughly routed choice.
        k = torch.randint(1, len(encoded) + 1, (len(targets), 1), device=targets.device)
        chosen = best(routing.detach() + torch.randn_like(routing), k)
        sparse = _mixed(self.gate(tokens, summaries, chosen).exp(), opinions)
        together = _mistakes(_mixed(weights, opinions), targets) + _mistakes(sparse, targets)
        agreement = nn.functional.cross_entropy(routing, weights.detach(), reduction="none")
        return alone + together / 2 + agreement + self.entropy * entropy_term(log_weights)


def best(routing: Tensor, k: int | Tensor) -> Tensor:
    """A mask of the k highest in each row."""
    return routing.argsort(dim=1, descending=True, stable=True).argsort(dim=1) < k


def entropy_term(log_weights: Tensor) -> Tensor:
    """Low when each row leans on few experts and the batch on all of them evenly."""
    weights = log_weights.exp()
    use = weights.mean(dim=0)
    return -(weights * log_weights).sum(dim=1) + (use * (use + TINY).log()).sum()


def _mixed(weights: Tensor, opinions: Tensor) -> Tensor:
    return (weights[..., None] * opinions).sum(dim=1)


def _mistakes(scores: Tensor, targets: Tensor) -> Tensor:
    return nn.functional.cross_entropy(scores, targets, reduction="none", label_smoothing=SMOOTHING)
