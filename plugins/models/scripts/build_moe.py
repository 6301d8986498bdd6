"""Rebuild the `moe` model, or measure the figures of its card.

    python plugins/models/scripts/build_moe.py DATA             train and save the model
    python plugins/models/scripts/build_moe.py DATA --measure   print the figures

DATA holds `space/` and `frequencies/`; the card of the `space` model describes them.
"""

from building import build, parse
from moe_figures import measure
from moe_training import embedded, weighted

import lcplug


def main() -> None:
    arguments = parse(__doc__, repeats=3)
    pipeline = lcplug.Registry().pipeline("moe")
    members = embedded(arguments.data, pipeline)
    if arguments.measure:
        measure(arguments.data, members, arguments.repeats)
    else:
        build("moe", pipeline, weighted(members))


if __name__ == "__main__":
    main()
