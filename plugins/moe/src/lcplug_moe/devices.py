"""Chooses the device and the precision, and fits the batches to its memory."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from lcplug_core import Array, UsageError

DeviceName = Literal["auto", "cpu", "cuda"]

# A CPU is quickest on what fits its cache, and a GPU on what keeps it busy.
SEGMENTS_AT_ONCE = {"cpu": 16, "cuda": 1024}


def choose(name: DeviceName) -> torch.device:
    if name == "cpu" or (name == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    if not torch.cuda.is_available():
        raise UsageError("device is cuda, but torch finds no CUDA device; use cpu or auto")
    return torch.device("cuda", torch.cuda.current_device())


def mixed_precision(device: torch.device) -> torch.autocast:
    """Half precision on CUDA, where every card has it and it keeps more digits than bfloat16."""
    return torch.autocast("cuda", torch.float16, enabled=device.type == "cuda")


def sent(array: Array, device: torch.device) -> Tensor:
    """A copy to the device, after which torch does not wait for it."""
    return torch.from_numpy(np.ascontiguousarray(array)).to(device, non_blocking=True)


@dataclass
class BatchSize:
    """A batch size that halves, and stays so, whenever the device's memory runs out."""

    size: int

    def run[Result](self, work: Callable[[int], Result]) -> Result:
        """Call `work(size)` until it fits. It must be safe to start again."""
        while True:
            try:
                return work(self.size)
            except torch.cuda.OutOfMemoryError:
                if self.size == 1:
                    raise UsageError(
                        "the device has too little memory for even one segment; use device cpu"
                    ) from None
            # Only out here has the traceback let go of the failed attempt's tensors.
            torch.cuda.empty_cache()
            self.size //= 2
            logging.getLogger("lcplug").warning("out of memory: batches are now %d", self.size)

    def map(self, compute: Callable[[slice], Tensor], count: int) -> Array:
        """Compute `count` rows in batches. The host waits for the device once, at the end."""

        def in_batches(size: int) -> Array:
            parts = [compute(slice(start, start + size)) for start in range(0, count, size)]
            return torch.cat(parts).float().cpu().numpy()

        with torch.no_grad():
            return self.run(in_batches)
