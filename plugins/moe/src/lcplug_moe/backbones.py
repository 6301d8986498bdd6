"""Opens timm's networks, and feeds them images that are made on their own device."""

import logging
import re
import zlib
from collections.abc import Sequence
from pathlib import Path
from textwrap import shorten
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from lcplug_core import Array, LightCurve, UsageError, unknown_name
from lcplug_moe.protocols import DeviceImager

SMALL_BACKBONE = "mobilenetv3_small_100.lamb_in1k"
WEIGHTS_FILE = "model.safetensors"
COLOURS = 3


def require_plain_name(backbone: str) -> None:
    """timm also takes paths and others' repositories, which a model file must not choose."""
    if not re.fullmatch(r"\w+(\.[\w-]+)?", backbone, re.ASCII):
        raise ValueError(f"backbone takes one of timm's names, such as {SMALL_BACKBONE}")


def open_backbone(name: str, pretrained: bool, folder: str | None, **options: Any) -> Any:
    """timm's network of that name, with its weights from the hub or from `folder`."""
    import timm

    if not timm.is_model(name):
        raise UsageError(unknown_name("backbone", name, timm.list_models()))
    if pretrained and folder is not None:
        places = [Path(folder, inner, WEIGHTS_FILE).expanduser() for inner in (name, "")]
        if not (found := [place for place in places if place.is_file()]):
            raise UsageError(f"backbone_dir {folder} has no {WEIGHTS_FILE} for {name}")
        options["pretrained_cfg_overlay"] = {"file": str(found[0]), "custom_load": False}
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


def checksum(network: nn.Module) -> int:
    """Tells one set of weights from another. The network must still be on the CPU."""
    total = 0
    for weights in network.parameters():
        total = zlib.crc32(weights.detach().contiguous().numpy().tobytes(), total)
    return total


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
            # Half precision would lose the weak modes, and cuFFT takes it only at powers of two.
            with torch.autocast("cuda", enabled=False):
                drawn = [imager.transform(given) for imager in self.imagers]
            _require_one_size(drawn)
            given = torch.stack(drawn, dim=1)
        # A lone image is spread over the colours by broadcasting, which saves copying it.
        images = given if len(self.imagers) == 1 else given[:, self.colours]
        low, high = images.amin((2, 3), keepdim=True), images.amax((2, 3), keepdim=True)
        gain = 1 / ((high - low).clamp(min=1e-12) * self.scatter)
        images = torch.addcmul(-low * gain - self.mean / self.scatter, images, gain)
        if self.fixed_size:
            images = nn.functional.interpolate(images, self.fixed_size, mode="bilinear")
        return images.contiguous(memory_format=torch.channels_last)


def sources(imagers: Sequence[Any], curves: Sequence[LightCurve]) -> Array:
    """What a `Canvas` takes: the series if the imagers can draw from them, else their images."""
    if all(isinstance(imager, DeviceImager) for imager in imagers):
        return np.asarray(imagers[0].series(curves))
    drawn = [imager.images(curves) for imager in imagers]
    _require_one_size(drawn)
    return np.stack(drawn, axis=1, dtype=np.float32)


def _require_one_size(drawn: Sequence[Any]) -> None:
    shapes = {tuple(images.shape[1:]) for images in drawn}
    if len(shapes) > 1 or drawn[0].ndim != 3:
        raise UsageError(f"a backbone takes flat images of one size, not {sorted(shapes)}")
