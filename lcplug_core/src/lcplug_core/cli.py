"""The `lcplug` command. Only the chosen subcommand's code is imported."""

import argparse
import atexit
import gc
import logging
import os
import sys
from collections.abc import Sequence
from io import TextIOWrapper
from typing import Any

import lcplug_core
from lcplug_core.discovery import offered, provided, require_offered
from lcplug_core.errors import LcplugError, explain
from lcplug_core.hookspecs import Command
from lcplug_core.listing import command as list_plugins

LISTING = Command("plugins", "lcplug_core.listing:command", "list the plugins, or describe one")
WRONG_CALL, INTERRUPTED, PIPE_CLOSED = 2, 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    debug = "--debug" in words
    for stream in (s for s in (sys.stdout, sys.stderr) if isinstance(s, TextIOWrapper)):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # Python would spend a tenth of a second on numba's objects as they load, and again as it exits.
    gc.set_threshold(*gc.get_threshold()[:2], 100)
    atexit.register(gc.freeze)
    handler = logging.StreamHandler()
    # Libraries log tracebacks too, such as that of a lost connection.
    handler.addFilter(lambda record: debug or not record.exc_info)
    logging.basicConfig(format="lcplug: %(message)s", handlers=[handler])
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
    # These are taken out first, since a plugin may bring the command, and go anywhere in the line.
    anywhere = argparse.ArgumentParser(prog="lcplug", add_help=False, allow_abbrev=False)
    anywhere.add_argument("--debug", action="store_true", help="show tracebacks")
    anywhere.add_argument(
        "--plugin", action="append", default=[], metavar="FILE.py", help="load a plugin from a file"
    )
    early, words = anywhere.parse_known_args(words)
    for file in early.plugin:
        provided("exports", "load_plugin")(file)
    parser = argparse.ArgumentParser(
        "lcplug", description="Classify the light curves of variable stars.", parents=[anywhere]
    )
    parser.add_argument("--version", action="version", version=f"lcplug {lcplug_core.__version__}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND")
    chosen = next((word for word in words if not word.startswith("-")), None)
    if chosen not in (None, LISTING.name):
        require_offered("commands", str(chosen))
    run = None
    for name, command in sorted((offered("commands") | {LISTING.name: LISTING}).items()):
        texts: Any = {"help": command.summary.replace("%", "%%"), "description": command.summary}
        subparser = subparsers.add_parser(name, parents=[anywhere], **texts)
        if name == chosen:
            run = (list_plugins if command is LISTING else provided("commands", name))(subparser)
    arguments = parser.parse_args(words)
    if run is None:
        parser.print_help(sys.stderr)
        return WRONG_CALL
    return int(run(arguments))
