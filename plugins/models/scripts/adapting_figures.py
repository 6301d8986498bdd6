"""What 50 labels do for a model on a survey that it has not seen.

    python plugins/models/scripts/adapting_figures.py DATA

The bundled models have seen every survey that we have, so their pipelines are trained afresh on
real stars of one, and adapted to those of another.
"""

import sys
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from ground_stars import stars_of
from training_sets import read_rows, real_curves

import lcplug
from lcplug_core import Example, Model
from lcplug_training.adapting import adapt_to

LABELS = 50
DRAWS = 20
CATALINA_PER_CLASS = 150


def report(name: str, model: Model, field: Sequence[Example]) -> None:
    accuracies = []
    for draw in range(DRAWS):
        order = np.random.default_rng(draw).permutation(len(field))
        vetted = [field[number] for number in order[:LABELS]]
        rest = [e for e in field if e.star not in {known.star for known in vetted}]
        both = (model, adapt_to(model, vetted))
        accuracies.append(
            [lcplug.score(rest, lcplug.answers_of(m, rest))["accuracy"] for m in both]
        )
    before, after = np.transpose(accuracies)
    print(
        f"{name}, {len(field)} curves: accuracy {before.mean():.3f} before, "
        f"{after.mean():.3f} after; better in {np.sum(after > before)} of {DRAWS} draws, "
        f"worse in {np.sum(after < before)}"
    )


def catalina_to_asas(data: Path) -> tuple[Model, list[Example]]:
    pipeline, by_class = lcplug.pipeline_named("ground"), defaultdict(list)
    for star in stars_of(data, "catalina"):
        by_class[star.row["label"]].append(star)
    seen = [
        s for stars in by_class.values() for s in stars[:: len(stars) // CATALINA_PER_CLASS + 1]
    ]
    training, field = (
        lcplug.examples([s.curve for s in stars], [s.row for s in stars], pipeline)
        for stars in (seen, [s for s in stars_of(data, "asas_macc") if s.row["label"] in by_class])
    )
    return lcplug.fit(pipeline, training), field


def kepler_to(mission: str, data: Path) -> tuple[Model, list[Example]]:
    pipeline, curves = lcplug.pipeline_named("space"), real_curves(data, "space")
    rows = read_rows(data / "space" / "labels.csv")
    unseen = [row for row in rows if row["mission"] == mission]
    seen = [
        r for r in rows if r["mission"] == "Kepler" and r["star"] not in {u["star"] for u in unseen}
    ]
    training, field = (
        lcplug.examples([curves[row["id"]] for row in some], some, pipeline)
        for some in (seen, unseen)
    )
    return lcplug.fit(pipeline, training), field


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    report("Catalina to ASAS", *catalina_to_asas(folder))
    for other in ("TESS", "K2"):
        report(f"Kepler to {other}", *kepler_to(other, folder))
