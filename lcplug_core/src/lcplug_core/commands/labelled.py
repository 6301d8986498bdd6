"""The commands that work on labelled curves."""

import json
import logging
from argparse import ArgumentParser, Namespace
from typing import Any

from lcplug_core.commands.options import (
    Run,
    add_inputs,
    add_labels,
    check_output,
    chosen_model,
    reading,
)
from lcplug_core.errors import UsageError
from lcplug_core.learning import labelled
from lcplug_core.learning.evaluation import FOLDS
from lcplug_core.modelfile import require_savable, save_model
from lcplug_core.tables.output import PAGE_SUFFIXES

SHOWN_FEATURES = 8
log = logging.getLogger("lcplug")


def train(parser: ArgumentParser) -> Run:
    add_labels(parser)
    start = parser.add_mutually_exclusive_group(required=True)
    start.add_argument("--pipeline", metavar="NAME", help="see `lcplug pipelines`")
    start.add_argument(
        "--adapt", dest="model", metavar="MODEL", help="correct this model with a few labels"
    )
    parser.add_argument("-o", "--output", required=True, metavar="MODEL", help="e.g. my.lcmodel")
    parser.add_argument("--report", metavar="PAGE", help="also score it in folds, on a web page")
    add_inputs(parser)

    def run(arguments: Namespace) -> int:
        check_output(arguments)
        check_output(arguments, PAGE_SUFFIXES, "report")
        given, options = (arguments.paths, arguments.labels), reading(arguments)
        if (base := chosen_model(arguments)) is not None:
            if arguments.report:
                raise UsageError("--report needs --pipeline; score an adapted model on other stars")
            model = labelled.adapt(*given, base, **options)
            origin = f"adapted to {model.training['adapted_to']} curves"
        else:
            require_savable(options["registry"].pipeline(arguments.pipeline))
            model = labelled.train(*given, arguments.pipeline, **options)
            origin = "from {curves} curves ({left_out} left out)".format_map(model.training)
        save_model(model, arguments.output)
        log.info("wrote %s: %d classes %s", arguments.output, len(model.classes), origin)
        if arguments.report:
            labelled.evaluate(*given, arguments.pipeline, report=arguments.report, **options)
        return 0

    return run


def evaluate(parser: ArgumentParser) -> Run:
    add_labels(parser)
    subject = parser.add_mutually_exclusive_group(required=True)
    subject.add_argument(
        "--pipeline",
        action="append",
        metavar="NAME",
        help="train and test it in folds; repeat it to compare pipelines",
    )
    subject.add_argument("-m", "--model", help="test this trained model")
    parser.add_argument("--folds", type=int, metavar="K", help=f"default: {FOLDS}")
    parser.add_argument("--repeats", type=int, metavar="N", help="deal folds N times")
    parser.add_argument("--group", metavar="COLUMN", help="keep together (default: star, else id)")
    parser.add_argument(
        "--importance", action="store_true", help="also give one pipeline's cost and best features"
    )
    parser.add_argument("--report", metavar="PAGE", help="also write a web page")
    parser.add_argument("--json", action="store_true", help="print the scores as JSON")
    add_inputs(parser)

    def run(arguments: Namespace) -> int:
        check_output(arguments, PAGE_SUFFIXES, "report")
        names = arguments.pipeline or []
        if arguments.importance and not names:
            raise UsageError("--importance needs --pipeline")
        comparing = len(names) > 1 or arguments.importance
        scores = labelled.evaluate(
            arguments.paths,
            arguments.labels,
            names if comparing else next(iter(names), None),
            model=chosen_model(arguments),
            **{name: getattr(arguments, name) for name in ("folds", "repeats", "group", "report")},
            **reading(arguments, names),
        )
        print(json.dumps(scores, indent=1) if arguments.json else describe_scores(scores))
        return 0

    return run


def describe_scores(scores: dict[str, Any]) -> str:
    """What `evaluate` returned, laid out for reading."""
    if "pipelines" in scores:
        return _describe_comparison(scores)
    low, high = scores["balanced_accuracy_interval"]
    lines = [
        f"balanced accuracy  {scores['balanced_accuracy']:.3f} (95%: {low:.3f} to {high:.3f})",
        f"accuracy           {scores['accuracy']:.3f}",
        f"macro F1           {scores['macro_f1']:.3f}",
        f"coverage           {scores['coverage']:.3f} of the curves of {scores['stars']} stars",
        "",
    ]
    width = max(map(len, ["class", *scores["recall"]]))
    lines.append(f"{'class':{width}}  recall  taken for")
    for label, recall in scores["recall"].items():
        given = sorted(scores["confusion"][label].items(), key=lambda pair: -pair[1])
        mistakes = ", ".join(f"{other} {n}" for other, n in given if n and other != label)
        lines.append(f"{label:{width}}  {recall:6.3f}  {mistakes}".rstrip())
    return "\n".join(lines)


def _describe_comparison(comparison: dict[str, Any]) -> str:
    pipelines, parts = comparison["pipelines"], []
    first = next(iter(pipelines))
    for name, scores in pipelines.items():
        lines = [
            f"== {name}",
            describe_scores(scores),
            "",
            f"{scores['ms_per_curve']:.2f} ms a curve",
        ]
        for level, losses in scores["importance"].items():
            # A pipeline's own features are what it is on trial for, however they rank.
            own = losses.keys() - pipelines[first]["importance"][level].keys()
            ranked = [
                f"  {place:3}  {loss:+.3f}  {key}"
                for place, (key, loss) in enumerate(losses.items(), 1)
                if place <= SHOWN_FEATURES or (key in own and len(own) <= SHOWN_FEATURES)
            ]
            lines += [f"{level}, by the probability lost if shuffled:", *ranked] if ranked else []
        parts.append("\n".join(lines))
    for name, difference in comparison["differences"].items():
        low, high = difference["interval"]
        verdict = "better" if low > 0 else "worse" if high < 0 else "no clear difference"
        cost = pipelines[name]["ms_per_curve"] - pipelines[first]["ms_per_curve"]
        if pipelines[name]["coverage"] != pipelines[first]["coverage"]:
            verdict += "; they answer for different curves, and no answer counts as a wrong one"
        parts.append(
            f"{name} against {first}: {verdict}\n"
            f"balanced accuracy {difference['balanced_accuracy']:+.3f} "
            f"(95%: {low:+.3f} to {high:+.3f}), {cost:+.2f} ms a curve"
        )
    return "\n\n".join(parts)
