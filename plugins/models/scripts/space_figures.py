"""The figures of the `space` model's card. Every accuracy is of real stars, out of fold."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from space_training import weighted
from star_folds import Folds
from training_sets import Member, Star, read_rows, real_curves
from trust_figures import calibration_error, report_novelty, report_recalls

import lcplug
from lcplug_core import LightCurve, Model, Pipeline
from lcplug_core.numerics.fold import fold
from lcplug_simulate.observing import simulate

SIMULATED_PULSATORS = 200
RED_NOISES = 400
QUIET = ["non_variable", "instrumental"]
NOT_NOISE = ["eb_detached", "eb_contact", "rotational", "delta_scuti", "gamma_dor", "hybrid"]
NOT_NOISE += ["rr_lyrae", "cepheid", "lpv", "solar_like", "planet"]
AS_ONE = {"eb_detached": "eb", "eb_contact": "eb", "instrumental": "non_variable"}
PLAIN_TRANSIT_SNR = 15
SHIFT_DAYS = 1234.567


def measure(
    data: Path, pipeline: Pipeline, members: Sequence[Member], stars: Sequence[Star]
) -> None:
    folds = Folds.of(pipeline, members, stars, weighted)
    report_sets(folds, stars)
    report_novelty(pipeline, weighted(members))
    bundled = lcplug.load_model("space")
    _simulated_periods(bundled)
    _unused_stars(data, bundled)


def report_sets(folds: Folds, stars: Sequence[Star]) -> pd.DataFrame:
    table = folds.classify(stars)
    sets = dict(iter(table.groupby("true_set")))
    _raw("raw", sets["tess_raw"])
    raw = [star for star in stars if star.row["set"] == "tess_raw"]
    _raw("shifted", folds.classify(raw, lambda c: replace(c, time=c.time + SHIFT_DAYS)))
    _events(sets["space_more"])
    _clean(sets["space"], {star.curve.id: star.curve for star in stars})
    for name in ("tess_raw", "space_more", "space"):
        own = sets[name].query("true_label != '' and status == 'ok'")
        # The raw set's binaries are not told apart, nor its two kinds of quiet star.
        one = AS_ONE if name == "tess_raw" else {}
        given = own["label"].replace(one)
        shares = own.filter(regex="^p_").T.groupby(lambda c, o=one: o.get(c[2:], c[2:])).sum()
        sure = np.array([shares.at[label, row] for row, label in given.items()])
        right = (given == own["true_label"].replace(one)).to_numpy()
        print(f"{name}: calibration error {calibration_error(sure, right):.3f} of {len(own)}")
    labelled = [star for star in stars if star.row["label"] and star.curve.kind == "flux"]
    spoilt = folds.classify(labelled, _with_wild_points).set_index("id")["label"]
    changed = spoilt != table.set_index("id")["label"][spoilt.index]
    print(f"four wild points change {changed.mean():.3f} of {len(changed)} labels")
    _red_noise(folds.models[0])
    return table


def _raw(name: str, table: pd.DataFrame) -> None:
    truth, given = table["true_label"].replace(AS_ONE), table["label"].replace(AS_ONE)
    variable = ~truth.isin(["", *QUIET])
    report_recalls(f"{name}, variable stars", truth[variable], given[variable])
    print(
        f"    quiet stars called so {given[truth.isin(QUIET)].isin(QUIET).mean():.3f}; "
        f"dippers and bursters {given.isin(['dipper', 'burster']).mean():.3f}; "
        f"binaries with no period {((given == 'eb') & table['period_days'].isna()).mean():.3f}\n"
        f"    {table['label'].value_counts().to_dict()}"
    )


def _events(table: pd.DataFrame) -> None:
    table = table[table["true_label"] != ""]
    truth, named = table["true_label"], table["label"] + " " + table["also"]
    report_recalls("more", truth, table["label"])
    is_plain = pd.to_numeric(table["true_event_snr"]) > PLAIN_TRANSIT_SNR
    for name, chosen, label in (
        ("plain planets", (truth == "planet") & is_plain, "planet"),
        ("flare stars", truth == "flare", "flare"),
        ("quiet stars and giants", truth.isin(["non_variable", "solar_like", "lpv"]), "planet"),
    ):
        share = named[chosen].str.contains(label).mean()
        print(f"    {name} with {label} in label or also: {share:.3f} of {chosen.sum()}")


def _clean(table: pd.DataFrame, curves: dict[str, LightCurve]) -> None:
    truth, found = table["true_label"], table["period_days"]
    report_recalls("clean", truth, table["label"])
    is_named = [row.true_label in row.also.split() for row in table.itertuples()]
    report_recalls("clean, in label or also", truth, table["label"].mask(is_named, truth))
    for mission, own in table.groupby("true_mission"):
        recalls = (own["label"] == own["true_label"]).groupby(own["true_label"]).mean()
        print(f"    {mission}: {recalls.mean():.3f}")
    known = pd.to_numeric(table["true_period_days"])
    counted = known < [curves[name].span_days / 3 for name in table["id"]]
    right = ((found / known - 1).abs() < np.where(truth == "rotational", 0.1, 0.01))[counted]
    print(f"periods right: {right.mean():.3f} of {len(right)}")
    print("   ", right.groupby(truth).mean().round(3).to_dict())
    print(f"quiet stars with no period: {found[truth == 'non_variable'].isna().mean():.3f}")
    lyrae = table[truth == "rr_lyrae"]
    cycles = map(
        _is_one_cycle, map(curves.__getitem__, lyrae["id"]), lyrae["period_days"], strict=True
    )
    print(f"RR Lyrae that fold into one cycle: {np.mean(list(cycles)):.3f}")


def _with_wild_points(curve: LightCurve) -> LightCurve:
    random, flux = np.random.default_rng(len(curve)), curve.value.copy()
    flux[random.choice(len(flux), 4, replace=False)] *= random.choice([0, 0, 2, 3, 5], 4)
    return replace(curve, value=flux)


def _red_noise(model: Model) -> None:
    """Damped and free random walks under white noise, made here and not by the simulator."""
    random, curves = np.random.default_rng(0), []
    for number in range(RED_NOISES):
        time = np.arange(0, (27, 90)[number % 2], 0.0204)
        memory = np.exp(-0.0204 / 10 ** random.uniform(-1, 2.5))
        walk = lfilter([1], [1, -memory], random.normal(size=len(time)))
        flux = walk / walk.std() + random.normal(0, 10 ** random.uniform(-1.5, -0.3), len(time))
        curves.append(LightCurve(time, 1 + flux * 10 ** random.uniform(-3.3, -1.5), kind="flux"))
    table = lcplug.classify(curves, model).to_pandas()
    fooled = table["label"].isin(NOT_NOISE) & (table["probability"] > 0.8)
    print(f"red noise taken for more, above 0.8: {fooled.mean():.3f}", Counter(table["label"]))


def _is_one_cycle(curve: LightCurve, period: float) -> bool:
    """The fold rises through its middle once, holds most of the variance, and is no shorter
    than the star's cycle: a fold at twice the period adds little.
    """
    if np.isnan(period):
        return False
    explained = []
    for bins, length in ((32, 2 * period), (16, period)):
        sums, counts = fold(curve.time, curve.relative_flux, length, bins)
        profile = sums / np.maximum(counts, 1)
        explained.append(np.repeat(profile, counts.astype(int)).var() / curve.relative_flux.var())
    bright = profile > (profile.min() + profile.max()) / 2
    return bool(
        np.sum(bright & ~np.roll(bright, 1)) == 1 and explained[1] > max(0.5, explained[0] - 0.05)
    )


def _simulated_periods(model: Model) -> None:
    missions = ("kepler", "k2", "tess", "tess_ffi")
    for label in ("rr_lyrae", "cepheid", "delta_scuti", "gamma_dor"):
        curves = [simulate(label, missions[n % 4], (3, n)) for n in range(SIMULATED_PULSATORS)]
        curves = [curve for curve in curves if curve.meta["period_days"] < curve.span_days / 3]
        table = lcplug.classify(curves, model)
        truth = np.array([curve.meta["period_days"] for curve in curves])
        right = np.abs(table["period_days"] / truth - 1) < 0.01
        mirrors = [
            float(note.partition("alias of ")[2].split(" ")[0] or "nan") for note in table["note"]
        ]
        noted = np.abs(mirrors / truth - 1) < 0.01
        print(
            f"simulated {label}: {right.mean():.3f} of {len(curves)}; "
            f"with the noted alias {np.mean(right | noted):.3f}"
        )


def _unused_stars(data: Path, model: Model) -> None:
    """What the bundled model calls real stars that it was not trained on."""
    space = real_curves(data, "space")
    young = [c for c in lcplug.read(data / "young" / "photometry.parquet") if c.id not in space]
    labels = {row["id"]: row["label"] for row in read_rows(data / "young" / "labels.csv")}
    table = lcplug.classify(young, model)
    for label in sorted(set(labels.values())):
        print(
            f"{label}: {dict(Counter(row['label'] for row in table if labels[row['id']] == label))}"
        )
