"""Compiles numba kernels, caching them wherever that is possible."""

import gc
import logging
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.core.sigutils import normalize_signature
from numba.extending import register_jitable

# Sums may be reordered, so that they vectorise; NaN and infinity keep their meaning.
_FASTMATH = {"reassoc", "contract", "arcp", "nsz"}
_OPTIONS: dict[str, Any] = {
    "fastmath": _FASTMATH,
    "error_model": "numpy",
    "nogil": True,
    "no_cfunc_wrapper": True,
    # Else a kernel that was just compiled calls another copy of its parts than one from the cache
    # does, in which sums are ordered otherwise, and a first run's last digits would differ.
    "forceinline": True,
}
_kernels: set[object] = set()


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function on first use.

    It should call only kernels of its own file: numba's cache misses edits to any other.
    """
    compiled = numba.njit(**_OPTIONS)(function)
    try:
        compiled._cache = _QuickCache(function)
    except RuntimeError:  # Neither the install nor the home folder is writable.
        folder = _private_folder()
        if folder is not None and folder != numba.config.CACHE_DIR:
            numba.config.CACHE_DIR = folder
            return kernel(function)
    _kernels.add(compiled)
    return cast(Function, compiled)


def subroutine[Function: Callable[..., Any]](function: Function) -> Function:
    """A part of the kernels of its file, which compiles sooner for having no entry from Python."""
    return cast(Function, register_jitable(**_OPTIONS)(function))


def name_of(compiled: Any) -> str:
    return f"{compiled.__module__}:{compiled.__name__}"


def compile_ahead(name: str, signature: str) -> None:
    """Put a kernel, named as by `name_of`, in the cache, for the `repr` of its arguments' types."""
    resolve_name(name).compile(normalize_signature(signature)[0])


class _QuickCache(FunctionCache):  # type: ignore[misc]
    """Numba's own readies its whole compiler, and imports SciPy, before it looks in the cache.

    That is a third of a cold start, and compiled code needs only the memory allocator.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def _private_folder() -> str | None:
    """A temporary folder that no one else can write to, since numba's cache holds code."""
    user = os.getuid() if hasattr(os, "getuid") else None
    try:
        folder = Path(tempfile.gettempdir(), f"lcplug-kernels-{user}")
        folder.mkdir(mode=0o700, exist_ok=True)
        status = folder.lstat()
    except OSError:
        return None
    private = user is None or (status.st_uid == user and not status.st_mode & 0o077)
    return str(folder) if private else None


class _Compiling(event.Listener):  # type: ignore[misc]
    """Explains the pause of a first run, and shortens it by holding off the garbage collector.

    Loading from the cache raises no such event.
    """

    said = False
    outermost: object = None

    def on_start(self, started: Any) -> None:
        if (dispatcher := started.data["dispatcher"]) not in _kernels:
            return
        if not self.said:
            self.said = True
            logging.getLogger("lcplug.compiling").warning(
                "compiling kernels; later runs reuse them", extra={"kernel": name_of(dispatcher)}
            )
        if gc.isenabled():
            self.outermost = dispatcher
            gc.disable()

    def on_end(self, ended: Any) -> None:
        if ended.data["dispatcher"] is self.outermost:
            self.outermost = None
            gc.enable()


event.register("numba:compile", _Compiling())
