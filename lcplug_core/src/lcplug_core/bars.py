"""The one progress bar."""

import sys
from threading import RLock
from types import SimpleNamespace
from typing import Any

_LOCK = RLock()


def progress(iterable: Any = None, *, unit: str, **options: Any) -> Any:
    """A tqdm bar that shows once the work is slow. In a log it is a line now and then."""
    from tqdm import tqdm

    # Its own lock would start a process, to keep track of a semaphore.
    tqdm.set_lock(_LOCK)
    style: dict[str, Any] = {"mininterval": 0.2}
    if not sys.stderr.isatty():
        style = {"mininterval": 10, "position": 0, "file": SimpleNamespace(write=_as_a_line)}
    return tqdm(iterable, unit=f" {unit}", delay=2, leave=False, **style, **options)


def _as_a_line(text: str) -> None:
    if text.strip():
        print(text.strip(), file=sys.stderr, flush=True)
