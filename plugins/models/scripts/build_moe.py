"""Rebuild the `moe` model, or measure the figures of its card.

    python plugins/models/scripts/build_moe.py DATA             train and save the model
    python plugins/models/scripts/build_moe.py DATA --measure   print the figures

The card of the `space` model describes what DATA holds.
"""

from building import build, parse
from moe_figures import beside_space, each_expert, papers_classes
from moe_training import embedded
from space_stars import real_stars
from space_training import makers, weighted
from star_folds import Folds
from training_sets import gather_on_all_cores

import lcplug


def main() -> None:
    arguments = parse(__doc__)
    moe, space = map(lcplug.pipeline_named, ("moe", "space"))
    stars = real_stars(arguments.data)
    # Workers are forked, so both sets are gathered before this process imports torch.
    drafts = list(makers(arguments.data, stars)) if arguments.measure else []
    rivals = gather_on_all_cores(drafts, space)
    members = embedded(arguments.data, stars, moe)
    if not arguments.measure:
        build("moe", moe, weighted(members))
        return
    folds = Folds.of(moe, members, stars, weighted)
    table = folds.classify(stars)
    beside_space(table, Folds.of(space, rivals, stars, weighted).classify(stars))
    each_expert(folds, members, table)
    papers_classes(stars)


if __name__ == "__main__":
    main()
