"""`lcplug similar` and `lcplug odd`, and the functions behind them."""

import logging
import os
import re
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Unpack

import numpy as np
import pyarrow.compute as pc

import lcplug_core as lcplug
from lcplug_core import Array, Reading, Run, UsageError, map_curves, takes_reading
from lcplug_core.routing import ModelSource, Router
from lcplug_core.run import Curves
from lcplug_likeness.index import SUFFIX, Index, writing_index
from lcplug_likeness.ranking import distances, oddness
from lcplug_likeness.vectors import vectors_of
from lcplug_running import Output, add_inputs, chosen_model, of_router, reading
from lcplug_running.identity import digest
from lcplug_tables import (
    TABLE_SUFFIXES,
    Kinds,
    Table,
    add_parameters,
    add_table_output,
    check_output,
    star_key,
)
from lcplug_tables.writers import Columns, print_table, write_table

log = logging.getLogger("lcplug")

ROWS_AT_ONCE = 65_536


def _kinds(score: str) -> Kinds:
    return dict.fromkeys(lcplug.LEADING_COLUMNS, str) | {score: float, "label": str, "note": str}


@takes_reading
def similar(
    inputs: Any,
    to: Any,
    count: int | None = None,
    model: ModelSource | None = None,
    *,
    save_index: Output = None,
    **options: Unpack[Reading],
) -> Table:
    """Rank stars by their likeness to one star.

    Parameters
    ----------
    inputs : path, LightCurve, tuple of arrays, table, or a list of these
        Files, folders, stars' names or curves in memory; or one index that was saved.
    to : str, path or LightCurve
        The id of one of those stars, or a file or a curve of one star.
    count : int, optional
        How many to list; by default, all that the same model classifies.
    model : str, path or Model, optional
        A bundled model's name, a model file or a model; by default, one for each survey.
    save_index : path, optional
        A `.lcindex` file to write, which later runs can take in place of the curves.

    Returns
    -------
    Table
        `id`, `source`, `status`, `distance`, `label` and `note`, nearest first, without the star.
    """
    with _indexed(inputs, model, save_index, options) as index:
        return _table("distance", index, *_nearest(index, to, count, model, options))


@takes_reading
def odd(
    inputs: Any,
    model: ModelSource | None = None,
    *,
    save_index: Output = None,
    **options: Unpack[Reading],
) -> Table:
    """Rank stars by how unlike the rest of their sample they are.

    Parameters
    ----------
    inputs : path, LightCurve, tuple of arrays, table, or a list of these
        Files, folders, stars' names or curves in memory; or one index that was saved.
    model : str, path or Model, optional
        A bundled model's name, a model file or a model; by default, one for each survey.
    save_index : path, optional
        A `.lcindex` file to write, which later runs can take in place of the curves.

    Returns
    -------
    Table
        `id`, `source`, `status`, `oddness`, `label` and `note`, oddest first. A usual star has 1.
    """
    with _indexed(inputs, model, save_index, options) as index:
        return _table("oddness", index, *_oddest(index))


def _rows(router: Router, curves: Curves) -> list[dict[str, Any]]:
    answers = router.answers(curves)
    return [
        {name: cell for name, cell in row.items() if isinstance(cell, str)} | {"vector": vector}
        for (_, _, row), vector in zip(answers, vectors_of(answers), strict=True)
    ]


@contextmanager
def _indexed(
    inputs: Any, model: ModelSource | None, saved: Output, options: Any
) -> Iterator[Index]:
    paths = inputs if isinstance(inputs, list) else [inputs]
    if indexes := [p for p in paths if isinstance(p, str | PathLike) and str(p).endswith(SUFFIX)]:
        if len(paths) > 1 or saved is not None:
            raise UsageError(f"{indexes[0]} is an index already, and must be the only input")
        yield Index(Path(indexes[0]).expanduser())
        return
    router = lcplug.router(model, **options)
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        path = Path(folder, f"stars{SUFFIX}") if saved is None else Path(saved).expanduser()
        lcplug.check_destination(path, [SUFFIX])
        with (
            nullcontext(path) if saved is None else lcplug.replacing(path) as draft,
            writing_index(draft, digest(of_router(router))) as add,
        ):
            for row in map_curves(inputs, partial(_rows, router), **options):
                add(row)
        yield Index(path)


def _named(index: Index, name: str) -> Array:
    """The numbers of the curves that have this id, however its catalogue's number is spelt."""
    key, ids = star_key(name), index.table["id"]
    end = re.search(r"[^\s_]*$", key)
    likely = np.flatnonzero(pc.match_substring(ids, end[0] if end else "").to_numpy())
    keys = [star_key(own) for own in ids.take(likely).to_pylist()]
    exact = likely[[own == key for own in keys]] if keys else likely
    return (
        exact if len(exact) or not keys else likely[[own.partition("_")[2] == key for own in keys]]
    )


def _target(
    index: Index, to: Any, model: ModelSource | None, options: Any
) -> tuple[dict[str, Any], Array]:
    """The row of the star to compare with, and the numbers of its own curves in the index."""
    if isinstance(to, str) and not os.path.isfile(to):
        if not len(own := _named(index, to)):
            raise UsageError(f"'{to}' is neither a file nor the id of one of these stars")
        number = max(own.tolist(), key=lambda number: len(index.vector(number)))
        row = {name: cells[0] for name, cells in index.texts(np.array([number])).items()}
        return row | {"vector": index.vector(number)}, own
    router = lcplug.router(model, **options)
    if digest(of_router(router)) != index.made_by:
        raise UsageError("the index was made with another model: name that one, or make it again")
    rows = list(map_curves(to, partial(_rows, router), **options | {"jobs": 1, "scheduler": None}))
    if len(rows) != 1:
        raise UsageError(f"the star to compare with must be one curve, not {len(rows)}")
    return rows[0], _named(index, rows[0]["id"]) if rows[0]["id"] else np.empty(0, int)


def _nearest(
    index: Index, to: Any, count: int | None, model: ModelSource | None, options: Any
) -> tuple[Array, Array]:
    if count is not None and count < 1:
        raise UsageError(f"the count must be at least 1, not {count}")
    star, own = _target(index, to, model, options)
    if star["vector"] is None or not len(star["vector"]):
        raise UsageError(f"{star['id'] or 'the star'} cannot be compared: {star['note']}")
    if (space := index.spaces.get((star["model"], len(star["vector"])))) is None:
        raise UsageError(f"none of these stars has the model '{star['model']}' too; give all one")
    numbers, apart = np.concatenate(space[0]), distances(space[1], star["vector"])
    if left_out := len(index) - len(numbers):
        log.warning("left out %s curves that have another model or no class", f"{left_out:,}")
    # A file of the same name may hold another star, so only an identical curve is the star itself.
    others = ~(np.isin(numbers, own) & (apart == 0))
    order = np.argsort(apart[others], kind="stable")[:count]
    return numbers[others][order], apart[others][order]


def _oddest(index: Index) -> tuple[Array, Array]:
    scores = np.full(len(index), np.nan)
    for numbers, blocks in index.spaces.values():
        scores[np.concatenate(numbers)] = oddness(blocks)
    order = np.argsort(-scores, kind="stable")
    return order, scores[order]


def _blocks(score: str, index: Index, numbers: Array, scores: Array) -> Iterator[Columns]:
    for start in range(0, max(len(numbers), 1), ROWS_AT_ONCE):
        some = slice(start, start + ROWS_AT_ONCE)
        columns = index.texts(numbers[some], [name for name in _kinds(score) if name != score])
        columns[score] = scores[some].astype(float)
        yield {name: columns[name] for name in _kinds(score)}


def _table(score: str, index: Index, numbers: Array, scores: Array) -> Table:
    parts = [Table.of(_kinds(score), block) for block in _blocks(score, index, numbers, scores)]
    return Table.joining(_kinds(score), parts)


def _command(parser: ArgumentParser, score: str, rank: Callable[..., tuple[Array, Array]]) -> Run:
    parser.add_argument("-m", "--model", help="a bundled name or a file (default: by survey)")
    add_table_output(parser)
    add_parameters(parser, odd, save_index="FILE")
    add_inputs(parser)

    def run(arguments: Namespace) -> int:
        check_output(arguments, TABLE_SUFFIXES)
        model, options = chosen_model(arguments), reading(arguments)
        with _indexed(arguments.paths, model, arguments.save_index, options) as index:
            blocks = partial(_blocks, score, index, *rank(index, arguments, model, options))
            if arguments.output is None:
                print_table(_kinds(score), blocks())
            else:
                write_table(Path(arguments.output), _kinds(score), blocks)
                log.info("wrote %s", arguments.output)
            return int(bool(pc.any(pc.equal(index.table["status"], "error")).as_py()))

    return run


def similar_command(parser: ArgumentParser) -> Run:
    parser.add_argument(
        "--to", required=True, metavar="ID_OR_FILE", help="the star to compare with"
    )
    parser.add_argument("-n", "--count", type=int, help="how many to list (default: all)")

    def rank(index: Index, arguments: Namespace, *more: Any) -> tuple[Array, Array]:
        return _nearest(index, arguments.to, arguments.count, *more)

    return _command(parser, "distance", rank)


def odd_command(parser: ArgumentParser) -> Run:
    return _command(parser, "oddness", lambda index, *_: _oddest(index))
