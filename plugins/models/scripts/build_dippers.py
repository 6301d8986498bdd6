"""Rebuild the `dippers` model, or measure the figures of its card.

    python plugins/models/scripts/build_dippers.py DATA             train and save the model
    python plugins/models/scripts/build_dippers.py DATA --measure   print the figures

DATA holds `young/`, `space/` and, for `--measure`, `catalogues/`; see the model card.
"""

import argparse
from pathlib import Path

from dippers_figures import measure
from dippers_training import drafts, weighted
from training_sets import gather

import lcplug_core as lcplug

MODEL = Path(__file__).parents[1] / "src" / "lcplug_models" / "dippers.lcmodel"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--measure", action="store_true")
    parser.add_argument("--repeats", type=int, default=3, help="deals of the five folds")
    arguments = parser.parse_args()
    pipeline = lcplug.Registry().pipeline("dippers")
    members = gather(drafts(arguments.data), pipeline)
    if arguments.measure:
        measure(arguments.data, pipeline, members, arguments.repeats)
    else:
        lcplug.save_model(lcplug.fit(pipeline, weighted(members)), MODEL)
        print(f"wrote {MODEL.name}: {MODEL.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
