"""Chooses the device and the precision, fits the batches to its memory, and knows its faults."""

import atexit
import gc
import logging
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from queue import LifoQueue
from threading import RLock, current_thread, main_thread
from typing import Any

import numpy as np
import torch
from torch import Tensor

from lcplug_core import Array, UsageError
from lcplug_moe.protocols import DeviceName

# torch brings in Triton, which reports leaks if the command line skips its last collection.
atexit.unregister(gc.freeze)

CPU = torch.device("cpu")
# A CPU is quickest on what fits its cache, and a GPU on what keeps it busy.
SEGMENTS_AT_ONCE = {"cpu": 12, "cuda": 1024, "mps": 128}
# While one of a card's lanes computes, the other copies.
LANES_PER_CARD = 2
# Building a network seeds torch for a while, so threads take turns at it.
LOADING = RLock()
# cuBLAS, cuFFT and cuDNN allocate for themselves, and torch passes on a plain RuntimeError.
SHORTAGE = re.compile(
    "out of memory|can't allocate memory|_ALLOC_FAILED"
    "|CUBLAS_STATUS_NOT_INITIALIZED|CUFFT_INTERNAL_ERROR"
)
FAULT = re.compile(r"\b(CUDA|cuBLAS|CUBLAS|cuFFT|cuDNN|NCCL|MPS|Metal)")


def choose(name: DeviceName) -> torch.device:
    if name == "cpu" or (name == "auto" and not torch.cuda.is_available()):
        return CPU
    kind = "mps" if name == "mps" else "cuda"
    if not (torch.backends.mps if name == "mps" else torch.cuda).is_available():
        raise UsageError(
            f"device is {kind}, but torch finds no {kind.upper()} device; use cpu or auto"
        )
    return torch.device(kind, 0 if name == "mps" else torch.cuda.current_device())


def mixed_precision(device: torch.device) -> torch.autocast:
    """Half precision on CUDA, where every card has it and it keeps more digits than bfloat16."""
    return torch.autocast("cuda", torch.float16, enabled=device.type == "cuda")


def sent(array: Array, device: torch.device) -> Tensor:
    """A copy to the device. From pinned memory, the host need not wait for it."""
    values = torch.from_numpy(np.require(array, requirements=["C", "W"]))
    return (
        values.pin_memory().to(device, non_blocking=True)
        if device.type == "cuda"
        else values.to(device)
    )


@contextmanager
def stopping_at_faults() -> Iterator[None]:
    """A device that has failed fails for every curve after, so it must not cost a row each."""
    try:
        yield
    except RuntimeError as error:
        if not (FAULT.search(str(error)) or SHORTAGE.search(str(error))):
            raise
        cause = str(error).partition("\n")[0]
        raise UsageError(
            f"the device failed ({cause}); mend it or use device cpu, and resume"
        ) from error


@dataclass
class BatchSize:
    """A batch size that halves, and stays so, whenever the device's memory runs out."""

    size: int

    def run[Result](self, work: Callable[[int], Result]) -> Result:
        """Call `work(size)` until it fits. It must be safe to start again."""
        while True:
            try:
                return work(self.size)
            except RuntimeError as error:
                if not isinstance(error, torch.OutOfMemoryError) and not SHORTAGE.search(
                    str(error)
                ):
                    raise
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
            parts = [
                compute(slice(start, min(start + size, count))) for start in range(0, count, size)
            ]
            return torch.cat(parts).float().cpu().numpy()

        with torch.no_grad():
            return self.run(in_batches)


@dataclass(frozen=True)
class Lane:
    """A device, with a stream of its own if it is a card."""

    device: torch.device
    batches: BatchSize
    stream: Any = None

    def map(self, compute: Callable[[slice], Tensor], count: int) -> Array:
        """Rows that half precision leaves infinite or NaN are done again in full."""
        with mixed_precision(self.device):
            found = self.batches.map(compute, count)
        if not (finite := np.isfinite(found).all(axis=1)).all():
            found[~finite] = self.batches.map(compute, count)[~finite]
        return found


@cache
def _lanes(kind: str) -> LifoQueue[Lane]:
    """The last that was used comes first, so a small run keeps to one card."""
    free = LifoQueue[Lane]()
    cards = range(torch.cuda.device_count()) if kind == "cuda" else [0]
    for card in [*reversed(cards)] * (LANES_PER_CARD if kind == "cuda" else 1):
        device = torch.device(kind, card)
        stream = torch.cuda.Stream(device) if kind == "cuda" else None  # type: ignore[no-untyped-call]
        free.put(Lane(device, BatchSize(SEGMENTS_AT_ONCE[kind]), stream))
    return free


@contextmanager
def lane(name: DeviceName) -> Iterator[Lane]:
    """Waits for a free lane of any card. The CPU takes every caller at once."""
    with stopping_at_faults():
        if (kind := choose(name).type) == "cpu":
            with _one_core_for_a_worker():
                yield Lane(CPU, BatchSize(SEGMENTS_AT_ONCE[kind]))
            return
        with LOADING:
            free = _lanes(kind)
        own = free.get()
        try:
            with torch.cuda.stream(own.stream):
                yield own
        finally:
            free.put(own)


@contextmanager
def _one_core_for_a_worker() -> Iterator[None]:
    """A thread that works for a worker takes the core that the worker has left idle."""
    if current_thread() is main_thread():
        yield
        return
    usual = _usual_threads()
    torch.get_num_threads()  # Else the thread's first operation would set its number afresh.
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(usual)


_usual_threads = cache(torch.get_num_threads)
