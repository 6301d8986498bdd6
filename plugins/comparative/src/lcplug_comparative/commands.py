"""`lcplug select` and `lcplug compare`."""

import json
import logging
import math
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lcplug_comparative import comparison
from lcplug_core import (
    TABLE_SUFFIXES,
    Catalogue,
    Run,
    UsageError,
    add_fields,
    add_inputs,
    add_labels,
    check_output,
    reading,
)

if TYPE_CHECKING:
    from lcplug_comparative.selection import Selection

PLOT_SUFFIXES = (".png", ".pdf", ".svg")
RULES = {
    "folds": "the folds in which candidates are scored",
    "margin": "take the cheapest feature within this of the best",
    "least_gain": "stop when no feature gains this much",
    "most_features": "stop at this many features",
    "credit_log_odds": "give part credit to stars within these log odds of a boundary; try 6",
    "pooling_stars": "how many stars' worth of the pooled covariance each class gets",
}
SHOWN_DISAGREEMENTS = 10
log = logging.getLogger("lcplug")


def select(parser: ArgumentParser) -> Run:
    from lcplug_comparative import selection
    from lcplug_comparative.classifiers import SelectedGaussian

    add_labels(parser)
    parser.add_argument(
        "--pipeline", default=selection.DEFAULT_PIPELINE, metavar="NAME",
        help="select from its features (default: %(default)s)",
    )  # fmt: skip
    parser.add_argument("-o", "--output", metavar="YAML", help="write the new pipeline here")
    parser.add_argument("--name", default=selection.DEFAULT_NAME, help="default: %(default)s")
    plots = parser.add_mutually_exclusive_group()
    plots.add_argument("--plot", metavar="FILE", help="default: beside the output, as .png")
    plots.add_argument("--no-plot", action="store_true", help="draw nothing")
    parser.add_argument("--group", metavar="COLUMN", help="keep together (default: star, else id)")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    rules = add_fields(parser, "selection", SelectedGaussian, **RULES)
    add_inputs(parser)

    def run(arguments: Namespace) -> int:
        check_output(arguments, (".yaml", ".yml"))
        if arguments.output and not (arguments.plot or arguments.no_plot):
            arguments.plot = str(Path(arguments.output).with_suffix(".png"))
        check_output(arguments, PLOT_SUFFIXES, option="plot")
        options = {"pipeline": arguments.pipeline, "group": arguments.group, **rules(arguments)}
        found = selection.select(arguments.paths, arguments.labels, **options, **reading(arguments))
        report = {"steps": list(found.steps), "held_out": found.held_out}
        print(_as_json(report) if arguments.json else _readable_selection(found))
        if arguments.output:
            found.write(arguments.output, arguments.name)
            log.info("use it with --registry %s --pipeline %s", arguments.output, arguments.name)
        if arguments.plot:
            found.plot(arguments.plot)
            log.info("wrote %s", arguments.plot)
        return 0

    return run


def _readable_selection(found: "Selection") -> str:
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


def compare(parser: ArgumentParser) -> Run:
    parser.add_argument("first", metavar="FIRST", help="a table with ids and labels")
    parser.add_argument("second", metavar="SECOND", help="another, of the same stars")
    parser.add_argument(
        "--map", nargs="+", action="extend", default=[], metavar="A=B",
        help="class A of the first agrees with B of the second",
    )  # fmt: skip
    parser.add_argument("--mapping", metavar="CSV", help="such pairs, under 'first' and 'second'")
    parser.add_argument(
        "--min-probability", type=float, default=0.0, metavar="P",
        help="compare only the stars that both are this sure of",
    )  # fmt: skip
    for name, default in (("id", "id"), ("label", "label"), ("probability", None)):
        parser.add_argument(
            f"--{name}-column", nargs="+", default=default, metavar="NAME",
            help=f"one name, or one for each catalogue (default: {name})",
        )  # fmt: skip
    what = f"write the disagreements ({', '.join(TABLE_SUFFIXES)})"
    parser.add_argument("-o", "--output", metavar="OUT", help=what)
    parser.add_argument("--json", action="store_true", help="print the result as JSON")

    def run(arguments: Namespace) -> int:
        check_output(arguments, TABLE_SUFFIXES)
        names = ("min_probability", "id_column", "label_column", "probability_column")
        options = {name: getattr(arguments, name) for name in names}
        found = comparison.compare(arguments.first, arguments.second, _pairs(arguments), **options)
        report = vars(found) | {"disagreements": list(found.disagreements)}
        print(_as_json(report) if arguments.json else _readable_comparison(found))
        if arguments.output:
            found.disagreements.write(arguments.output)
            log.info("wrote %s: %d disagreements", arguments.output, len(found.disagreements))
        return 0

    return run


def _pairs(arguments: Namespace) -> list[tuple[str, str]]:
    pairs: list[tuple[str, str]] = []
    if arguments.mapping:
        table = Catalogue(arguments.mapping, needed=["first", "second"], keys=())
        pairs += zip(table.texts("first"), table.texts("second"), strict=True)
    for word in arguments.map:
        ours, _, theirs = word.partition("=")
        if not (ours and theirs):
            raise UsageError(f"--map takes FIRST_CLASS=SECOND_CLASS, not '{word}'")
        pairs.append((ours, theirs))
    return pairs


def _readable_comparison(found: comparison.Comparison) -> str:
    share = f": {found.agreement:.1%} agree" if found.compared else ""
    lines = [
        f"{found.compared:,} stars compared{share}",
        f"left out: {found.only_in_first:,} only in the first, {found.only_in_second:,} only in "
        f"the second, {found.below_cut:,} below the probability cut",
        "",
    ]
    cells = [["first \\ second", *next(iter(found.confusion.values()))]]
    for ours, counts in found.confusion.items():
        marks = {theirs: "*" if (ours, theirs) in found.agreeing else "" for theirs in counts}
        cells.append([ours, *(f"{count}{marks[theirs]}" for theirs, count in counts.items())])
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines += ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
    lines.append("* counts as agreement")
    if count := len(found.disagreements):
        surest = found.disagreements[:SHOWN_DISAGREEMENTS]
        lines += ["", f"the surest {len(surest)} of {count:,} disagreements:", repr(surest)]
    return "\n".join(lines)


def _as_json(report: dict[str, Any]) -> str:
    """JSON has no NaN or infinity, so they become null."""
    return json.dumps(json.loads(json.dumps(report), parse_constant=lambda _: None), indent=1)
