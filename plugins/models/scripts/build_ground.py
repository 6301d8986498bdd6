"""Rebuild the `ground` model, or measure the figures of its card.

    python plugins/models/scripts/build_ground.py DATA             train and save the model
    python plugins/models/scripts/build_ground.py DATA --measure   print the figures

DATA holds four labelled sets; the model card describes them.
"""

from building import build, parse
from ground_figures import measure
from ground_training import SETS, drafts, real_stars, weighted
from training_sets import gather

import lcplug


def main() -> None:
    arguments = parse(__doc__)
    pipeline = lcplug.Registry().pipeline("ground_large")
    stars = [star for name in SETS for star in real_stars(arguments.data, name)]
    members = gather(drafts(stars), pipeline)
    if arguments.measure:
        measure(pipeline, stars, members)
    else:
        build("ground", pipeline, weighted(members))


if __name__ == "__main__":
    main()
