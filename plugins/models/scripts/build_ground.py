"""Rebuild the `ground` model, or measure the figures of its card.

    python plugins/models/scripts/build_ground.py DATA             train and save the model
    python plugins/models/scripts/build_ground.py DATA --measure   print the figures

The model card describes what DATA holds.
"""

from building import build, parse
from ground_figures import measure
from ground_stars import real_stars
from ground_training import makers, showing_their_class, weighted
from training_sets import gather_on_all_cores

import lcplug


def main() -> None:
    arguments = parse(__doc__)
    pipeline = lcplug.Registry().pipeline("ground_large")
    stars = real_stars(arguments.data)
    members = showing_their_class(gather_on_all_cores(list(makers(stars)), pipeline), pipeline)
    if arguments.measure:
        measure(pipeline, stars, members)
    else:
        build("ground", pipeline, weighted(members))


if __name__ == "__main__":
    main()
