"""`lcplug images`, and the function behind it."""

import zlib
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from functools import cache, partial
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Unpack, get_args

import numpy as np

import lcplug_core as lcplug
from lcplug_core import Array, Batch, LightCurve, Pipeline, Prepared, Reading, Run, UsageError
from lcplug_imaging.arrays import unit_range
from lcplug_running import SlowJob, add_inputs, pipeline_named, reading
from lcplug_tables import Table, add_parameters, deliver, file_stem

PIPELINE = "images"
LEVELS = 256
Format = Literal["png", "npy"]
FORMATS = get_args(Format)
COLUMNS: dict[str, Any] = dict.fromkeys((*lcplug.LEADING_COLUMNS, "imager", "file"), str)
COLUMNS |= {"start_days": "d", "end_days": "d", "note": str}


@lcplug.takes_reading
def save_images(
    inputs: Any,
    folder: str | PathLike[str],
    pipeline: str = PIPELINE,
    format: Format = "png",
    **options: Unpack[Reading],
) -> Table:
    """Write each of a pipeline's images of each segment into a new folder.

    Parameters
    ----------
    inputs : path, LightCurve, tuple of arrays, table, or a list of these
        Files, folders, stars' names, or curves in memory.
    folder : path
        A new or empty folder.
    pipeline : str, default 'images'
        The pipeline whose imagers draw them.
    format : {'png', 'npy'}, default 'png'
        Pictures or arrays.

    Returns
    -------
    Table
        A row for each file, with its star and days, and for each curve that gave none.
    """
    if format not in FORMATS:
        raise UsageError(lcplug.unknown_name("format", format, FORMATS))
    built, folder = pipeline_named(pipeline, **options), Path(folder)
    if not built.steps["imagers"]:
        raise UsageError(f"pipeline '{pipeline}' has no imagers")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} is not an empty folder; name a new one")
    by_curve = lcplug.map_curves(inputs, SlowJob(partial(_save, built, folder, format)), **options)
    folder.mkdir(parents=True, exist_ok=True)
    return Table(COLUMNS, (row for rows in by_curve for row in rows))


def command(parser: ArgumentParser) -> Run:
    add = parser.add_argument
    add("-o", "--output", required=True, metavar="FOLDER", help="gets the images and index.csv")
    add("--imagers", metavar="A,B", help="these, in place of the pipeline's")
    own = add_parameters(parser, save_images, pipeline="NAME", format="")
    add_inputs(parser)

    def run(arguments: Namespace) -> int:
        if arguments.imagers is not None:
            chosen = f"pipelines.{arguments.pipeline}.imagers=[{arguments.imagers}]"
            arguments.set = [chosen, *arguments.set]
        table = save_images(
            arguments.paths, arguments.output, **own(arguments), **reading(arguments)
        )
        return deliver(table, str(Path(arguments.output, "index.csv")))

    return run


def _save(
    pipeline: Pipeline, folder: Path, format: str, curves: Sequence[LightCurve | lcplug.Unread]
) -> list[list[dict[str, Any]]]:
    return [
        list(_rows(pipeline, folder, format, lcplug.prepare(pipeline, curve))) for curve in curves
    ]


def _rows(pipeline: Pipeline, folder: Path, format: str, curve: Prepared) -> Iterator[Any]:
    """A row for each image, then one for the curve if it has a problem."""
    batch, imagers = Batch.of(pipeline, [curve]), [step.name for step in pipeline.steps["imagers"]]
    pieces = batch.curves
    for number, (segment, piece) in enumerate(zip(batch.segments, pieces, strict=True)):
        try:
            drawn = {imager: batch.take([number]).images(imager)[0] for imager in imagers}
        except lcplug.LcplugError:
            if segment.problem is None:
                raise
            continue
        # Years of segments would otherwise keep hundreds of megabytes.
        segment.results.clear()
        row = lcplug.status_row(curve) | {"start_days": piece.time[0], "end_days": piece.time[-1]}
        for imager, image in drawn.items():
            name = f"{file_stem(pieces[0])}-{number:03}-{imager}.{format}"
            _write(folder / name, image)
            yield row | {"imager": imager, "file": name}
    if curve.problem:
        yield lcplug.status_row(curve)


def _write(path: Path, image: Array) -> None:
    with lcplug.replacing(path) as draft:
        if path.suffix == ".npy":
            np.save(draft, image)
        elif image.ndim == 2 and image.dtype.kind == "f" and np.isfinite(image).all():
            _write_with_palette(draft, image)
        else:
            from matplotlib.image import imsave

            imsave(draft, image, cmap="viridis", pil_kwargs={"compress_level": 1})


def _write_with_palette(path: Path, image: Array) -> None:
    """The colours that `imsave` gives, from a quarter of the bytes to compress."""
    from PIL import Image

    levels = LEVELS * unit_range(image.ravel()).reshape(image.shape)
    picture = Image.fromarray(np.minimum(levels, LEVELS - 1).astype(np.uint8))
    picture.putpalette(_viridis())
    picture.save(path, "png", compress_type=zlib.Z_RLE)


@cache
def _viridis() -> bytes:
    from matplotlib import colormaps

    return colormaps["viridis"](np.arange(LEVELS), bytes=True)[:, :3].tobytes()
