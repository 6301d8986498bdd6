"""`lcplug images`, and the function behind it."""

import re
import zlib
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
    LightCurve,
    Pipeline,
    Prepared,
    Reading,
    Registry,
    Run,
    Table,
    Unread,
    UsageError,
    add_inputs,
    deliver,
    map_curves,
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
SEGMENTS_AT_ONCE = 16
LONGEST_NAME = 80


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
    registry, folder = options.get("registry"), Path(folder)
    built = (registry if isinstance(registry, Registry) else Registry(registry)).pipeline(pipeline)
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
    prepared = [prepare(pipeline, curve) for curve in curves]
    return [
        [status_row(curve)] if curve.problem else list(_rows(pipeline, folder, format, curve))
        for curve in prepared
    ]


def _rows(pipeline: Pipeline, folder: Path, format: str, curve: Prepared) -> Iterator[Any]:
    segments = Batch.of(pipeline, [curve]).curves
    # An id is anyone's text, and may recur in another sector.
    plain = re.sub(r"[^A-Za-z0-9]+", "_", curve.id).strip("_")[:LONGEST_NAME] or "curve"
    mark = zlib.crc32(f"{curve.id!a}{curve.source!a}".encode() + segments[0].value.tobytes())
    for first in range(0, len(segments), SEGMENTS_AT_ONCE):
        some = segments[first : first + SEGMENTS_AT_ONCE]
        drawn = {step.name: step.component.images(some) for step in pipeline.steps["imagers"]}
        for number, segment in enumerate(some):
            span = {"start_days": segment.time[0], "end_days": segment.time[-1]}
            for imager, stack in drawn.items():
                name = f"{plain}-{mark:08x}-{first + number:03}-{imager}.{format}"
                _write(folder / name, stack[number])
                yield status_row(curve) | span | {"imager": imager, "file": name}


def _write(path: Path, image: Array) -> None:
    with replacing(path) as draft:
        if path.suffix == ".npy":
            np.save(draft, image)
        else:
            from matplotlib.image import imsave

            imsave(draft, image, cmap="viridis", pil_kwargs={"compress_level": 1})
