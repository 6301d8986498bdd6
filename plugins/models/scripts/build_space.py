"""Rebuild the `space` model, or measure the figures of its card.

    python plugins/models/scripts/build_space.py DATA             train and save the model
    python plugins/models/scripts/build_space.py DATA --measure   print the figures

DATA holds `space/`, `frequencies/` and, for `--measure`, `young/`; the model card describes them.
"""

from building import build, parse
from space_figures import measure
from space_training import drafts, weighted
from training_sets import gather

import lcplug


def main() -> None:
    arguments = parse(__doc__, repeats=5)
    pipeline = lcplug.Registry().pipeline("space")
    members = gather(drafts(arguments.data), pipeline)
    if arguments.measure:
        measure(arguments.data, pipeline, members, arguments.repeats)
    else:
        build("space", pipeline, weighted(members))


if __name__ == "__main__":
    main()
