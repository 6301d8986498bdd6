"""Makes numbers and pictures small, and safe inside a page. `assets/unpack.js` undoes it."""

import json
import math
import zlib
from base64 import b64encode
from io import BytesIO
from typing import Any

import numpy as np

from lcplug_core import Array

VALUE_STEPS = 2**16 - 1
# Five seconds in ten years, which is fine enough to fold at.
TIME_STEPS = 2**26
IMAGE_PIXELS = 96


def packed(values: Array, steps: int = VALUE_STEPS) -> dict[str, Any]:
    """Whole steps above the lowest value, as differences, with like bytes together, deflated."""
    low, step = float(values.min()), float(np.ptp(values)) / steps or 1.0
    counts = np.rint((values - low) / step).astype("<u2" if steps <= VALUE_STEPS else "<u4")
    counts[1:] = np.diff(counts)
    planes = counts.view(np.uint8).reshape(len(values), -1).T
    deflated = b64encode(zlib.compress(planes.tobytes(), 1)).decode()
    return {"low": low, "step": step, "width": len(planes), "deflated": deflated}


def image_address(image: Array) -> str:
    """A small picture in false colour, as a `data:` address."""
    from matplotlib import colormaps
    from PIL import Image

    if np.ndim(image) != 2:
        raise ValueError(f"an image must have two dimensions, not {np.ndim(image)}")
    pixels = np.ma.masked_invalid(np.asarray(image, np.float32))
    scaled = ((pixels - pixels.min()) / (pixels.max() - pixels.min() or 1)).filled(0)
    picture = Image.fromarray(scaled)
    picture.thumbnail((IMAGE_PIXELS, IMAGE_PIXELS), Image.Resampling.BOX)
    colours = colormaps["viridis"](np.asarray(picture), bytes=True)[..., :3]
    Image.fromarray(colours).save(stream := BytesIO(), "webp", quality=50, method=0)
    return data_address("image/webp", stream.getvalue())


def data_address(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{b64encode(content).decode()}"


def number(value: float) -> float | None:
    """JSON has no NaN."""
    return float(value) if math.isfinite(value) else None


def script_json(content: Any) -> str:
    """JSON in which no text can close its script element."""
    return json.dumps(content, separators=(",", ":"), allow_nan=False).replace("<", r"\u003c")
