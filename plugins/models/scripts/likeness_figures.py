"""How well `similar` and `odd` do, on real stars that the model has not seen.

    python plugins/models/scripts/likeness_figures.py DATA

The bundled models have seen every real star that we have. So each pipeline is trained on half of
them, with no simulated stars, and ranks the other half.
"""

import sys
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import ground_stars
import numpy as np
import space_stars
from training_sets import Star

import lcplug
from lcplug_core import Array, Model
from lcplug_likeness.ranking import distances, oddness
from lcplug_likeness.vectors import placed

MOST_OF_A_CLASS, FEWEST_OF_A_CLASS = 400, 12
NEAREST, DRAWS, OF_EACH_OTHER_CLASS = 5, 40, 30
Half = tuple[Model, list[lcplug.Example], Array]


def halves(pipeline: str, stars: Sequence[Star]) -> list[Half]:
    by_class, built = defaultdict(list), lcplug.pipeline_named(pipeline)
    for number in np.random.default_rng(0).permutation(len(stars)):
        by_class[stars[number].row["label"]].append(stars[number])
    chosen = [s for label, own in by_class.items() if label for s in own[:MOST_OF_A_CLASS]]
    rows = [{name: star.row[name] for name in ("id", "label", "star")} for star in chosen]
    found = []
    for model, held in lcplug.fitted_folds(
        built, lcplug.examples([star.curve for star in chosen], rows, built), 2, 0, final=True
    ):
        held = [example for example in held if not example.curve.problem]
        found.append((model, held, np.array(model.probabilities([e.curve for e in held]))))
    return found


def report(name: str, both: Sequence[Half]) -> None:
    shared, areas, random = defaultdict(list), defaultdict(list), np.random.default_rng(0)
    for model, held, probabilities in both:
        vectors = placed(model, [example.curve for example in held], probabilities)
        labels, stars = (np.array([getattr(e, key) for e in held]) for key in ("label", "star"))
        members = {label: np.flatnonzero(labels == label) for label in np.unique(labels).tolist()}
        members = {label: own for label, own in members.items() if len(own) >= FEWEST_OF_A_CLASS}
        for label, own in members.items():
            for star in own:
                apart = np.where(stars == stars[star], np.inf, distances([vectors], vectors[star]))
                shared[label].append(np.mean(labels[np.argsort(apart)[:NEAREST]] == label))
            for _ in range(DRAWS):
                others = random.choice([other for other in members if other != label], 3, False)
                usual = [random.permutation(members[c])[:OF_EACH_OTHER_CLASS] for c in others]
                scores = oddness([vectors[np.concatenate([[random.choice(own)], *usual])]])
                areas[label].append(np.mean(scores[0] > scores[1:]))
    for what, found in (("five nearest that share the class", shared), ("AUC of oddness", areas)):
        each = {label: round(float(np.mean(values)), 2) for label, values in found.items()}
        print(f"{name}, {what}: {np.mean([*each.values()]):.3f} {each}", flush=True)


if __name__ == "__main__":
    data = Path(sys.argv[1])
    report("space", halves("space", space_stars.real_stars(data)))
    report("ground", halves("ground", ground_stars.real_stars(data)))
