"""The figures of the `ground` model's card. No star is scored by a model that trained on it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from ground_training import SETS, SIMULATED, Star, shuffled, simulated, weighted
from training_sets import Member, gather
from trust_figures import report_calibration, report_field, report_novelty

import lcplug
from lcplug_core import Example, LightCurve, Model, Pipeline
from lcplug_ground.periods import SparsePeriods
from lcplug_training.evaluation import FOLDS, likeliest

FAMILIES = {
    "binary": ("eb_contact", "eb_detached"),
    "RR Lyrae": ("rrab", "rrc", "rrd"),
    "Cepheid": ("cepheid", "type2_cepheid", "anomalous_cepheid"),
    "long-period": ("lpv",),
    "delta Scuti": ("delta_scuti",),
}
FAMILY_OF = {label: family for family, labels in FAMILIES.items() for label in labels}
# A guess at the stars that a variability cut lets through.
FIELD = {
    "non_variable": 0.65, "rotational": 0.15, "irregular": 0.04, "eb_contact": 0.06,
    "eb_detached": 0.025, "lpv": 0.04, "rrab": 0.015, "rrc": 0.007, "delta_scuti": 0.01,
    "rrd": 0.001, "cepheid": 0.001, "type2_cepheid": 0.0007, "anomalous_cepheid": 0.0003,
}  # fmt: skip
THINNED_POINTS = 120
ADDED_NOISE_MAG = 0.1
SHUFFLED_IN_FOLD = 300
QUIET_IN_FOLD = 400


def measure(pipeline: Pipeline, stars: Sequence[Star], members: Sequence[Member]) -> None:
    by_id = {row["id"]: (curve, row) for curve, row in stars}
    _out_of_fold(pipeline, by_id, members)
    report_novelty(pipeline, weighted(members))
    for name in SETS:
        _without_survey(pipeline, by_id, members, name)
    _catalina_alone(lcplug.Registry().pipeline("ground"), by_id, members)


def _out_of_fold(pipeline: Pipeline, by_id: dict[str, Star], members: Sequence[Member]) -> None:
    random = np.random.default_rng(10)
    scored, answers, rows, thinned, mixed, quiet, quiet_answers = [], [], [], [], [], [], []
    folds = lcplug.fitted_folds(pipeline, weighted(members), FOLDS, 0, final=True)
    for fold, (model, held) in enumerate(folds):
        stars = [by_id[example.star] for example in held]
        scored += held
        answers += lcplug.answers_of(model, held)
        rows += lcplug.classify([curve for curve, _ in stars], model)
        thinned += _thinned_cepheids(stars, model)
        some = random.permutation(len(stars))[:SHUFFLED_IN_FOLD]
        mixed += lcplug.classify([shuffled(stars[n][0], random) for n in some], model)
        # No set has real quiet stars, so fresh simulated ones stand in for them in the field.
        first = SIMULATED["non_variable"] + fold * QUIET_IN_FOLD
        drafts = (simulated("non_variable", first + n) for n in range(QUIET_IN_FOLD))
        quiet += [member.example for member in gather(drafts, pipeline)]
        quiet_answers += lcplug.answers_of(model, quiet[len(quiet_answers) :])
    _recall("out of fold", scored, answers)
    _periods([by_id[example.star] for example in scored], [row["period_days"] for row in rows])
    _report_thinned("out of fold", thinned)
    calm = [
        r["label"] in ("non_variable", "irregular") and np.isnan(r["period_days"]) for r in mixed
    ]
    print(f"shuffled stars that are quiet or irregular, with no period: {np.mean(calm):.3f}")
    report_calibration(scored, answers)
    report_field(scored + quiet, answers + quiet_answers, model.training["class_mix"], FIELD)


def _without_survey(
    pipeline: Pipeline, by_id: dict[str, Star], members: Sequence[Member], name: str
) -> None:
    """Its stars leave with their copies, shuffled or not."""
    model = lcplug.fit(pipeline, weighted([m for m in members if m.mission != name]), final=False)
    held = [m.example for m in members if m.mission == name and m.origin == "real"]
    stars = [by_id[example.star] for example in held]
    given = [likeliest(answer) for answer in lcplug.answers_of(model, held)]
    pairs = [(e, FAMILY_OF.get(label, label)) for e, label in zip(held, given, strict=True)]
    pairs = [(replace(e, label=FAMILY_OF[e.label]), a) for e, a in pairs if e.label in FAMILY_OF]
    _recall(f"{name} left out, by family", [e for e, _ in pairs], [{a: 1.0} for _, a in pairs])
    _periods(stars, _summarised(stars, given))
    if thinned := _thinned_cepheids(stars, model):
        _report_thinned(f"{name} left out", thinned)


def _catalina_alone(pipeline: Pipeline, by_id: dict[str, Star], members: Sequence[Member]) -> None:
    """As `lcplug evaluate --pipeline ground` does, on the catalogue's own eleven classes."""
    real = [m.example for m in members if m.mission == "catalina" and m.origin == "real"]
    stars = [by_id[example.star] for example in real]
    examples = [
        replace(e, label=row["catalogued"]) for e, (_, row) in zip(real, stars, strict=True)
    ]
    answers = lcplug.cross_validate(pipeline, examples, FOLDS, 0)
    _recall("catalina alone", examples, answers)
    _periods(stars, _summarised(stars, [likeliest(a) for a in answers]))


def _summarised(stars: Sequence[Star], labels: Sequence[str]) -> list[float]:
    return [
        SparsePeriods().summarise(curve, label).period_days
        if label and row["period_days"]
        else np.nan
        for (curve, row), label in zip(stars, labels, strict=True)
    ]


def _recall(name: str, examples: Sequence[Example], answers: Sequence[dict[str, float]]) -> None:
    sizes = Counter(example.label for example in examples)
    scores = lcplug.describe_scores(lcplug.score(examples, answers))
    print(f"\n{name}: {dict(sizes)}\n{scores}", flush=True)


def _periods(stars: Sequence[Star], found: Sequence[float]) -> None:
    """Right within 1%, or 10% for rotation, where the catalogue's is under a third of the span."""
    known = np.array([float(row["period_days"] or "nan") for _, row in stars])
    counted = known < np.array([curve.span_days / 3 for curve, _ in stars])
    labels, sets = (np.array([row[key] for _, row in stars]) for key in ("label", "mission"))
    right = np.abs(np.array(found) / known - 1) < np.where(labels == "rotational", 0.1, 0.01)
    for name in np.unique(sets[counted]):
        inside = counted & (sets == name)
        each = [
            f"{c} {right[inside & (labels == c)].mean():.2f}" for c in np.unique(labels[inside])
        ]
        share = f"{right[inside].mean():.3f} of {inside.sum()}"
        print(f"    periods of {name}: {share} ({', '.join(each)})")


def _thinned_cepheids(stars: Sequence[Star], model: Model) -> list[tuple[str, str]]:
    """The pulsation mode of each OGLE star, and its class with fewer and noisier points."""
    stars = [star for star in stars if star[1]["mission"] == "ogle_cepheids"]
    labels = (
        lcplug.classify([_thinned(curve) for curve, _ in stars], model)["label"] if stars else []
    )
    return [(row["catalogued"], label) for (_, row), label in zip(stars, labels, strict=True)]


def _thinned(curve: LightCurve) -> LightCurve:
    random = np.random.default_rng(list(curve.id.encode()))
    part = curve.select(np.sort(random.permutation(len(curve))[:THINNED_POINTS]))
    noisy = random.normal(part.value, ADDED_NOISE_MAG)
    return replace(part, value=noisy, error=np.hypot(part.error, ADDED_NOISE_MAG))


def _report_thinned(name: str, thinned: Sequence[tuple[str, str]]) -> None:
    modes, labels = np.array(thinned).T
    kept = np.isin(labels, FAMILIES["Cepheid"])
    each = ", ".join(f"{mode} {kept[modes == mode].mean():.3f}" for mode in np.unique(modes))
    print(f"thinned OGLE Cepheids that are still Cepheids, {name}: {kept.mean():.3f} ({each})")
