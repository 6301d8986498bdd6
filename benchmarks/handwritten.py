"""What each piece of plumbing that we wrote ourselves gains over the library that could do it."""

import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path
from unittest.mock import patch

import inputs
import numpy as np
import scipy.fft
from timing import LCPLUG, Setup, command, cpu, duration, figure, least, table

import lcplug
from lcplug_tables import writers

FILES = 120
# A whole process that starts a worker, has it answer once, and ends.
OUR_WORKER = """
import pickle
from functools import partial
from lcplug_running.worker import Worker
worker = Worker(None)
worker.ask(pickle.dumps(partial(abs, 1)), 60, print)
worker.close()
"""
LOKY_WORKER = """
import loky, lcplug_running.worker
from importlib import import_module
pool = loky.ProcessPoolExecutor(1, initializer=import_module, initargs=["lcplug_running.worker"])
pool.submit(abs, 1).result()
pool.shutdown(kill_workers=True)
"""


def by_library(rfft: Callable, places: np.ndarray, values: np.ndarray, length: int) -> np.ndarray:
    series = np.zeros(length, values.dtype)
    series[places] = values
    # NumPy keeps to single precision only where it has to normalise.
    parts = rfft(series, norm="forward").view(values.dtype).reshape(-1, 2).T
    return np.multiply(parts, values.dtype.type(length), order="C")


def fits_peaks(rows: lcplug.Table, repeats: int, folder: Path) -> list[float]:
    """The most megabytes held while a survey's rows are written: block by block, and whole."""
    blocks = [rows.to_dict()] * repeats

    def whole() -> None:
        writers.astropy_table(rows.kinds, writers.joined(rows.kinds, blocks)).write(
            folder / "whole.fits"
        )

    rows.write(folder / "imports.fits")
    peaks = []
    for write in (
        partial(writers.write_table, folder / "ours.fits", rows.kinds, lambda: blocks),
        whole,
    ):
        tracemalloc.start()
        write()
        peaks.append(tracemalloc.get_traced_memory()[1] / 1e6)
        tracemalloc.stop()
    return peaks


def main(setup: Setup) -> None:
    folder = inputs.many_quarters(setup, FILES)
    ours = cpu(partial(lcplug.classify, folder, jobs=1), FILES)

    def replacing(target: str, by: Callable) -> Callable[[], float]:
        return patch(target, by)(lambda: ours())

    fft = "lcplug_core.numerics.spectrum.real_transform"
    rivals = {
        "NumPy's FFT": replacing(fft, partial(by_library, np.fft.rfft)),
        "SciPy's FFT": replacing(fft, partial(by_library, scipy.fft.rfft)),
        "rustfits alone": replacing("lcplug_formats.fits.plain_frame", lambda *_: None),
    }
    times = least({"ours": ours} | rivals, setup.size(3, 9))
    rows = [("a Kepler quarter, file to row", name, times["ours"], times[name]) for name in rivals]
    starts = {code: command(LCPLUG[0], "-c", code) for code in (OUR_WORKER, LOKY_WORKER)}
    rows.append(("starting and ending a worker", "loky", *least(starts, setup.size(3, 9)).values()))
    cells = [(*names, duration(a), duration(b), figure(b / a)) for *names, a, b in rows]
    repeats = setup.size(100, 1000)
    a, b = fits_peaks(lcplug.classify(folder, jobs=1), repeats, setup.new_folder())
    job = f"memory to write {FILES * repeats:,} rows as FITS"
    cells.append((job, "astropy", f"{figure(a)} MB", f"{figure(b)} MB", figure(b / a)))
    table(("Job", "In place of ours", "Ours", "With it", "Ratio"), cells)
