"""Rebuild the `ground` model, or measure the figures of its card.

    python plugins/models/scripts/build_ground.py DATA             train and save the model
    python plugins/models/scripts/build_ground.py DATA --measure   print the figures

DATA holds four labelled sets; the model card describes them.
"""

import argparse
from pathlib import Path

from ground_figures import measure
from ground_training import SETS, drafts, real_stars, weighted
from training_sets import gather

import lcplug_core as lcplug

MODEL = Path(__file__).parents[1] / "src" / "lcplug_models" / "ground.lcmodel"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--measure", action="store_true")
    arguments = parser.parse_args()
    pipeline = lcplug.Registry().pipeline("ground_large")
    stars = [star for name in SETS for star in real_stars(arguments.data, name)]
    members = gather(drafts(stars), pipeline)
    if arguments.measure:
        measure(pipeline, stars, members)
    else:
        lcplug.save_model(lcplug.fit(pipeline, weighted(members)), MODEL)
        print(f"wrote {MODEL.name}: {MODEL.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
