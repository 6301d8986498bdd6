"""The figures of the `dippers` model's card. Every accuracy is of real stars, out of fold."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from dippers_training import is_held_out, scored_stars, weighted
from space_stars import real_stars
from training_sets import Member, read_rows, real_curves
from trust_figures import report_calibration, report_field

import lcplug
from lcplug_core import Example, Pipeline
from lcplug_dippers.dips import dips
from lcplug_dippers.summary import DipSummary
from lcplug_simulate.observing import reobserve
from lcplug_training.evaluation import FOLDS, Answer, likeliest

KINDS = ("dipper", "burster")
# A K2 campaign on a star-forming region: the paper found 95 dippers among 13,399 stars.
FIELD = {
    "dipper": 0.007,
    "burster": 0.003,
    "irregular": 0.01,
    "quasi_periodic": 0.01,
    "rotational": 0.3,
    "eclipsing": 0.02,
    "pulsating": 0.15,
    "non_variable": 0.5,
}
Scored = list[tuple[Example, Answer]]


def measure(data: Path, pipeline: Pipeline, members: Sequence[Member], repeats: int) -> None:
    curves, rows = zip(*scored_stars(data), strict=True)
    young = {row["id"] for row in rows if row["mission"] == "young"}
    as_tess = {e.curve.id: e for e in _as_tess(data, pipeline, rows)}
    examples = weighted(members)
    scored: Scored = []
    by_tess: Scored = []
    for seed in range(repeats):
        for model, held in lcplug.fitted_folds(pipeline, examples, FOLDS, seed, final=not seed):
            scored += zip(held, lcplug.answers_of(model, held), strict=True)
            cuts = [as_tess[e.curve.id] for e in held if e.curve.id in as_tess]
            by_tess += zip(cuts, lcplug.answers_of(model, cuts), strict=True)
        _report(f"deal {seed}", scored[-len(rows) :], young)
    _report("the bundled recipe", scored, young)
    _report("as TESS sees them", by_tess, young)
    calibrated = list(zip(*scored[: len(rows)], strict=True))
    report_calibration(*calibrated)
    report_field(*calibrated, model.training["class_mix"], FIELD)
    _against_the_paper(data, scored)

    for name in ("dippers", "hedges2018"):
        plain = lcplug.Registry().pipeline(name)
        real = lcplug.examples(list(curves), rows, plain)
        _report(f"{name}, real stars alone", _folded(plain, real, repeats), young)
        alone = [replace(e, label=_kind(e.label)) for e in real if e.curve.id in young]
        _report(f"{name}, young stars alone", _folded(plain, alone, repeats), young)
    _morphologies(data)
    false_alarms(data)


def false_alarms(data: Path) -> None:
    """What the bundled model finds in fields that hold almost no young stars."""
    selections = {r["id"]: r["selection"] for r in read_rows(data / "space_field" / "labels.csv")}
    field = real_curves(data, "space_field")
    blind = [curve for name, curve in field.items() if selections[name].startswith("blind")]
    raw = [s for s in real_stars(data) if s.row["set"] == "tess_raw" and is_held_out(s.row["star"])]
    for name, curves in (("raw", [star.curve for star in raw]), ("blind", blind)):
        print(name, len(curves), Counter(lcplug.classify(curves, "dippers")["label"].tolist()))


def _as_tess(data: Path, pipeline: Pipeline, rows: Sequence[dict[str, str]]) -> list[Example]:
    """A sector's worth of each young star, and the real TESS curves among the others."""
    young, field = real_curves(data, "young"), real_curves(data, "space")
    rows = [row for row in rows if row["mission"] in ("young", "TESS")]
    curves = [
        reobserve(young[row["id"]], "tess_ffi", (3, n)) if row["id"] in young else field[row["id"]]
        for n, row in enumerate(rows)
    ]
    return lcplug.examples(curves, rows, pipeline)


def _folded(pipeline: Pipeline, examples: list[Example], repeats: int) -> Scored:
    deals = (lcplug.cross_validate(pipeline, examples, FOLDS, seed) for seed in range(repeats))
    return [pair for answers in deals for pair in zip(examples, answers, strict=True)]


def _kind(label: str) -> str:
    return label if label in KINDS else "other"


def _report(name: str, scored: Scored, young: set[str]) -> None:
    truth = np.array([example.label for example, _ in scored]) == "dipper"
    called = np.array([likeliest(answer) for _, answer in scored]) == "dipper"
    false_alarms = [c for (e, _), c in zip(scored, called, strict=True) if e.curve.id not in young]
    inside = [(example, answer) for example, answer in scored if example.curve.id in young]
    scores = lcplug.score(
        [replace(example, label=_kind(example.label)) for example, _ in inside],
        [{_kind(likeliest(answer)): 1.0} if answer else {} for _, answer in inside],
    )
    low, high = scores["balanced_accuracy_interval"]
    print(
        f"{name}: dipper recall {called[truth].mean():.3f}, precision {truth[called].mean():.3f}; "
        f"{sum(false_alarms)} of {len(false_alarms)} distractors called dippers; young stars: "
        f"balanced accuracy {scores['balanced_accuracy']:.3f} ({low:.3f} to {high:.3f}), "
        f"burster recall {scores['recall']['burster']:.3f}",
        flush=True,
    )


def _against_the_paper(data: Path, scored: Scored) -> None:
    """Our commonest call for each young star of campaign 2, beside the paper's and Cody's."""
    listed = read_rows(data / "catalogues" / "hedges2018_dippers_bursters.csv")
    paper = {f"EPIC_{row['epic']}": row["label"] for row in listed}
    observed = {r["id"] for r in read_rows(data / "young" / "labels.csv") if r["campaign"] == "2"}
    calls: dict[str, Counter[str]] = defaultdict(Counter)
    for example, answer in scored:
        calls[example.curve.id][_kind(likeliest(answer))] += 1
    cody = {example.curve.id: _kind(example.label) for example, _ in scored}
    for listed_as in (*KINDS, "neither"):
        stars = [star for star in observed if paper.get(star, "neither") == listed_as]
        ours = Counter(calls[star].most_common(1)[0][0] for star in stars)
        print(f"the paper's {listed_as}: ours {ours}; Cody's {Counter(cody[s] for s in stars)}")
        if listed_as == "dipper":
            print(
                "   ",
                sorted((s, cody[s]) for s in stars if calls[s].most_common(1)[0][0] != "dipper"),
            )


def _morphologies(data: Path) -> None:
    """How the cuts in M and Q, and the criteria of Ansdell et al., agree with Cody's labels."""
    labels = {row["id"]: row["label"] for row in read_rows(data / "young" / "labels.csv")}
    stars = dips(data / "young" / "photometry.parquet").stars
    stars = [
        s
        for s in stars
        if labels[s["id"]] not in ("long_timescale", "multi_periodic", "non_variable")
    ]
    for cut in (0.7, 0.85):
        rule = DipSummary(aperiodic_q=cut).morphology
        same = [rule(star["M"], star["Q"]) == labels[star["id"]] for star in stars]
        print(f"morphology with Q cut at {cut}: {np.mean(same):.2f} of {len(same)} as labelled")
    for name, chosen in (("dippers", True), ("others", False)):
        some = [star for star in stars if labels[star["id"]].endswith("dipper") == chosen]
        by_cuts = np.mean([star["morphology"].endswith("dipper") for star in some])
        ansdell = np.mean([star["ansdell_dipper"] == "true" for star in some])
        print(f"of {len(some)} {name}: dippers by M and Q {by_cuts:.2f}, by Ansdell {ansdell:.2f}")
