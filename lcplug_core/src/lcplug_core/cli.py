"""The `lcplug` command. Only the chosen subcommand's code is imported."""

import argparse
import logging
import os
import sys
from collections.abc import Sequence
from pkgutil import resolve_name

from lcplug_core import __version__
from lcplug_core.discovery import offered
from lcplug_core.errors import LcplugError, explain
from lcplug_core.hookspecs import Command

CORE_COMMANDS = [
    Command(name, f"lcplug_core.commands.{module}:{name}", summary)
    for module, name, summary in (
        ("curves", "classify", "give each light curve a class, probabilities and a period"),
        ("curves", "inspect", "show what was read from each file, and what was dropped"),
        ("curves", "features", "write a pipeline's features for each light curve"),
        ("labelled", "train", "train a pipeline on labelled curves and save the model"),
        ("labelled", "evaluate", "score a pipeline in folds grouped by star, or score a model"),
        ("listings", "plugins", "list the plugins, or describe one plugin or component"),
        ("listings", "pipelines", "list the registry's pipelines and the plugins that they need"),
        ("listings", "models", "list the bundled models"),
    )
]
WRONG_CALL, INTERRUPTED, PIPE_CLOSED = 2, 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    debug = "--debug" in words
    logging.basicConfig(format="lcplug: %(message)s")
    logging.getLogger("lcplug").setLevel(logging.DEBUG if debug else logging.INFO)
    try:
        status = _dispatch(words)
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        # Python would complain again as it flushes on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except Exception as error:
        if debug:
            raise
        hint = "" if isinstance(error, LcplugError | OSError) else " (--debug shows where)"
        print(f"lcplug: error: {explain(error)}{hint}", file=sys.stderr)
        return WRONG_CALL


def _dispatch(words: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="lcplug", description="Classify the light curves of variable stars."
    )
    parser.add_argument("--version", action="version", version=f"lcplug {__version__}")
    parser.add_argument("--debug", action="store_true", help="show tracebacks")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND")
    core = {command.name: command for command in CORE_COMMANDS}
    chosen = next((word for word in words if not word.startswith("-")), None)
    run = None
    for name, command in (core | offered("commands") | core).items():
        subparser = subparsers.add_parser(name, help=command.summary, description=command.summary)
        if name == chosen:
            run = resolve_name(command.target)(subparser)
            subparser.add_argument("--debug", action="store_true", help="show tracebacks")
    arguments = parser.parse_args(words)
    if run is None:
        parser.print_help(sys.stderr)
        return WRONG_CALL
    return int(run(arguments))
