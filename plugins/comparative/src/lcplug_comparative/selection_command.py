"""`lcplug select`."""

import logging
import math
from argparse import ArgumentParser, Namespace
from pathlib import Path

from lcplug_comparative import selection
from lcplug_core import Run
from lcplug_running import add_inputs, reading
from lcplug_tables import add_parameters, as_json, check_output
from lcplug_training import add_labels

PLOT_SUFFIXES = (".png", ".pdf", ".svg")
RULES = ("folds", "margin", "least_gain", "most_features", "credit_log_odds", "pooling_stars")
log = logging.getLogger("lcplug")


def command(parser: ArgumentParser) -> Run:
    add_labels(parser)
    metavars = {"pipeline": "NAME", "group": "COLUMN", "cache": "FOLDER"} | dict.fromkeys(
        RULES, "N"
    )
    own = add_parameters(parser, selection.select, **metavars)
    parser.add_argument("-o", "--output", metavar="YAML", help="write the new pipeline here")
    parser.add_argument("--name", default=selection.DEFAULT_NAME, help="default: %(default)s")
    plots = parser.add_mutually_exclusive_group()
    plots.add_argument("--plot", metavar="FILE", help="default: beside the output, as .png")
    plots.add_argument("--no-plot", action="store_true", help="draw nothing")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    add_inputs(parser)

    def run(arguments: Namespace) -> int:
        check_output(arguments, (".yaml", ".yml"))
        if arguments.output and not (arguments.plot or arguments.no_plot):
            arguments.plot = str(Path(arguments.output).with_suffix(".png"))
        check_output(arguments, PLOT_SUFFIXES, option="plot")
        options = own(arguments) | reading(arguments)
        found = selection.select(arguments.paths, arguments.labels, **options)
        report = {"steps": list(found.steps), "held_out": found.held_out}
        print(as_json(report) if arguments.json else _readable_selection(found))
        if arguments.output:
            found.write(arguments.output, arguments.name)
            log.info("use it with --registry %s --pipeline %s", arguments.output, arguments.name)
        if arguments.plot:
            found.plot(arguments.plot)
            log.info("wrote %s", arguments.plot)
        return 0

    return run


def _readable_selection(found: selection.Selection) -> str:
    training, offered = found.model.training, len(found.model.pipeline.feature_names)
    lines = [
        f"{len(found.features)} of {offered:,} features, from {training['curves']:,} curves of "
        f"{len(found.model.classes)} classes ({training['left_out']:,} left out)",
        "",
    ]
    width = max(map(len, ["feature", *found.features]))
    lines.append(f"{'feature':{width}}  accuracy  cost_ms  meaning")
    for name, accuracy, cost, meaning in (step.values() for step in found.steps):
        shown = f"{cost:g}" if cost < math.inf else "unknown"
        lines.append(f"{name:{width}}  {accuracy:8.3f}  {shown:>7}  {meaning}")
    lines += ["", "These stars chose the features, so those accuracies flatter."]
    if not found.held_out:
        return "\n".join([*lines, "They are too few to hold any out."])
    low, high = found.held_out["balanced_accuracy_interval"]
    lines.append(
        "On held-out stars, selecting anew in each fold, the balanced accuracy is "
        f"{found.held_out['balanced_accuracy']:.3f} (95%: {low:.3f} to {high:.3f})."
    )
    return "\n".join(lines)
