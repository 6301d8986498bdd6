"""The one progress bar."""

import sys
from typing import Any


def progress(iterable: Any = None, *, unit: str, **options: Any) -> Any:
    """A tqdm bar that shows once the work is slow. In a log it is rare, and moves no cursor."""
    from tqdm import tqdm

    style = {"mininterval": 0.2} if sys.stderr.isatty() else {"mininterval": 10, "position": 0}
    return tqdm(iterable, unit=f" {unit}", delay=2, leave=False, **style, **options)
