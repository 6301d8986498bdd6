"""Each step of the work beside the libraries that do it, in CPU time for each curve."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import inputs
import numpy as np
import pyarrow.csv
import rustfits
from timing import Setup, Timer, cpu, duration, figure, least, one_by_one, peers, per_curve, table

import lcplug
from lcplug_core import LightCurve
from lcplug_core.numerics.grid import even_grid
from lcplug_core.numerics.nonuniform import power_spectrum
from lcplug_core.numerics.smooth import gaussian_smooth
from lcplug_core.numerics.spectrum import amplitude_spectrum

FILES = 40
COLUMNS = ["TIME", "PDCSAP_FLUX", "PDCSAP_FLUX_ERR"]
NYQUIST_PER_DAY = 24.47
SPARSE_GRID = (20.0, 100_000)
SMOOTHED_DAYS = 30.0
# A step's name, our timer, and the others' by name.
Step = tuple[str, Timer, dict[str, Timer]]


def with_rustfits(file: Path) -> np.ndarray:
    with rustfits.FITS(file) as opened:
        return opened[1].read(columns=COLUMNS)


def with_astropy(file: Path) -> list[np.ndarray]:
    from astropy.io import fits

    with fits.open(file) as opened:
        return [opened[1].data[name].astype(float) for name in COLUMNS]


def reading(setup: Setup, peer: Callable[..., Timer]) -> Iterator[Step]:
    def each(read: Callable[[Path], object], folder: Path) -> Timer:
        files = sorted(folder.iterdir())
        return cpu(lambda: list(map(read, files)), len(files))

    registry = lcplug.Registry()
    folder = inputs.many_quarters(setup, FILES)
    others = {name: peer("read", folder, name) for name in ("lightkurve", "fitsio")}
    others |= {"astropy": each(with_astropy, folder), "rustfits": each(with_rustfits, folder)}
    yield "read FITS", cpu(partial(lcplug.read, folder, registry=registry), FILES), others

    folder, curves = setup.new_folder(), inputs.quarters(setup)
    for place, curve in enumerate(curves):
        inputs.write_csv(curve, folder / f"{place}.csv")
    readers = {
        "NumPy": partial(np.loadtxt, delimiter=",", skiprows=1),
        "pyarrow": pyarrow.csv.read_csv,
    }
    ours = cpu(partial(lcplug.read, folder, registry=registry), len(curves))
    yield "read CSV", ours, {name: each(read, folder) for name, read in readers.items()}


def periodograms(setup: Setup, peer: Callable[..., Timer]) -> Iterator[Step]:
    """Every library is given as many frequencies as ours has, or the nearest that it allows."""
    from astropy.timeseries import LombScargle

    def on_cadence(curve: LightCurve) -> np.ndarray:
        grid = even_grid(curve, 0.0)
        return amplitude_spectrum(grid, grid.flux).amplitude

    def sparse(curve: LightCurve) -> np.ndarray:
        fastest, count = SPARSE_GRID
        return power_spectrum(curve.time - curve.time[0], curve.value - 15, fastest / count, count)

    def step(
        name: str, ours: Callable, curves: list[LightCurve], fastest: float, count: int
    ) -> Step:
        def astropy(curve: LightCurve) -> np.ndarray:
            grid = np.arange(1, count + 1) * (fastest / count)
            return LombScargle(curve.time, curve.value).power(grid, method="fast")

        saved = inputs.saved(setup, curves)
        others = {
            "astropy": one_by_one(astropy, curves),
            "nifty-ls": peer("nifty_ls", saved, fastest, count),
            "light-curve": peer("light_curve_periodogram", saved, fastest, count),
        }
        return f"{name}, {count:,} frequencies", one_by_one(ours, curves), others

    curves = inputs.quarters(setup)[:10]
    yield step("periodogram", on_cadence, curves, NYQUIST_PER_DAY, len(on_cadence(curves[0])))
    yield step("sparse periodogram", sparse, [inputs.sparsely_sampled(300, 8)], *SPARSE_GRID)


def features(setup: Setup, peer: Callable[..., Timer]) -> Iterator[Step]:
    from scipy.ndimage import gaussian_filter1d

    curves, registry = inputs.quarters(setup), lcplug.Registry()
    every, one = inputs.saved(setup, curves), inputs.saved(setup, curves[:1])
    others = {"light-curve": peer("light_curve", every), "catch22": peer("catch22", every)}
    others |= {name: peer(name, one) for name in ("tsfresh", "cesium")}
    count = len(registry.pipeline("space").feature_names)
    ours = per_curve(partial(lcplug.features, pipeline="space", registry=registry, jobs=1), curves)
    yield f"the {count} features of `space`", ours, others

    ours = one_by_one(lambda c: gaussian_smooth(c.time, c.value, SMOOTHED_DAYS), curves)
    width = 2 * NYQUIST_PER_DAY * SMOOTHED_DAYS
    scipy = one_by_one(lambda curve: gaussian_filter1d(curve.value, width), curves[:10])
    yield "30-day Gaussian", ours, {"SciPy": scipy}


def main(setup: Setup) -> None:
    rows = []
    with peers(setup) as peer:
        steps = (step for some in (reading, periodograms, features) for step in some(setup, peer))
        for name, ours, others in steps:
            times = least({"lcplug": ours} | others, setup.size(3, 7), setup.size(0.3, 1))
            own = times.pop("lcplug")
            beside = (
                f"{other} {duration(time)}" + f" ({figure(time / own)})" * (time > 0)
                for other, time in times.items()
            )
            rows.append((name, duration(own), "; ".join(beside)))
    table(("A Kepler quarter, unless sparse", "lcplug", "Others (times as long)"), rows)
