"""GoogLeNet and SqueezeNet, which timm lacks, from torchvision and in the form that timm gives."""

import os
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from lcplug_core import UsageError

NAMES = ("googlenet", "squeezenet1_0", "squeezenet1_1")
IMAGENET = {"mean": (0.485, 0.456, 0.406), "std": (0.229, 0.224, 0.225)}
# GoogLeNet's weights come from TensorFlow, where an image runs from -1 to 1.
TENSORFLOW = {"mean": (0.5,) * 3, "std": (0.5,) * 3}


class Classic(nn.Module):
    """Gives the last two stages if `staged`, else the pooled output through `head`."""

    def __init__(
        self, layers: list[nn.Module], head: nn.Module, staged: bool, colours: Any
    ) -> None:
        super().__init__()
        last_pool = max(n for n, layer in enumerate(layers) if isinstance(layer, nn.MaxPool2d))
        self.early, self.late = (
            nn.Sequential(*layers[:last_pool]),
            nn.Sequential(*layers[last_pool:]),
        )
        self.head, self.staged, self.pretrained_cfg = head, staged, colours

    def forward(self, images: Tensor) -> Any:
        last = self.late(finer := self.early(images))
        return [finer, last] if self.staged else self.head(last.mean((2, 3)))


def opened(
    name: str, pretrained: bool, folder: str | None, num_classes: int = 0, **staging: Any
) -> Classic:
    from torchvision import models

    is_google = name == "googlenet"
    whole = models.get_model(name, **{"init_weights": True} if is_google else {})
    if pretrained:
        whole.load_state_dict(_weights(models.get_model_weights(name).IMAGENET1K_V1, folder))
    layers = (
        list(whole.features)
        if not is_google
        else [
            layer
            for part, layer in whole.named_children()
            if part.startswith(("conv", "max", "inc"))
        ]
    )
    head = nn.Linear(1024 if is_google else 512, num_classes) if num_classes else nn.Identity()
    return Classic(layers, head, bool(staging), TENSORFLOW if is_google else IMAGENET)


def _weights(published: Any, folder: str | None) -> Any:
    file = published.url.rpartition("/")[2]
    try:
        if folder is None and os.environ.get("HF_HUB_OFFLINE", "0") != "0":
            # The switch that stops timm's downloads stops these too.
            folder = os.path.join(torch.hub.get_dir(), "checkpoints")
        if folder is not None:
            return torch.load(Path(folder, file).expanduser(), "cpu", weights_only=True)
        return published.get_state_dict(progress=False, check_hash=True, weights_only=True)
    except Exception as error:
        raise UsageError(
            f"cannot load the backbone ({type(error).__name__}). With no network, put "
            f"torchvision's {file} in a folder, and name that as backbone_dir"
        ) from error
