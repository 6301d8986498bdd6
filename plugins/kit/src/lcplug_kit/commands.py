"""The commands for authors of plugins."""

import logging
from argparse import ArgumentParser, Namespace

from lcplug_core import Run
from lcplug_kit import scaffold
from lcplug_kit.checks import findings
from lcplug_kit.registration import KIND_OF_ROLE


def new_plugin(parser: ArgumentParser) -> Run:
    parser.add_argument("name", metavar="NAME", help="writes the folder ./lcplug-NAME")
    parser.add_argument("--role", required=True, choices=KIND_OF_ROLE)

    def run(arguments: Namespace) -> int:
        folder = scaffold.new_plugin(arguments.name, arguments.role)
        logging.getLogger("lcplug").info("wrote %s; next: pip install -e ./%s", folder, folder)
        return 0

    return run


def check_plugin(parser: ArgumentParser) -> Run:
    parser.add_argument("name", metavar="NAME", help="an installed plugin, or a .py file")
    parser.add_argument(
        "--sample", action="append", default=[], metavar="FILE", help="a file for its loader"
    )

    def run(arguments: Namespace) -> int:
        failed = False
        for finding in findings(arguments.name, arguments.sample):
            print(finding, flush=True)
            failed |= finding.status == "failed"
        return int(failed)

    return run
