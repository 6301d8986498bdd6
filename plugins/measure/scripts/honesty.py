"""How often the truth lies within the stated uncertainties, for made stars in real noise.

    python plugins/measure/scripts/honesty.py DATA [COUNT]

None of these shapes is the one that is fitted. A star whose period is not found is left out.
"""

import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import lcplug
from lcplug import LightCurve

# A star's flux at some phases, its period, and any depth. Phase zero is its epoch.
Star = tuple[Callable[[np.ndarray], np.ndarray], float, float]
Random = np.random.Generator
QUIET = {"space": ("space", "space_more"), "ground": ("ground/ztf_field", "ground/catalina_field")}


def between(random: Random, low: float, high: float) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def apart(phase: np.ndarray) -> np.ndarray:
    return np.abs((phase + 0.5) % 1 - 0.5)


def planet(random: Random, host: LightCurve, noise: float) -> Star:
    period = between(random, 1, host.span_days / 4)
    half = 0.038 * period ** (-2 / 3) * random.uniform(0.7, 1.3)
    depth = min(between(random, 15, 150) * noise / np.sqrt(2 * half * len(host)), 0.02)
    ingress, darkening = random.uniform(0.12, 0.4), random.choice([0, 0.3, 0.5])

    def flux(phase: np.ndarray) -> np.ndarray:
        along = np.minimum(apart(phase) / half, 1)
        disc = 1 - darkening * (1 - np.sqrt(1 - along**2))
        return 1 - depth * disc * np.minimum((1 - along) / ingress, 1)

    return flux, period, depth


def detached(random: Random, host: LightCurve, noise: float) -> Star:
    period = between(random, 0.8, min(host.span_days / 4, 6))
    depth = min(max(between(random, 0.03, 0.4), 12 * noise), 0.6)
    half, second = random.uniform(0.03, 0.07), random.uniform(0.2, 0.7)

    def dip(phase: np.ndarray) -> np.ndarray:
        return np.cos(np.minimum(apart(phase) / half, 1) * np.pi / 2) ** 2

    return lambda phase: 1 - depth * (dip(phase) + second * dip(phase - 0.5)), period, depth


def rr_lyrae(random: Random, host: LightCurve, noise: float) -> Star:
    orders = np.arange(1, 9)
    sizes = random.uniform(0.15, 0.3) * 0.5 ** (orders - 1.0)

    def mag(phase: np.ndarray) -> np.ndarray:
        angles = 2 * np.pi * np.multiply.outer(phase, orders) + (orders - 1) * 4.0
        return np.cos(angles) @ sizes

    fine = np.arange(100_000) / 100_000
    brightest = fine[mag(fine).argmin()]
    return lambda phase: 10 ** (-0.4 * mag(phase + brightest)), random.uniform(0.47, 0.7), np.nan


def delta_scuti(random: Random, host: LightCurve, noise: float) -> Star:
    size = between(random, 15, 100) * noise / np.sqrt(len(host) / 2)
    others = random.uniform(0.6, 1.35, 3), random.uniform(0.15, 0.5, 3) * (len(host) > 1000)

    def flux(phase: np.ndarray) -> np.ndarray:
        rest = np.sin(2 * np.pi * np.multiply.outer(phase, others[0])) @ others[1]
        return 1 + min(size, 0.25) * (np.cos(2 * np.pi * phase) + rest)

    return flux, 1 / random.uniform(9, 17), np.nan


def hosts(data: Path, where: str) -> list[LightCurve]:
    found = []
    for name in QUIET[where]:
        labels = pd.read_csv(data / name / "labels.csv", dtype=str)
        quiet = set(labels["id"][labels["label"] == "non_variable"])
        curves = lcplug.read(data / name / "photometry.parquet")
        found += [c for c in curves if c.id in quiet and 100 < len(c) < 30_000 and c.span_days > 9]
    return [curve for curve in found if curve.kind != "difference"]


def injected(make: Callable[..., Star], host: LightCurve, seed: int) -> tuple[LightCurve, dict]:
    random = np.random.default_rng(seed)
    noise = float(np.median(np.abs(np.diff(host.relative_flux))))
    star, period, depth = make(random, host, noise)
    epoch = host.time[0] + random.uniform(0, period)
    exposure = host.cadence_days if host.kind == "flux" else 0
    times = host.time[:, None] + exposure * np.linspace(-0.45, 0.45, 10)
    flux = star((times - epoch) / period).mean(axis=1)
    value = host.value - 2.5 * np.log10(flux) if host.kind == "mag" else host.value * flux
    truth = {"period": period, "epoch": epoch, "depth": 1e6 * depth}
    return replace(host, value=value, id=f"made_{seed}"), truth


def sigmas(make: Callable[..., Star], quiet: list[LightCurve], count: int) -> pd.DataFrame:
    chosen = np.random.default_rng(0).integers(len(quiet), size=count)
    curves, truths = zip(
        *(injected(make, quiet[n], seed) for seed, n in enumerate(chosen)), strict=True
    )
    found = lcplug.measure(list(curves))
    stars, truth = found.stars.to_pandas(), pd.DataFrame(truths)
    slip = (stars["epoch"] - truth["epoch"] + truth["period"] / 2) % truth["period"]
    table = pd.DataFrame(
        {
            "period": (stars["period_days"] - truth["period"]) / stars["period_error_days"],
            "epoch": (slip - truth["period"] / 2) / stars["epoch_error_days"],
            "depth": (stars["depth_ppm"] - truth["depth"]) / stars["depth_error_ppm"],
        }
    )
    first = found.frequencies.to_pandas().drop_duplicates("id").set_index("id").reindex(stars["id"])
    offsets = first["frequency_per_day"].to_numpy() - 1 / truth["period"]
    table["frequency"] = offsets / first["frequency_error_per_day"].to_numpy()
    table.index = stars["id"]
    return table[((stars["period_days"] / truth["period"] - 1).abs() < 0.002).to_numpy()]


def main(data: Path, count: int) -> None:
    print("| Star | Period found | Period | Epoch | Depth | Frequency |\n|---|---|---|---|---|---|")
    for where in QUIET:
        quiet = hosts(data, where)
        for make in (planet, detached, rr_lyrae, delta_scuti)[where == "ground" :]:
            table = sigmas(make, quiet, count).abs()
            cells = [
                f"{(own < 1).mean():.0%}, {(own < 3).mean():.0%}" if len(own) > count / 4 else ""
                for own in (table[name].dropna() for name in table)
            ]
            print(
                f"| {make.__name__}, {where} | {len(table) / count:.0%} | {' | '.join(cells)} |",
                flush=True,
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 300)
