"""Compares the classes that two catalogues give to the same stars."""

import logging
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from lcplug_core import UsageError, unknown_name
from lcplug_tables import Catalogue, Table, star_key

ClassMap = Mapping[str, str | Sequence[str]] | Iterable[tuple[str, str]]
Column = Sequence[str] | str
PROBABILITY = "probability"
DISAGREEMENT_COLUMNS = {
    "id": str,
    "first_label": str,
    "first_probability": float,
    "second_label": str,
    "second_probability": float,
}


class Entry(NamedTuple):
    id: str
    label: str
    probability: float


@dataclass(frozen=True, eq=False)
class Comparison:
    """`confusion[a][b]` counts the stars of class `a` in the first and `b` in the second.

    `agreeing` are the pairs of classes that count as the same. `disagreements` come surest first.
    """

    compared: int
    agreement: float
    only_in_first: int
    only_in_second: int
    below_cut: int
    agreeing: list[tuple[str, str]]
    confusion: dict[str, dict[str, int]]
    disagreements: Table


def compare(
    first: Any,
    second: Any,
    mapping: ClassMap = (),
    *,
    min_probability: float = 0.0,
    id_column: Column = "id",
    label_column: Column = "label",
    probability_column: Column | None = None,
) -> Comparison:
    """Compare the classes of two catalogues. A star counts once, by its most probable row.

    Parameters
    ----------
    first, second : path or table
        The catalogues.
    mapping : dict or list of pairs, optional
        The classes of the second with which each of the first agrees, besides its own name.
    min_probability : float, default 0
        Compare only the stars that both catalogues are this sure of.
    id_column : str or two of them, default 'id'
        The column of ids: one name, or one for each catalogue.
    label_column : str or two of them, default 'label'
        The column of classes, likewise.
    probability_column : str or two of them, optional
        The column of probabilities, or 'none'; by default `probability`, where there is one.

    Returns
    -------
    Comparison
    """
    if not 0 <= min_probability <= 1:
        raise UsageError(f"min_probability must be from 0 to 1, not {min_probability}")
    columns = zip(*map(_each, (id_column, label_column, probability_column)), strict=True)
    ours, theirs = (_entries(t, *names) for t, names in zip((first, second), columns, strict=True))
    if min_probability and all(math.isnan(entry.probability) for entry in [*ours, *theirs]):
        raise UsageError("neither catalogue has probabilities to cut on; name their column")
    rows, heads = (sorted({entry.label for entry in side}) for side in (ours, theirs))
    agreeing = _agreeing(mapping, rows, heads)
    if not (matched := _matched(ours, theirs)):
        raise UsageError(f"no id is in both catalogues: they begin {ours[0].id} and {theirs[0].id}")
    kept = [pair for pair in matched if not any(e.probability < min_probability for e in pair)]
    counts = Counter((a.label, b.label) for a, b in kept)
    differing = [(a, b) for a, b in kept if (a.label, b.label) not in agreeing]
    differing.sort(key=lambda pair: -min(map(_sureness, pair)))
    return Comparison(
        compared=len(kept),
        agreement=1 - len(differing) / len(kept) if kept else math.nan,
        only_in_first=len(ours) - len({a.id for a, _ in matched}),
        only_in_second=len(theirs) - len({b.id for _, b in matched}),
        below_cut=len(matched) - len(kept),
        agreeing=sorted(agreeing),
        confusion={row: {head: counts[row, head] for head in heads} for row in rows},
        disagreements=Table(
            DISAGREEMENT_COLUMNS,
            (dict(zip(DISAGREEMENT_COLUMNS, (*a, *b[1:]), strict=True)) for a, b in differing),
        ),
    )


def _each(column: Column | None) -> Sequence[Any]:
    names = [column] if column is None or isinstance(column, str) else list(column)
    if len(names) not in (1, 2):
        raise UsageError(f"give one column's name, or one for each catalogue, not {names}")
    return (names * 2)[:2]


def _sureness(entry: Entry) -> float:
    """A label with no probability is taken as certain."""
    return 1.0 if math.isnan(entry.probability) else entry.probability


def _entries(
    source: Any, id_column: str, label_column: str, probability: str | None
) -> list[Entry]:
    table = Catalogue(source, needed=[label_column.lower()], keys=[id_column.lower()])
    probability = probability or (PROBABILITY if PROBABILITY in table.columns else "none")
    probabilities = (
        [math.nan] * len(table.rows) if probability == "none" else table.numbers(probability)
    )
    best: dict[str, Entry] = {}
    found = map(
        Entry, table.texts(id_column), table.texts(label_column), probabilities, strict=True
    )
    for place, entry in zip(table.places, found, strict=True):
        if entry.probability < 0 or entry.probability > 1:
            raise UsageError(f"{place}: {probability} must be from 0 to 1, not {entry.probability}")
        key = star_key(entry.id)
        if key and entry.label and (key not in best or _sureness(entry) > _sureness(best[key])):
            best[key] = entry
    if not best:
        raise UsageError(f"{table.name}: no row has both an id and a label")
    return list(best.values())


def _matched(ours: list[Entry], theirs: list[Entry]) -> list[tuple[Entry, Entry]]:
    """A bare number also matches one with a prefix, unless several prefixes have it."""
    first, second = ({star_key(entry.id): entry for entry in side} for side in (ours, theirs))
    partner = {key: key for key in first if key in second}
    partner |= _bare_numbers(first.keys() - second.keys(), second.keys() - first.keys())
    turned = _bare_numbers(second.keys() - first.keys(), first.keys() - second.keys())
    partner |= {bare: prefixed for prefixed, bare in turned.items()}
    return [(entry, second[partner[key]]) for key, entry in first.items() if key in partner]


def _bare_numbers(keys: set[str], others: set[str]) -> dict[str, str]:
    numbers = {key: key.partition("_")[2] for key in keys}
    claims = Counter(numbers.values())
    return {k: n for k, n in numbers.items() if n.isdecimal() and n in others and claims[n] == 1}


def _agreeing(mapping: ClassMap, ours: list[str], theirs: list[str]) -> set[tuple[str, str]]:
    pairs = {(label, label) for label in ours if label in theirs}
    for label, others in mapping.items() if isinstance(mapping, Mapping) else mapping:
        for other in [others] if isinstance(others, str) else others:
            for name, known, side in ((label, ours, "first"), (other, theirs, "second")):
                # A mapping is kept for many runs, so a class that is absent from one is no error.
                if name not in known:
                    problem = unknown_name("class", name, known)
                    logging.getLogger("lcplug").warning("in the %s catalogue: %s", side, problem)
            pairs.add((label, other))
    return pairs
