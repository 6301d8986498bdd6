"""What the sections are timed on: real curves where they were given, else simulated ones.

Files are written to the scratch folder once for all the sections of a run.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial, wraps
from itertools import count, cycle, islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq
from timing import Setup, Skipped

import lcplug
from lcplug_core import LightCurve
from lcplug_simulate import ground_observing, observing
from lcplug_simulate.missions import KEPLER_CADENCE_MINUTES
from lcplug_simulate.sky import Sky

LABELS = (
    *("eb_detached", "eb_contact", "delta_scuti", "gamma_dor"),
    *("rr_lyrae", "rotational", "solar_like", "non_variable"),
)
YOUNG_LABELS = ("dipper", "burster", "rotational", "irregular")
GROUND_LABELS = ("rrab", "rrc", "eb_contact", "eb_detached", "rotational", "lpv")
# Each real table of stars, and how its stand-in is simulated.
TABLES = {
    "space": (observing.simulate, LABELS, "kepler"),
    "young": (observing.simulate, YOUNG_LABELS, "k2"),
    "catalina": (ground_observing.simulate, GROUND_LABELS, "catalina"),
    "tess_raw": (partial(observing.simulate, raw=True), LABELS, "tess_ffi"),
    "ztf_field": (ground_observing.simulate, ("non_variable",) * 19 + ("rrab",), "ztf"),
    "ps1_rrlyrae": (ground_observing.simulate, ("rrab", "rrc"), "rubin"),
}
SIMULATED_QUARTERS = 40
QUARTER_DAYS = 85
# A mission's file has 20 columns, and rows of 100 bytes.
UNREAD_COLUMNS = ("f8",) * 4 + ("f4",) * 12


def simulated(name: str) -> Iterator[LightCurve]:
    simulate, labels, survey = TABLES[name]
    for number, label in zip(count(), cycle(labels)):
        yield replace(simulate(label, survey, (7, number)), id=f"{name}_{number}")


def evenly_sampled(label: str, days: float, minutes: float) -> LightCurve:
    sky = Sky(np.random.default_rng(0), round(1440 * days / minutes), minutes / 1440)
    star = observing.CLASSES[label](sky)
    noise = min(star.noise_ceiling, 3e-4) * (30 / minutes) ** 0.5
    flux = sky.random.normal(1 + star.flux, noise)
    return LightCurve(sky.time, flux, np.full(sky.size, noise), kind="flux", id=label)


def sparsely_sampled(points: int, years: float) -> LightCurve:
    """An RR Lyrae star, seen on random nights."""
    random = np.random.default_rng(0)
    time = random.integers(365 * years, size=points) + random.uniform(0, 0.3, points)
    mag = random.normal(15, 0.02, points) + 0.6 * (time / 0.57 % 1)
    return LightCurve(58000 + time, mag, np.full(points, 0.02), kind="mag", id="sparse")


def once(write: Callable[..., None]) -> Callable[..., Path]:
    """Turns a function that fills a folder into one that gives the folder."""

    @wraps(write)
    def folder_of(setup: Setup, *arguments: object) -> Path:
        folder = setup.scratch / "_".join(map(str, (write.__name__, *arguments)))
        if not folder.exists():
            write(setup, draft := setup.new_folder(), *arguments)
            draft.rename(folder)
        return folder

    return folder_of


def kepler_files(setup: Setup) -> list[Path]:
    return setup.real_kepler_files or sorted(_simulated_quarters(setup).iterdir())


def quarters(setup: Setup) -> list[LightCurve]:
    return [curve for curve in lcplug.read(kepler_files(setup)) if curve.span_days > QUARTER_DAYS]


def single_files(setup: Setup) -> dict[str, Path]:
    """One curve of each size, by its name in the tables."""
    folder = _single_files(setup)
    return {
        "Kepler quarter": kepler_files(setup)[0],
        "TESS sector, 20 s": folder / "tess.fits",
        "four Kepler years": folder / "years.fits",
        "sparse, 300 points": folder / "sparse.csv",
    }


def stars(setup: Setup, name: str, number: int) -> Path:
    """A Parquet file of that many stars of one of `TABLES`, drawn at random."""
    return _stars(setup, name, number) / "photometry.parquet"


@once
def many_quarters(setup: Setup, folder: Path, number: int) -> None:
    linked(folder, kepler_files(setup), number)


def linked(folder: Path, files: list[Path], number: int) -> Path:
    """That many links to the files, with names as long as the mission's."""
    folder.mkdir(exist_ok=True)
    for place, file in enumerate(islice(cycle(files), number)):
        (folder / f"kplr{place:09}-2011271113734_llc.fits").symlink_to(file)
    return folder


@once
def labelled(setup: Setup, folder: Path, number: int) -> None:
    """Young stars in `curves`, with `labels.csv`, which also serves as their catalogue."""
    (folder / "curves").mkdir()
    lines = ["id,label,region,ks,w4"]
    for place, curve in enumerate(islice(simulated("young"), number), 1):
        write_fits(curve, folder / "curves" / f"{place}.fits", "K2", place)
        lines.append(f"EPIC {place},{curve.meta['label']},field,10,6")
    (folder / "labels.csv").write_text("\n".join(lines))


@once
def _simulated_quarters(setup: Setup, folder: Path) -> None:
    whole = (curve for curve in simulated("space") if curve.span_days > QUARTER_DAYS)
    for place, curve in enumerate(islice(whole, SIMULATED_QUARTERS), 1):
        write_fits(curve, folder / f"kplr{place:09}_llc.fits", "Kepler", place)


@once
def _single_files(setup: Setup, folder: Path) -> None:
    write_fits(evenly_sampled("eb_detached", 27, 1 / 3), folder / "tess.fits", "TESS", 1)
    years = evenly_sampled("eb_detached", 1460, KEPLER_CADENCE_MINUTES)
    write_fits(years, folder / "years.fits", "Kepler", 1)
    write_csv(sparsely_sampled(300, 8), folder / "sparse.csv")


@once
def _stars(setup: Setup, folder: Path, name: str, number: int) -> None:
    if setup.data:
        if not (file := next(setup.data.glob(f"**/{name}/photometry.parquet"), None)):
            raise Skipped(f"there is no {name}/photometry.parquet in {setup.data}")
        curves = lcplug.read(_drawn(pq.read_table(file), number))
    else:
        curves = list(islice(simulated(name), number))
    # A set with too few stars repeats them under other ids.
    tables = [
        pa.table({"id": np.full(len(curve), place)} | _columns(curve))
        for place, curve in enumerate(islice(cycle(curves), number))
    ]
    pq.write_table(
        pa.concat_tables(tables, promote_options="default"), folder / "photometry.parquet"
    )


def _drawn(points: pa.Table, number: int) -> pa.Table:
    ids = points["id"].cast(pa.string())
    every = pc.unique(ids)
    chosen = every.take(np.random.default_rng(0).permutation(len(every))[:number])
    return points.filter(pc.is_in(ids, chosen))


def _columns(curve: LightCurve) -> dict[str, np.ndarray]:
    name = "mag" if curve.kind == "mag" else "flux"
    errors = {} if curve.error is None else {f"{name}_err": curve.error}
    bands = {} if curve.band is None else {"band": curve.band}
    return {"time": curve.time, name: curve.value} | errors | bands


def write_csv(curve: LightCurve, path: Path) -> None:
    rounded = {name: column.round(7) for name, column in _columns(curve).items()}
    pyarrow.csv.write_csv(pa.table(rounded), path)


def write_fits(curve: LightCurve, path: Path, mission: str, star: int) -> None:
    """In the shape of the mission's own files, but with a shorter header."""
    from astropy.io import fits

    error = np.full(len(curve), 1e-4) if curve.error is None else curve.error
    columns = {
        "TIME": curve.time,
        "PDCSAP_FLUX": (1e4 * curve.value).astype("f4"),
        "PDCSAP_FLUX_ERR": (1e4 * error).astype("f4"),
        "QUALITY" if mission == "TESS" else "SAP_QUALITY": np.zeros(len(curve), "i4"),
        **{f"UNREAD{n}": np.zeros(len(curve), kind) for n, kind in enumerate(UNREAD_COLUMNS)},
    }
    header = {
        "MISSION": mission,
        "TELESCOP": mission,
        "CREATOR": "FluxExporter2PipelineModule",
        "TICID" if mission == "TESS" else "KEPLERID": star,
    }
    rows = np.rec.fromarrays(list(columns.values()), names=list(columns))
    fits.HDUList([fits.PrimaryHDU(header=fits.Header(header)), fits.BinTableHDU(rows)]).writeto(
        path
    )


def saved(setup: Setup, curves: Sequence[LightCurve]) -> Path:
    """Times, magnitudes and errors, for the peers."""
    path, arrays = setup.new_folder() / "curves.npz", []
    for curve in curves:
        error = np.full(len(curve), 1e-3) if curve.error is None else curve.relative_error
        arrays.append([curve.time + 1, lcplug.magnitudes(curve.relative_flux), error])
    np.savez(path, *arrays)
    return path
