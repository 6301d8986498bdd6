"""Plain synthetic stars for the tests, independent of the simulator that trains the model."""

from pathlib import Path

import numpy as np
import pytest

from lcplug_core import LightCurve

ROOT = Path(__file__).parents[1]
PLUGINS = sorted(path.parent for path in ROOT.glob("plugins/*/pyproject.toml"))
RELEASES = sorted(path.parent for path in ROOT.glob("tests/stored/*/answers.json"))
DATA = ROOT.parent / "shared" / "data"
needs_data = pytest.mark.skipif(not (DATA / "space").is_dir(), reason="the real data is absent")


def sampling(days=27.0, minutes=30.0, start=0.0):
    return start + np.arange(0, days, minutes / 1440)


def quiet(time):
    return np.ones_like(time)


def eclipsing(time, period=3.7, depths=(0.2, 0.08), second_at=0.5, width=0.012):
    flux = np.ones_like(time)
    for depth, centre in zip(depths, (0.2, 0.2 + second_at), strict=True):
        flux -= depth * np.exp(-0.5 * (((time / period - centre + 0.5) % 1 - 0.5) / width) ** 2)
    return flux


def contact(time, period=0.37):
    angle = 2 * np.pi * time / period
    return 1.1 - 0.25 * np.abs(np.cos(angle)) ** 3 - 0.01 * np.cos(angle)


def sawtooth(time, period=0.55):
    phase = time / period % 1
    return 1 + 0.5 * np.where(phase < 0.15, phase / 0.15, (1 - phase) / 0.85)


def modes(time, frequencies=(12.3, 17.1, 14.9), amplitudes=(0.005, 0.003, 0.001)):
    return 1 + np.sin(2 * np.pi * np.outer(time, frequencies) + 1.0) @ np.array(amplitudes)


def spotted(time, period=5.1):
    angle = 2 * np.pi * time / period
    return 1 + 0.01 * (1 + 0.3 * np.sin(time / 9)) * np.sin(angle) + 0.002 * np.sin(2 * angle + 1)


# Each star, its class and its period.
STARS = [
    (eclipsing, "eb_detached", 3.7),
    (contact, "eb_contact", 0.37),
    (sawtooth, "rr_lyrae", 0.55),
    (modes, "delta_scuti", 1 / 12.3),
    (spotted, "rotational", 5.1),
    (quiet, "non_variable", np.nan),
]


def observe(star, time=None, noise=5e-4, seed=0, **names):
    time = sampling() if time is None else time
    flux = star(time) + np.random.default_rng(seed).normal(0, noise, len(time))
    return LightCurve(time, flux, kind="flux", **names)


def write_curve(path, curve):
    points = np.column_stack([curve.time, curve.value])
    np.savetxt(path, points, delimiter=",", header="time,flux", comments="")
    return path


def two_classes(count=6):
    """Curves, and their labels by id."""
    curves = [
        observe(lambda t, s=star, n=n: s(t * (1 + n / 30)), seed=n, id=f"{label}_{n}")
        for star, label in ((eclipsing, "binary"), (sawtooth, "pulsator"))
        for n in range(count)
    ]
    return curves, {curve.id: curve.id.partition("_")[0] for curve in curves}
