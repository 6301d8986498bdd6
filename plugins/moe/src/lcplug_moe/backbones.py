"""Opens the backbones, and feeds them images that are made on their own device."""

import logging
import zlib
from collections.abc import Sequence
from pathlib import Path
from textwrap import shorten
from typing import Any

import torch
from torch import Tensor, nn

from lcplug_core import UsageError, unknown_name
from lcplug_moe import classics
from lcplug_moe.sources import COLOURS, require_one_size

WEIGHTS_FILE = "model.safetensors"


def open_backbone(name: str, pretrained: bool, folder: str | None, **options: Any) -> Any:
    """The network of that name, with its weights from its makers or from `folder`."""
    import timm

    if name in classics.NAMES:
        return classics.opened(name, pretrained, folder, **options)
    if not timm.is_model(name):
        raise UsageError(unknown_name("backbone", name, [*timm.list_models(), *classics.NAMES]))
    if pretrained and folder is not None:
        places = [Path(folder, inner, WEIGHTS_FILE).expanduser() for inner in (name, "")]
        if not (found := [place for place in places if place.is_file()]):
            raise UsageError(f"backbone_dir {folder} has no {WEIGHTS_FILE} for {name}")
        options["pretrained_cfg_overlay"] = {"file": str(found[0]), "custom_load": False}
    elif pretrained and (cached := _cached(name)):
        options["pretrained_cfg_overlay"] = {"file": cached, "custom_load": False}
    # timm warns of the head that we leave out, and the hub's client of each request.
    loggers = [logging.getLogger(library) for library in ("timm", "huggingface_hub")]
    levels = [logger.level for logger in loggers]
    try:
        for logger in loggers:
            logger.setLevel(logging.ERROR)
        return timm.create_model(name, pretrained=pretrained, **options)
    except Exception as error:
        cause = shorten(f"{type(error).__name__}: {error}", 160, placeholder=" ...")
        remedy = (
            f". With no network, put timm's weights for it in a folder as {WEIGHTS_FILE}, "
            "and name that as backbone_dir (--set model.backbone_dir=FOLDER)"
        )
        raise UsageError(
            f"cannot load the backbone {name} ({cause}){remedy * (pretrained and not folder)}"
        ) from error
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)


def _cached(name: str) -> str | None:
    """Weights that were downloaded before, so that a run need not ask the hub about them."""
    import timm
    from huggingface_hub import try_to_load_from_cache

    try:
        repository = timm.get_pretrained_cfg(name).hf_hub_id
    except RuntimeError, AttributeError:  # An unknown tag, of which loading will tell.
        return None
    found = repository and try_to_load_from_cache(repository, WEIGHTS_FILE)
    return found if isinstance(found, str) else None


def checksum(network: nn.Module) -> int:
    """Tells one set of weights from another. The network must still be on the CPU."""
    total = 0
    for weights in network.parameters():
        total = zlib.crc32(weights.detach().contiguous().numpy().tobytes(), total)
    return total


def in_full_precision() -> torch.autocast:
    """Half precision would lose the weak modes, and cuFFT takes it only at powers of two."""
    return torch.autocast("cuda", enabled=False)


class Canvas(nn.Module):
    """Turns `sources` into a backbone's input: imagers as colours, each image stretched to [0, 1].

    Imagers with a `transform` run on the device. Any other makes its images on the host.
    """

    colours: Tensor
    mean: Tensor
    scatter: Tensor

    def __init__(self, imagers: Sequence[Any], settings: dict[str, Any]) -> None:
        super().__init__()
        self.imagers = imagers
        self.fixed_size = settings["input_size"][1:] if settings.get("fixed_input_size") else None
        self.register_buffer("colours", torch.arange(COLOURS) % len(imagers), persistent=False)
        for name, key in (("mean", "mean"), ("scatter", "std")):
            values = torch.tensor(settings[key], dtype=torch.float32)
            self.register_buffer(name, values[:, None, None], persistent=False)

    def extra_repr(self) -> str:
        """A network's description names its checkpoint, so it must cover the imagers."""
        return repr(self.imagers)

    def forward(self, given: Tensor) -> Tensor:
        if given.ndim == 2:
            with in_full_precision():
                return self.coloured([imager.transform(given) for imager in self.imagers])
        return self._stretched(given)

    def coloured(self, drawn: Sequence[Tensor]) -> Tensor:
        require_one_size(drawn)
        return self._stretched(torch.stack(list(drawn), dim=1))

    def _stretched(self, given: Tensor) -> Tensor:
        # A lone image is spread over the colours by broadcasting, which saves copying it.
        images = given if len(self.imagers) == 1 else given[:, self.colours]
        low, high = images.amin((2, 3), keepdim=True), images.amax((2, 3), keepdim=True)
        gain = 1 / ((high - low).clamp(min=1e-12) * self.scatter)
        images = torch.addcmul(-low * gain - self.mean / self.scatter, images, gain)
        if self.fixed_size:
            images = nn.functional.interpolate(images, self.fixed_size, mode="bilinear")
        return images.contiguous(memory_format=torch.channels_last)
