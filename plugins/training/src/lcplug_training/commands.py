"""The commands that work on labelled curves."""

import json
import logging
from argparse import ArgumentParser, Namespace

from lcplug_core import Run, UsageError, save_model
from lcplug_core.modelfile import require_savable
from lcplug_running import add_inputs, chosen_model, reading
from lcplug_tables import PAGE_SUFFIXES, add_parameters, check_output
from lcplug_training import functions
from lcplug_training.scores_text import describe_scores

log = logging.getLogger("lcplug")


def add_labels(parser: ArgumentParser) -> None:
    what = "a table with a 'label' column, and an 'id' or 'file' column"
    parser.add_argument("--labels", required=True, metavar="CSV", help=what)


def train(parser: ArgumentParser) -> Run:
    add_labels(parser)
    start = parser.add_mutually_exclusive_group(required=True)
    start.add_argument("--pipeline", metavar="NAME", help="see `lcplug pipelines`")
    start.add_argument(
        "--adapt", dest="model", metavar="MODEL", help="correct this model with a few labels"
    )
    parser.add_argument("-o", "--output", required=True, metavar="MODEL", help="e.g. my.lcmodel")
    parser.add_argument("--report", metavar="PAGE", help="also score it in folds, on a web page")
    cache = add_parameters(parser, functions.train, cache="FOLDER")
    add_inputs(parser)

    def run(arguments: Namespace) -> int:
        check_output(arguments)
        check_output(arguments, PAGE_SUFFIXES, "report")
        given, options = (arguments.paths, arguments.labels), reading(arguments) | cache(arguments)
        if (base := chosen_model(arguments)) is not None:
            if arguments.report:
                raise UsageError("--report needs --pipeline; score an adapted model on other stars")
            model = functions.adapt(*given, base, **options)
            origin = f"adapted to {model.training['adapted_to']} curves"
        else:
            require_savable(options["registry"].pipeline(arguments.pipeline))
            model = functions.train(*given, arguments.pipeline, **options)
            origin = "from {curves} curves ({left_out} left out)".format_map(model.training)
        save_model(model, arguments.output)
        log.info("wrote %s: %d classes %s", arguments.output, len(model.classes), origin)
        if arguments.report:
            functions.evaluate(*given, arguments.pipeline, report=arguments.report, **options)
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
    metavars = {
        "folds": "K",
        "repeats": "N",
        "group": "COLUMN",
        "report": "PAGE",
        "cache": "FOLDER",
    }
    own = add_parameters(parser, functions.evaluate, **metavars)
    parser.add_argument(
        "--importance", action="store_true", help="also give one pipeline's cost and best features"
    )
    parser.add_argument("--json", action="store_true", help="print the scores as JSON")
    add_inputs(parser)

    def run(arguments: Namespace) -> int:
        check_output(arguments, PAGE_SUFFIXES, "report")
        names = arguments.pipeline or []
        if arguments.importance and not names:
            raise UsageError("--importance needs --pipeline")
        comparing = len(names) > 1 or arguments.importance
        scores = functions.evaluate(
            arguments.paths,
            arguments.labels,
            names if comparing else next(iter(names), None),
            model=chosen_model(arguments),
            **own(arguments),
            **reading(arguments, names),
        )
        print(json.dumps(scores, indent=1) if arguments.json else describe_scores(scores))
        return 0

    return run
