"""The headline: lcplug beside `expert_stack.py`, in CPU time for each curve."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import inputs
import numpy as np
from models import answered
from parts import with_rustfits
from timing import Setup, Timer, cpu, duration, figure, least, peers, table

import lcplug
from lcplug_core.numerics.spectrum import fast_length

FILES = 400
SLOW_FILES = 20
STARS = {
    "variable Catalina star": "catalina",
    "star of a blind ZTF field": "ztf_field",
    "raw TESS curve": "tess_raw",
    "RR Lyrae star of 29 points": "ps1_rrlyrae",
}
# A job's name, our seconds and the baseline's.
Row = tuple[str, float, float]


def floor(files: list[Path]) -> None:
    """What no classifier could do without: reading, and one FFT."""
    for file in files:
        flux = np.nan_to_num(with_rustfits(file)["PDCSAP_FLUX"].astype(float))
        np.fft.rfft(flux, fast_length(2 * len(flux)))


def from_files(setup: Setup, peer: Callable[..., Timer]) -> Iterator[Row]:
    folder = inputs.many_quarters(setup, FILES)
    timers = {
        "ours": cpu(partial(answered, lcplug.load_model("space"), folder), FILES),
        "theirs": peer("baseline", folder, "fitsio"),
        "floor": cpu(partial(floor, sorted(folder.iterdir())), FILES),
        "lightkurve": peer("baseline", inputs.many_quarters(setup, SLOW_FILES), "lightkurve"),
    }
    ours, theirs, bare, slow = least(timers, setup.size(3, 7)).values()
    yield "Kepler quarter, FITS file to row", ours, theirs
    yield "the same; the baseline reads with lightkurve", ours, slow
    yield "the floor: rustfits and one FFT, in place of lcplug", bare, theirs


def from_curves(setup: Setup, peer: Callable[..., Timer]) -> Iterator[Row]:
    files = {what: inputs.stars(setup, name, setup.size(20, 200)) for what, name in STARS.items()}
    files |= list(inputs.single_files(setup).items())[1:]
    for name, file in files.items():
        curves = lcplug.read(file)
        model = lcplug.load_model(lcplug.classify(curves[0])[0]["model"])
        timers = {
            "ours": cpu(partial(lcplug.classify, file, model, jobs=1), len(curves)),
            "theirs": peer("baseline_features", inputs.saved(setup, curves)),
        }
        ours, theirs = least(timers, setup.size(2, 5)).values()
        yield f"{name}, file to row*", ours, theirs


def main(setup: Setup) -> None:
    with peers(setup) as peer:
        table(
            ("CPU time for each curve", "lcplug", "Baseline", "Ratio"),
            (
                (name, duration(ours), duration(theirs), figure(ours / theirs))
                for rows in (from_files, from_curves)
                for name, ours, theirs in rows(setup, peer)
            ),
        )
    print("\\* The baseline is timed from arrays to features, without reading or its forest.\n")
