"""`lcplug images`, and the function behind it."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from lcplug_core import (
    LEADING_COLUMNS,
    Array,
    Batch,
    LcplugError,
    LightCurve,
    Pipeline,
    Prepared,
    Reading,
    Run,
    Table,
    Unread,
    UsageError,
    add_inputs,
    deliver,
    file_stem,
    map_curves,
    pipeline_named,
    prepare,
    reading,
    replacing,
    status_row,
    unknown_name,
)

PIPELINE = "images"
FORMATS = ("png", "npy")
COLUMNS: dict[str, type] = dict.fromkeys((*LEADING_COLUMNS, "imager", "file"), str)
COLUMNS |= {"start_days": float, "end_days": float, "note": str}


def save_images(
    inputs: Any,
    folder: str | PathLike[str],
    pipeline: str = PIPELINE,
    format: str = "png",
    **options: Unpack[Reading],
) -> Table:
    """Write each of a pipeline's images of each segment into a new folder, and list them."""
    if format not in FORMATS:
        raise UsageError(unknown_name("format", format, FORMATS))
    built, folder = pipeline_named(pipeline, **options), Path(folder)
    if not built.steps["imagers"]:
        raise UsageError(f"pipeline '{pipeline}' has no imagers")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} is not an empty folder; name a new one")
    by_curve = map_curves(inputs, partial(_save, built, folder, format), **options)
    folder.mkdir(parents=True, exist_ok=True)
    return Table(COLUMNS, (row for rows in by_curve for row in rows))


def images(parser: ArgumentParser) -> Run:
    add = parser.add_argument
    add("-o", "--output", required=True, metavar="FOLDER", help="gets the images and index.csv")
    add("--pipeline", default=PIPELINE, metavar="NAME", help=f"default: {PIPELINE}")
    add("--imagers", metavar="A,B", help="these, in place of the pipeline's")
    add("--format", choices=FORMATS, default="png", help="pictures (the default) or arrays")
    add_inputs(parser)

    def run(arguments: Namespace) -> int:
        if arguments.imagers is not None:
            chosen = f"pipelines.{arguments.pipeline}.imagers=[{arguments.imagers}]"
            arguments.set = [chosen, *arguments.set]
        folder, options = Path(arguments.output), reading(arguments)
        table = save_images(
            arguments.paths, folder, arguments.pipeline, arguments.format, **options
        )
        return deliver(table, str(folder / "index.csv"))

    return run


def _save(
    pipeline: Pipeline, folder: Path, format: str, curves: Sequence[LightCurve | Unread]
) -> list[list[dict[str, Any]]]:
    return [list(_rows(pipeline, folder, format, prepare(pipeline, curve))) for curve in curves]


def _rows(pipeline: Pipeline, folder: Path, format: str, curve: Prepared) -> Iterator[Any]:
    """A row for each image, then one for the curve if it has a problem."""
    batch, imagers = Batch.of(pipeline, [curve]), [step.name for step in pipeline.steps["imagers"]]
    pieces = batch.curves
    for number, (segment, piece) in enumerate(zip(batch.segments, pieces, strict=True)):
        try:
            drawn = {imager: batch.take([number]).images(imager)[0] for imager in imagers}
        except LcplugError:
            if segment.problem is None:
                raise
            continue
        # Years of segments would otherwise keep hundreds of megabytes.
        segment.results.clear()
        row = status_row(curve) | {"start_days": piece.time[0], "end_days": piece.time[-1]}
        for imager, image in drawn.items():
            name = f"{file_stem(pieces[0])}-{number:03}-{imager}.{format}"
            _write(folder / name, image)
            yield row | {"imager": imager, "file": name}
    if curve.problem:
        yield status_row(curve)


def _write(path: Path, image: Array) -> None:
    with replacing(path) as draft:
        if path.suffix == ".npy":
            np.save(draft, image)
        else:
            from matplotlib.image import imsave

            imsave(draft, image, cmap="viridis", pil_kwargs={"compress_level": 1})
