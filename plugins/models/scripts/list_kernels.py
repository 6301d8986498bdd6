"""Lists the kernels that each default model runs, so that a first run can share out compiling.

python plugins/models/scripts/list_kernels.py MODEL > plugins/models/src/lcplug_models/MODEL.kernels
"""

import sys
from pathlib import Path

from numba.core.dispatcher import Dispatcher

import lcplug
from lcplug_core.numerics.jit import name_of

EXAMPLES = Path(__file__).parents[3] / "examples"


def kernels_of(model: str) -> list[str]:
    """Call it once in a process, since a kernel is noticed only when first used."""
    found, depth, compile = [], 0, Dispatcher.compile

    def noting(kernel, signature):
        nonlocal depth
        if not depth:
            found.append(f"{name_of(kernel)} {tuple(signature)!r}")
        depth += 1
        try:
            return compile(kernel, signature)
        finally:
            depth -= 1

    routed = lcplug.router(None).source_for
    curves = [curve for curve in lcplug.read(EXAMPLES) if routed(curve) == model]
    Dispatcher.compile = noting
    lcplug.classify(curves, model, jobs=1)
    return found


if __name__ == "__main__":
    print(*kernels_of(sys.argv[1]), sep="\n")
