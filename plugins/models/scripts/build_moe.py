"""Rebuild the `moe` model, or measure the figures of its card.

    python plugins/models/scripts/build_moe.py DATA             train and save the model
    python plugins/models/scripts/build_moe.py DATA --measure   print the figures

DATA holds `space/` and `frequencies/`; the card of the `space` model describes them.
"""

import argparse
from pathlib import Path

from moe_figures import measure
from moe_training import embedded, weighted

import lcplug_core as lcplug

MODEL = Path(__file__).parents[1] / "src" / "lcplug_models" / "moe.lcmodel"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--measure", action="store_true")
    parser.add_argument("--repeats", type=int, default=3, help="deals of the five folds")
    arguments = parser.parse_args()
    pipeline = lcplug.Registry().pipeline("moe")
    members = embedded(arguments.data, pipeline)
    if arguments.measure:
        measure(arguments.data, members, arguments.repeats)
    else:
        lcplug.save_model(lcplug.fit(pipeline, weighted(members)), MODEL)
        print(f"wrote {MODEL.name}: {MODEL.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
