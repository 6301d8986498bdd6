"""`lcplug compare`."""

import logging
from argparse import ArgumentParser, Namespace

from lcplug_comparative import comparison
from lcplug_core import Run, UsageError
from lcplug_tables import TABLE_SUFFIXES, Catalogue, add_parameters, as_json, check_output

SHOWN_DISAGREEMENTS = 10
log = logging.getLogger("lcplug")


def command(parser: ArgumentParser) -> Run:
    parser.add_argument("first", metavar="FIRST", help="a table with ids and labels")
    parser.add_argument("second", metavar="SECOND", help="another, of the same stars")
    parser.add_argument(
        "--map", nargs="+", action="extend", default=[], metavar="A=B",
        help="class A of the first agrees with B of the second",
    )  # fmt: skip
    parser.add_argument("--mapping", metavar="CSV", help="such pairs, under 'first' and 'second'")
    columns = dict.fromkeys(("id_column", "label_column", "probability_column"), "NAME")
    own = add_parameters(parser, comparison.compare, min_probability="P", **columns)
    what = f"write the disagreements ({', '.join(TABLE_SUFFIXES)})"
    parser.add_argument("-o", "--output", metavar="OUT", help=what)
    parser.add_argument("--json", action="store_true", help="print the result as JSON")

    def run(arguments: Namespace) -> int:
        check_output(arguments, TABLE_SUFFIXES)
        options = own(arguments)
        found = comparison.compare(arguments.first, arguments.second, _pairs(arguments), **options)
        report = vars(found) | {"disagreements": list(found.disagreements)}
        print(as_json(report) if arguments.json else _readable_comparison(found))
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
    lines += ["  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in cells]
    lines.append("* counts as agreement")
    if count := len(found.disagreements):
        surest = found.disagreements[:SHOWN_DISAGREEMENTS]
        lines += ["", f"the surest {len(surest)} of {count:,} disagreements:", repr(surest)]
    return "\n".join(lines)
