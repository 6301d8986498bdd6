"""Rebuild the `dippers` model, or measure the figures of its card.

    python plugins/models/scripts/build_dippers.py DATA             train and save the model
    python plugins/models/scripts/build_dippers.py DATA --measure   print the figures

DATA holds `young/`, `space/` and, for `--measure`, `catalogues/`; see the model card.
"""

from building import build, parse
from dippers_figures import measure
from dippers_training import drafts, weighted
from training_sets import gather

import lcplug


def main() -> None:
    arguments = parse(__doc__, repeats=1)
    pipeline = lcplug.Registry().pipeline("dippers")
    members = gather(drafts(arguments.data), pipeline)
    if arguments.measure:
        measure(arguments.data, pipeline, members, arguments.repeats)
    else:
        build("dippers", pipeline, weighted(members))


if __name__ == "__main__":
    main()
