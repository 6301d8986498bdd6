"""The sparse mixture of experts. An expert that is not chosen makes no image and no pass."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np

from lcplug_core import Array, Batch, Pipeline, State, UsageError, require_positive, unknown_name
from lcplug_core.numerics.odds import softmax
from lcplug_moe.experts import Cwt
from lcplug_moe.neural import Neural, require_same_backbone
from lcplug_moe.owner import Trained, trained
from lcplug_moe.protocols import FrozenExpert, MaskingExpert
from lcplug_moe.summary import summary

MOST_WIDTH = 2048
# Spares memory, since a summary's workings are several times the size of its series.
SUMMARIES_AT_ONCE = 128


@dataclass(frozen=True)
class Mixture(Neural):
    """Mixes the pipeline's experts, running at most `top_k` of them on each segment.

    `only_experts` keeps the router to those named. `entropy` weighs the term that keeps each
    segment's routing sharp and the use of experts even.
    """

    epochs: int = 14
    batch_size: int = 256
    learning_rate: float = 3e-3
    top_k: int = 3
    only_experts: tuple[str, ...] = ()
    width: int = 96
    entropy: float = 0.01
    backbone_dir: str | None = None

    adjustable: ClassVar = ("top_k", "only_experts")
    local: ClassVar = (*Neural.local, "backbone_dir")

    def __post_init__(self) -> None:
        super().__post_init__()
        require_positive(self, "top_k")
        if not 0 < self.width <= MOST_WIDTH:
            raise ValueError(f"width must be from 1 to {MOST_WIDTH}, not {self.width}")
        if self.entropy < 0:
            raise ValueError(f"entropy must be at least 0, not {self.entropy}")

    @property
    def scaled(self) -> bool:
        return True

    def inputs(self, batch: Batch) -> Iterator[Array]:
        self._allowed(batch.pipeline)
        yield _summaries(batch)
        for step in batch.pipeline.steps["experts"]:
            if isinstance(step.component, MaskingExpert) and step.component.masked_share:
                yield batch.kept(("masked", step.name), step.component.embed_masked)
            else:
                yield _embeddings(batch, step.name)

    def checksums(self, batch: Batch) -> list[int]:
        return [_checksum(step.component, batch) for step in batch.pipeline.steps["experts"]]

    def network(self, pipeline: Pipeline, classes: int, sizes: Sequence[int], new: bool) -> Any:
        from lcplug_moe.gates import MixtureNetwork

        return MixtureNetwork(classes, sizes, self.width, self.top_k, self.entropy)

    def predict(self, state: State, batch: Batch) -> Array:
        return softmax(self._answers(state, batch)[:, : int(state["classes"])].astype(float))

    def columns(self, state: State, batch: Batch) -> dict[str, Array]:
        weights = self._answers(state, batch)[:, int(state["classes"]) :].astype(float)
        names = [f"w_{step.name}" for step in batch.pipeline.steps["experts"]]
        return dict(zip(names, weights.T, strict=True))

    def coordinates(self, state: State, batch: Batch) -> Array:
        return _summaries(batch)

    def _allowed(self, pipeline: Pipeline) -> Array:
        names = [step.name for step in pipeline.steps["experts"]]
        if not names:
            raise UsageError(f"pipeline '{pipeline.name}' has no experts to mix")
        for name in set(self.only_experts).difference(names):
            raise UsageError(unknown_name("expert", name, names))
        return np.isin(names, self.only_experts or names)

    def _answers(self, state: State, batch: Batch) -> Array:
        """The scores of the classes, then the weights of the experts."""
        model = trained(self, batch.pipeline, state)
        return batch.kept(model.key, partial(self._routed, model))

    def _routed(self, model: Trained, batch: Batch) -> Array:
        allowed, summaries = self._allowed(batch.pipeline), _summaries(batch)
        chosen = model.ask("route", summaries, allowed, min(self.top_k, int(allowed.sum())))
        sights, embeddings = {}, {}
        for number, step in enumerate(batch.pipeline.steps["experts"]):
            if not len(rows := np.flatnonzero(chosen[:, number])):
                continue
            own, expert = batch.take(rows), step.component
            is_known = all(("experts", step.name) in segment.results for segment in own.segments)
            if type(expert).embed is Cwt.embed and not is_known:
                sights[number] = expert.sight(own, own.curves, rows)
            else:
                require_same_backbone(model.state["checksums"][number], _checksum(expert, batch))
                embeddings[number] = _embeddings(own, step.name)
        return model.ask("mix", summaries, chosen, sights, embeddings)


def _summaries(batch: Batch) -> Array:
    def summarise(rest: Batch) -> Array:
        series = rest.images("series")[:, 0]
        starts = range(0, len(series), SUMMARIES_AT_ONCE)
        return np.concatenate([summary(series[n : n + SUMMARIES_AT_ONCE]) for n in starts])

    return batch.kept("summary for routing", summarise)


def _embeddings(batch: Batch, expert: str) -> Array:
    # A number too large for single precision becomes infinite, which the scaler tames.
    with np.errstate(over="ignore"):
        return batch.embeddings(expert).reshape(len(batch), -1).astype(np.float32, copy=False)


def _checksum(expert: object, batch: Batch) -> int:
    return int(expert.checksum(batch)) if isinstance(expert, FrozenExpert) else 0
