"""What the owner of the devices does for the workers. Arrays come in, and arrays go back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from lcplug_core import Array, UsageError
from lcplug_moe import devices
from lcplug_moe.checkpoints import restore, under
from lcplug_moe.devices import CPU, sent
from lcplug_moe.frozen import Viewer, frozen_on, within
from lcplug_moe.gates import best
from lcplug_moe.loop import seeded
from lcplug_moe.neural import require_same_backbone
from lcplug_moe.owner import NotLoaded, Trained
from lcplug_moe.protocols import DeviceName
from lcplug_moe.scaling import Scaler
from lcplug_moe.sources import Backbone, Sight

MOST_MODELS = 3


@dataclass(frozen=True)
class Loaded:
    """A trained classifier, with its network and scalers on each device that has needed them."""

    trained: Trained
    copies: dict[torch.device, Any] = field(default_factory=dict)

    def on(self, device: torch.device) -> Any:
        with devices.LOADING:
            if device not in self.copies:
                self.copies[device] = self._restored().eval().requires_grad_(False).to(device)
            return self.copies[device]

    def _restored(self) -> nn.Module:
        own = self.trained
        weights = under("weights.", own.state)
        try:
            count = sum(name.endswith(".centre") for name in under("scalers.", weights))
            scalers = [Scaler(len(weights[f"scalers.{n}.centre"])) for n in range(count)]
            classes, sizes = int(own.state["classes"]), [scaler.size for scaler in scalers]
            with seeded(CPU, 0):
                network = own.classifier.network(own.pipeline, classes, sizes, new=False)
            whole = nn.ModuleDict({"network": network, "scalers": nn.ModuleList(scalers)})
            restore(whole, weights)
        except (IndexError, KeyError, RuntimeError, TypeError) as error:
            raise UsageError("the model's weights do not fit its recipe") from error
        return whole


_loaded: dict[str, Loaded] = {}


def _model(given: Trained | str) -> Loaded:
    with devices.LOADING:
        if isinstance(given, Trained):
            _loaded.setdefault(given.key, Loaded(given))
            for key in [key for key in _loaded if key != given.key][: 1 - MOST_MODELS]:
                del _loaded[key]
            given = given.key
        if given not in _loaded:
            raise NotLoaded
        return _loaded[given]


def checksum(backbone: Backbone) -> int:
    return frozen_on(CPU, backbone).checksum


def embed(device: DeviceName, sight: Sight) -> Array:
    with devices.lane(device) as lane:
        viewer = Viewer([sight], lane.device)
        return lane.map(lambda stretch: viewer(stretch)[0], len(sight.rows))


def scores(given: Trained | str, values: Array) -> Array:
    model = _model(given)
    with devices.lane(model.trained.classifier.device) as lane:
        whole = model.on(lane.device)

        def forward(stretch: slice) -> Tensor:
            own = sent(values[stretch], lane.device).float()
            return whole.network(whole.scalers[0](own) if whole.scalers else own)

        return lane.map(forward, len(values))


def route(given: Trained | str, summaries: Array, allowed: Array, top_k: int) -> Array:
    """A mask of each row's experts. The router is so small that no device would repay the wait."""
    whole = _model(given).on(CPU)
    if summaries.shape[1] != whole.scalers[0].size:
        raise UsageError("the segments are not as long as in training: use even_segments")
    with devices.lane("cpu"):
        routing = whole.network.router(whole.scalers[0](sent(summaries, CPU)))
        return best(routing.masked_fill(sent(~allowed, CPU), -torch.inf), top_k).numpy()


def mix(
    given: Trained | str,
    summaries: Array,
    chosen: Array,
    sights: Mapping[int, Sight],
    embeddings: Mapping[int, Array],
) -> Array:
    """The scores of the classes, then the experts' weights; NaN where a backbone gave that.

    Experts go by number. Those in `sights` are run here, and their embeddings stay on the device.
    """
    model, numbers = _model(given), list(sights)
    rows_of: Sequence[Array] = [np.flatnonzero(column) for column in chosen.T]
    with devices.lane(model.trained.classifier.device) as lane:
        whole, viewer = model.on(device := lane.device), Viewer(list(sights.values()), device)
        for number, frozen in zip(numbers, viewer.backbones, strict=True):
            require_same_backbone(model.trained.state["checksums"][number], frozen.checksum)

        def answer(stretch: slice) -> Tensor:
            seen = {numbers[place]: found.float() for place, found in viewer(stretch).items()}
            tokens = torch.zeros(
                *chosen[stretch].shape, model.trained.classifier.width, device=device
            )
            # The heads are small, and a feature may be too large for half precision.
            with torch.autocast(device.type, enabled=False):
                for number, rows in enumerate(rows_of):
                    if (own := within(rows, stretch)).start == own.stop:
                        continue
                    values = (
                        seen[number] if number in seen else sent(embeddings[number][own], device)
                    )
                    token = whole.network.encoders[number](whole.scalers[1 + number](values))
                    if number in seen:
                        # The scaler would hide a fault, as it does a feature that is unknown.
                        token = token.where(values.isfinite().all(1, keepdim=True), torch.nan)
                    tokens[sent(rows[own] - stretch.start, device), number] = token
                scaled = whole.scalers[0](sent(summaries[stretch], device))
                return torch.cat(
                    whole.network(tokens, scaled, sent(chosen[stretch], device)), dim=1
                )

        return lane.map(answer, len(chosen))
