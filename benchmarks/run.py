"""Times lcplug, alone and beside other tools, and prints Markdown tables.

    python benchmarks/run.py [SECTION...] [--quick] [--kepler FOLDER] [--peers-python PATH]

Run it on an idle machine. Without data it simulates its input, and what needs an absent
library is skipped. docs/speed.md says how to make the peers' environment.
"""

import argparse
import logging
import os
import platform
import shutil
import sys
import time
import traceback
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import ONE_THREAD, Setup, Skipped, apart

# Each section's function, as `module:name`, and what it times.
SECTIONS = {
    "baseline": ("baseline:main", "from file or arrays to row, beside the expert's stack"),
    "parts": ("parts:main", "reading, periodograms and features, beside other libraries"),
    "handwritten": ("handwritten:main", "our FFT, FITS code and workers, beside libraries'"),
    "models": ("models:main", "every bundled model, on short and long curves"),
    "scaling": ("models:scaling", "the cost of ten times the points"),
    "curves": ("entries:more_curves", "the cost of ten times the curves"),
    "start": ("start:main", "cold starts, the first run, and many plugins"),
    "python": ("entries:python", "every Python entry point"),
    "commands": ("entries:commands", "every command, start-up included"),
    "streaming": ("streaming:main", "time and memory to read a large table"),
    "measure": ("measuring:main", "`measure` beside astropy's box search and prewhitening"),
    "dippers": ("dippers:main", "the mixture fit beside scikit-learn's, and what builds on it"),
    "selection": ("selection:main", "the feature library, and a step beside scikit-learn's"),
    "imaging": ("imaging:main", "the imagers beside pyts, PyWavelets and ssqueezepy"),
    "moe": ("moe:main", "the mixture for each k and each expert, and the other networks"),
    "feeding": ("moe:feeding", "the workers that feed the mixture's device, and their memory"),
    "report": ("report:main", "building a report, and using it in Chromium"),
    "likeness": ("likeness:main", "`similar` and `odd` over a million stars"),
    "survey": ("run:survey", "very many files: time, memory, two cores and Dask"),
}


def survey(setup: Setup) -> None:
    files = import_module("inputs").kepler_files(setup)
    import_module("survey").main(files, setup.new_folder(), setup.quick)


def run_section(name: str, setup: Setup) -> bool:
    """False if it failed. The sections after it still run."""
    logging.disable(logging.WARNING)
    module, _, function = SECTIONS[name][0].partition(":")
    try:
        getattr(import_module(module), function)(setup)
    except (Skipped, ModuleNotFoundError) as reason:
        print(f"Skipped: {reason}.\n")
    except Exception:
        traceback.print_exc()
        print("Failed.\n")
        return False
    finally:
        sys.stdout.flush()
    return True


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="sections:\n" + "\n".join(f"  {n:12}{what}" for n, (_, what) in SECTIONS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("sections", nargs="*", metavar="SECTION", help="default: all")
    add("--quick", action="store_true", help="smaller inputs and fewer rounds")
    add("--kepler", type=Path, metavar="FOLDER", help="real Kepler quarters, as kplr*_llc.fits")
    add("--data", type=Path, metavar="FOLDER", help="the models' real curves, with fits/kepler")
    add("--peers-python", default=sys.executable, metavar="PATH", help="the peers' interpreter")
    add("--device", choices=["cpu", "cuda"], default="cpu", help="for the section moe")
    arguments = parser.parse_args()
    for name in set(arguments.sections) - SECTIONS.keys():
        parser.error(f"no section '{name}'; choose from {', '.join(SECTIONS)}")
    if not shutil.which(arguments.peers_python):
        parser.error(f"{arguments.peers_python} is not a program")
    folder = arguments.kepler or (arguments.data and arguments.data / "fits" / "kepler")
    arguments.files = sorted(folder.resolve().rglob("kplr*_llc.fits")) if folder else []
    if arguments.kepler and not arguments.files:
        parser.error(f"no kplr*_llc.fits under {folder}")
    return arguments


def main() -> int:
    arguments = parse()
    # Users' installs keep their bytecode, and cached features would not be computed at all.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ.update(ONE_THREAD, LCPLUG_CACHE="off", TQDM_DISABLE="1")
    kepler = f"{len(arguments.files)} real" if arguments.files else "simulated"
    print(
        f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}; "
        f"{'quick' if arguments.quick else 'full'} size; {kepler} Kepler quarters; "
        f"{'real' if arguments.data else 'simulated'} tables of stars\n"
    )
    passed = True
    with TemporaryDirectory(prefix="lcplug-benchmarks-") as scratch:
        setup = Setup(
            Path(scratch),
            arguments.quick,
            arguments.files,
            arguments.data and arguments.data.resolve(),
            arguments.peers_python,
            arguments.device,
        )
        for name in arguments.sections or SECTIONS:
            print(f"## {name}: {SECTIONS[name][1]}\n", flush=True)
            started = time.perf_counter()
            passed &= apart(run_section, name, setup)
            print(f"({name} took {time.perf_counter() - started:.0f} s)\n", file=sys.stderr)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
