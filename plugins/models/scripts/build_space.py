"""Rebuild the `space` model, or measure the figures of its card.

    python plugins/models/scripts/build_space.py DATA             train and save the model
    python plugins/models/scripts/build_space.py DATA --measure   print the figures

The model card describes what DATA holds.
"""

from building import build, parse
from space_figures import measure
from space_stars import real_stars
from space_training import makers, weighted
from training_sets import gather_on_all_cores

import lcplug


def main() -> None:
    arguments = parse(__doc__)
    pipeline = lcplug.Registry().pipeline("space")
    stars = real_stars(arguments.data)
    members = gather_on_all_cores(list(makers(arguments.data, stars)), pipeline)
    if arguments.measure:
        measure(arguments.data, pipeline, members, stars)
    else:
        build("space", pipeline, weighted(members))


if __name__ == "__main__":
    main()
