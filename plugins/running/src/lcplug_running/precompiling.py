"""Shortens a first run, by compiling on spare cores the kernels that it will come to need.

Beside a bundled model, a `.kernels` file may list them in order of use: on each line a
`module:name`, a space and a signature. Helpers start from the end of that list, and the run finds
their work in numba's cache. A list that is out of date costs time, and nothing else.
"""

import logging
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from lcplug_core.discovery import offered

MOST_HELPERS = 3
START = "import sys; sys.path[:] = sys.argv[1:]; import lcplug_running.precompiling as p; p.serve()"


@contextmanager
def helpers_once_compiling(jobs: int | None) -> Iterator[None]:
    """Start them if this process or a worker says that it compiles, and end them with the run."""
    log, started = logging.getLogger("lcplug.compiling"), False

    def notice(record: logging.LogRecord) -> bool:
        nonlocal started
        if not started and (kernels := _wanted_after(getattr(record, "kernel", ""))):
            from loky import cpu_count

            started, count = True, min((jobs or cpu_count()) - 1, MOST_HELPERS)
            for number in range(count):
                with suppress(OSError):
                    helpers.enter_context(_helper(kernels[number::count]))
        return True

    with ExitStack() as helpers:
        log.addFilter(notice)
        helpers.callback(log.removeFilter, notice)
        yield


def _wanted_after(kernel: str) -> list[str]:
    """The lists that have this kernel, and then the others, each backwards."""
    paths = (model.path.with_suffix(".kernels") for model in offered("models").values())
    lists = [path.read_text().splitlines()[::-1] for path in paths if path.exists()]
    own = [lines for lines in lists if any(line.startswith(f"{kernel} ") for line in lines)]
    return list(dict.fromkeys(line for lines in own + lists for line in lines)) if own else []


@contextmanager
def _helper(kernels: list[str]) -> Iterator[None]:
    words = [sys.executable, "-P", "-c", START, *map(str, sys.path)]
    nowhere = subprocess.DEVNULL
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=nowhere, stderr=nowhere) as process:
        try:
            assert process.stdin is not None
            with process.stdin as pipe:
                pipe.write("\n".join(kernels).encode())
            yield
        finally:
            process.kill()


def serve() -> None:
    """A helper's end."""
    from lcplug_core.numerics.jit import compile_ahead

    parent = os.getppid()
    for name, _, signature in (line.partition(" ") for line in sys.stdin.read().splitlines()):
        if os.getppid() == parent:
            with suppress(Exception):
                compile_ahead(name, signature)
