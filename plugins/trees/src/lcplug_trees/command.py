"""`lcplug rank`, and the function behind it."""

from argparse import ArgumentParser, Namespace
from os import PathLike
from typing import Any, Unpack

from lcplug_core import Reading, Run, UsageError, takes_reading
from lcplug_running import add_inputs, pipeline_named, reading
from lcplug_tables import (
    TABLE_SUFFIXES,
    Table,
    add_parameters,
    add_table_output,
    check_output,
    deliver,
)
from lcplug_training import TrainingRows, add_labels, examples
from lcplug_trees.ranking import MOST_CORRELATION, rank_features

COLUMNS = {
    "feature": str,
    "importance": float,
    "repeats": str,
    "correlation": float,
    "meaning": str,
}


@takes_reading
def rank(
    inputs: Any,
    labels: Any,
    pipeline: str,
    most_correlation: float = MOST_CORRELATION,
    *,
    cache: str | PathLike[str] | None = None,
    **options: Unpack[Reading],
) -> Table:
    """Rank a pipeline's features by their importance to extra trees.

    Parameters
    ----------
    inputs : path, LightCurve, tuple of arrays, table, or a list of these
        Files, folders, stars' names, or curves in memory.
    labels : path, table or dict
        Each star's class: a table with `label` and `id` or `file`, or a dict from id to label.
    pipeline : str
        The pipeline whose features are ranked.
    most_correlation : float, default 0.9
        A feature more correlated than this with a better one is said to repeat it.
    cache : path or 'off', optional
        The folder in which features are kept between runs.

    Returns
    -------
    Table
        A row for each feature, the most important first.
    """
    if not 0 < most_correlation <= 1:
        raise UsageError("the highest correlation must be above 0 and at most 1")
    built = pipeline_named(pipeline, **options)
    rows = TrainingRows.of(built, examples(inputs, labels, built, cache=cache, **options))
    ranking = rank_features(rows.batch, rows.targets, rows.weights, most_correlation)
    names, meanings = [*built.feature_names, ""], built.meanings
    cells = (
        (names[own], importance, names[other], correlation, meanings[names[own]])
        for own, importance, other, correlation in zip(*vars(ranking).values(), strict=True)
    )
    return Table(COLUMNS, (dict(zip(COLUMNS, row, strict=True)) for row in cells))


def command(parser: ArgumentParser) -> Run:
    add_labels(parser)
    own = add_parameters(parser, rank, pipeline="NAME", most_correlation="R", cache="FOLDER")
    add_table_output(parser)
    add_inputs(parser)

    def run(arguments: Namespace) -> int:
        check_output(arguments, TABLE_SUFFIXES)
        table = rank(arguments.paths, arguments.labels, **own(arguments), **reading(arguments))
        return deliver(table, arguments.output)

    return run
