"""`lcplug download`."""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path

from lcplug_core import Registry, Run, UsageError
from lcplug_mast import downloads
from lcplug_mast.settings import Settings
from lcplug_mast.sky import is_position
from lcplug_mast.stars import CATALOGUES, MISSIONS
from lcplug_tables import TABLE_SUFFIXES, Catalogue, deliver


def download(parser: ArgumentParser) -> Run:
    add = parser.add_argument
    what = "a star, such as 'KIC 1026032', 'RR Lyr' or '19:25:27.9 +42:47:04'"
    add("names", nargs="*", metavar="NAME", help=what)
    add("--ids", metavar="FILE", help="a name on each line, or a table with an 'id' column")
    add("-o", "--output", dest="folder", help="gets a folder for each star (default: the cache)")
    add("--offline", action="store_const", const=True, help="use only what is already downloaded")
    renew = "ask again which files there are"
    add("--refresh", dest="refresh_days", action="store_const", const=0, help=renew)
    add = parser.add_argument_group("filters").add_argument
    add("--mission", help="Kepler, K2 or TESS; bare numbers are then taken as its ids")
    for mission in MISSIONS.values():
        what = f"of {mission.name}, such as 5 or 1-4,9"
        add(f"--{mission.window}", type=_numbers, action="extend", metavar="N", help=what)
    what = "who made the curves, such as SPOC, QLP or EVEREST; each window takes the first it has"
    add("--product", "--author", type=_words, action="extend", metavar="A,B", help=what)
    add("--cadence", help="fast, short, long, or a number of seconds")
    add = parser.add_argument_group("registry").add_argument
    add("--registry", metavar="FILE", help="a file with settings under 'loaders: mast:'")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="as loaders.mast.retries=8")

    def run(arguments: Namespace) -> int:
        names = _rejoined(arguments.names) + (_ids(arguments.ids) if arguments.ids else [])
        if not names:
            raise UsageError("name a star, or give --ids a file that does")
        if Path(arguments.folder or "").suffix.lower() in TABLE_SUFFIXES:
            raise UsageError("-o takes a folder for the files; the table goes to standard output")
        settings = {field.name: vars(arguments).get(field.name) for field in fields(Settings)}
        registry = Registry(arguments.registry, arguments.set)
        return deliver(downloads.download(names, registry=registry, **settings), None)

    return run


def _words(text: str) -> list[str]:
    return [word.strip() for word in text.split(",")]


def _numbers(text: str) -> list[int]:
    numbers: list[int] = []
    for word in _words(text):
        ends = re.fullmatch(r"(\d{1,4})(?:-(\d{1,4}))?", word)
        if not ends or not (span := range(int(ends[1]), int(ends[2] or ends[1]) + 1)):
            raise ArgumentTypeError(f"give numbers and ranges such as 1-4,9, not '{text}'")
        numbers += span
    return numbers


def _rejoined(words: Iterable[str]) -> list[str]:
    """Without quotes, the shell splits `KIC 1026032` in two."""
    names: list[str] = []
    for word in words:
        if names and names[-1].upper() in CATALOGUES and word.isdecimal():
            word = f"{names.pop()} {word}"
        names.append(word)
    return names


def _ids(file: str) -> list[str]:
    path = Path(file).expanduser()
    if path.suffix.lower() == ".csv" or path.suffix.lower() not in TABLE_SUFFIXES:
        try:
            lines = path.read_text("utf-8-sig").splitlines()
        except UnicodeDecodeError as error:
            raise UsageError(f"{path} is not UTF-8 text") from error
        names = [name for line in lines if (name := line.partition("#")[0].strip(' \t"'))]
        if names and names[0].lower() == "id":
            return names[1:]
        if not names or is_position(names[0]) or not re.search(r"(?i)\bid\b|[,;|]", names[0]):
            return names
    return [name for name in Catalogue(path, keys=["id"]).texts("id") if name]
