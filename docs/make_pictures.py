"""Draws the pictures of classes.md, from lcplug's simulator.

For each class, it simulates some stars of the usual period and amplitude, and keeps the
best-observed of those that the bundled model gets right. It draws the one of middling novelty, as
an ordinary member.
"""

import io
from pathlib import Path

import numpy as np
from astropy.timeseries import LombScargle
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image
from scipy.ndimage import uniform_filter1d

import lcplug
from lcplug_simulate import ground_observing, observing

FOLDER = Path(__file__).with_name("classes")
STARS = 100
BEST_OBSERVED = 7
SURE = 0.7
SIMULATORS = {"space": observing, "ground": ground_observing}
SURVEY = {"space": "kepler", "ground": "ztf"}
OTHER_SURVEY = {
    ("space", "dipper"): "k2",
    ("space", "burster"): "k2",
    ("space", "instrumental"): "tess_ffi",
    ("space", "lpv"): "kepler_years",
    ("ground", "microlensing"): "ogle",
    ("ground", "be_star"): "ogle",
    ("ground", "supernova"): "alerts",
}
# The simulator also makes the rare extremes of these classes, for the models to learn from.
USUAL_PERIOD_DAYS = {
    "eb_contact": (0.25, 0.8),
    "eb_detached": (1, 8),
    "cepheid": (3, 12),
    "rotational": (3, 20),
    "planet": (3, 15),
    "lpv": (80, 400),
}
USUAL_SCATTER = {
    ("space", "delta_scuti"): (0.0005, 0.01),
    ("space", "eb_contact"): (0.05, 1),
    ("space", "eb_detached"): (0.02, 1),
    ("ground", "delta_scuti"): (0.05, 1),
    ("space", "planet"): (0, 0.001),
    ("ground", "irregular"): (0.15, 1),
    ("ground", "agn"): (0.12, 1),
}
SURVEY_NAMES = {
    "kepler": "Kepler",
    "kepler_years": "Kepler",
    "tess_ffi": "TESS",
    "alerts": "ZTF alert",
}
# A fold says little about these, so they get a spectrum up to this many cycles a day,
SPECTRUM_REACH = {"delta_scuti": 24.4, "gamma_dor": 6, "hybrid": 24.4, "solar_like": 24.4}
# and these get this many days about their brightest point.
CLOSE_UP_DAYS = {"flare": 1.5, "burster": 15}
NEVER_FOLDED = {"lpv", "dipper", "yso", "cv", "be_star"}
COLOURS = {"g": "#009e73", "r": "#d55e00", "i": "#7b3294", "V": "#009e73", "I": "#7b3294"}
BLUE = "#0b5394"


def clarity(curve: lcplug.LightCurve) -> float:
    """Many points with small errors. From space, every curve has enough of both."""
    if curve.kind != "mag":
        return 0
    if curve.meta["label"] == "rotational":  # Its spots must last, or the fold shows nothing.
        power = LombScargle(curve.time, curve.relative_flux).power(1 / curve.meta["period_days"])
        return float(power)
    return 0 if curve.error is None else np.sqrt(len(curve)) / np.median(curve.error)


def ordinary_member(model: str, label: str, survey: str) -> lcplug.LightCurve:
    curves = [SIMULATORS[model].simulate(label, survey, seed) for seed in range(STARS)]
    if label in USUAL_PERIOD_DAYS:
        shortest, longest = USUAL_PERIOD_DAYS[label]
        curves = [curve for curve in curves if shortest < curve.meta["period_days"] < longest]
    least, most = USUAL_SCATTER.get((model, label), (0, np.inf))
    curves = [curve for curve in curves if least < curve.relative_flux.std() < most]
    curves.sort(key=clarity, reverse=True)
    rows = lcplug.classify(curves, model, jobs=1)
    right = (rows["label"] == label) & (rows["probability"] > SURE) & (rows["also"] == "")
    kept = np.flatnonzero(right)[:BEST_OBSERVED]
    return curves[kept[np.argsort(rows["novelty"][kept], kind="stable")[len(kept) // 2]]]


def phases(curve: lcplug.LightCurve, period_days: float) -> np.ndarray:
    """The faintest part of the cycle is put at 0.25."""
    phase = curve.time / period_days % 1
    order = np.argsort(phase)
    smooth = uniform_filter1d(curve.relative_flux[order], max(5, len(curve) // 100), mode="wrap")
    return (phase - phase[order[smooth.argmin()]] + 0.25) % 1


def scatter(ax: Axes, curve: lcplug.LightCurve, x: np.ndarray, label: str) -> None:
    if curve.kind != "mag":
        size = 1.3 if len(x) > 2500 else 1.8
        ax.plot(x, 100 * curve.relative_flux, "o", color=BLUE, markersize=size, markeredgewidth=0)
        ax.set(xlabel=label, ylabel="Flux change (%)")
        return
    for band in np.unique(curve.band):
        points = x[curve.band == band], curve.value[curve.band == band]
        ax.plot(*points, "o", color=COLOURS[band], markersize=2.2, markeredgewidth=0, label=band)
    ax.set(xlabel=label, ylabel="Magnitude")
    ax.yaxis.set_inverted(True)


def picture(model: str, label: str) -> Figure:
    survey = OTHER_SURVEY.get((model, label), SURVEY[model])
    curve = ordinary_member(model, label, survey)
    days, period = curve.time - curve.time[0], curve.meta["period_days"]
    figure = Figure(figsize=(8.4, 2.1), layout="constrained")
    whole = figure.add_subplot(1, 2, 1)
    scatter(whole, curve, days, "Days")
    name = SURVEY_NAMES.get(survey, survey.upper())
    whole.set_title(f"{model}: {label} (simulated {name} curve)", loc="left", fontsize=10)
    if model == "ground":
        figure.legend(loc="outside right center", frameon=False, handletextpad=0, markerscale=2)

    if model == "space" and label in SPECTRUM_REACH:
        frequency = np.linspace(0.1, SPECTRUM_REACH[label], 12000)
        power = LombScargle(days, curve.relative_flux, normalization="psd").power(frequency)
        detail = figure.add_subplot(1, 2, 2)
        detail.plot(frequency, 2e6 * np.sqrt(power / len(days)), color=BLUE, linewidth=0.6)
        detail.set(xlabel="Cycles a day", ylabel="Amplitude (ppm)", ylim=(0, None))
        if label == "solar_like":
            detail.set(xscale="log")
    elif label in CLOSE_UP_DAYS:
        detail = figure.add_subplot(1, 2, 2)
        near = np.abs(days - days[curve.value.argmax()]) < CLOSE_UP_DAYS[label] / 2
        detail.plot(days[near], 100 * curve.relative_flux[near], ".-", color=BLUE, lw=0.5, ms=2)
        detail.set(xlabel="Days (close-up)", ylabel="Flux change (%)")
    elif period > 0 and label not in NEVER_FOLDED:
        detail = figure.add_subplot(1, 2, 2)
        scatter(detail, curve, phases(curve, period), f"Phase at {period:.3g} days")
    else:
        whole.set_subplotspec(figure.add_gridspec()[0])
    return figure


def save(figure: Figure, path: Path) -> None:
    """A palette of 32 colours keeps each file small."""
    figure.savefig(buffer := io.BytesIO(), dpi=100)
    image = Image.open(buffer).convert("RGB").quantize(32, Image.Quantize.MAXCOVERAGE)
    image.save(path, optimize=True)


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for model in SIMULATORS:
        for label in lcplug.load_model(model).classes:
            save(picture(model, label), FOLDER / f"{model}-{label}.png")
