"""The model file: a zip of JSON and `.npy` arrays. Opening one runs no code."""

import json
import zipfile
import zlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from lcplug_core.discovery import offered, require_offered, sole_owner
from lcplug_core.errors import UsageError, explain
from lcplug_core.files import replacing
from lcplug_core.model import Model
from lcplug_core.pipeline import Pipeline
from lcplug_core.recipes.assembly import adjust, build_pipeline
from lcplug_core.trust.calibration import Calibration

FORMAT_VERSION = 1
MANIFEST = "model.json"
# What a file of format 1 means where it leaves these out. Never change them: new models take their
# values from training, and store any that differ.
IMPLIED: dict[str, dict[str, Any]] = {
    "classifier": {},
    "novelty": {"neighbours": 5, "local_power": 0.8, "doubt_power": 0.25},
    "adaptation": {"floor": 0.01, "variances": np.array([1.0, 4.0, 9.0])},
    "margins": {"points": 1 / 1.5, "span_days": 0.8, "step_days": 2, "scatter": 2, "error": 1.2}
    | {"trust": 1 / 3},
}
MAX_UNPACKED_BYTES = 2_000_000_000


def require_savable(pipeline: Pipeline) -> None:
    for step in pipeline.steps["classifier"]:
        if step.traits.unsavable:
            raise UsageError(step.traits.unsavable)


def save_model(model: Model, path: str | PathLike[str]) -> None:
    """Write a model. The same model always gives the same bytes.

    Parameters
    ----------
    model : Model
        What `train` or `adapt` returned.
    path : path
        The file, by custom ending in `.lcmodel`.
    """
    require_savable(model.pipeline)
    with replacing(Path(path)) as draft, zipfile.ZipFile(draft, "w") as archive:
        for name, content in members_of(model).items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, compresslevel=1)


def members_of(model: Model) -> dict[str, bytes]:
    manifest = {
        "format": FORMAT_VERSION,
        "pipeline": model.pipeline.name,
        "recipe": model.pipeline.recipe(),
        "revisions": model.pipeline.revisions(),
        "classes": model.classes,
        "features": model.pipeline.feature_names,
        "training": model.training,
        "calibration": asdict(model.calibration),
        "extremes": model.extremes,
    }
    members = {MANIFEST: json.dumps(manifest, indent=1).encode()}
    states: tuple[Any, ...] = (model.state, model.novelty_state, model.adaptation, model.margins)
    for folder, state in zip(IMPLIED, states, strict=True):
        for name, array in sorted(state.items()):
            if name in IMPLIED[folder] and np.array_equal(array, IMPLIED[folder][name]):
                continue
            if np.asarray(array).dtype.hasobject:
                raise UsageError(f"the classifier's '{name}' is not a plain array")
            np.save(packed := BytesIO(), array, allow_pickle=False)
            members[f"{folder}/{name}.npy"] = packed.getvalue()
    return members


def load_model(model: str | PathLike[str], **settings: Any) -> Model:
    """Open a model.

    Parameters
    ----------
    model : str or path
        The name of a bundled model, or a model file.
    **settings
        New values for the parameters that need no training, such as ``device="cpu"``.

    Returns
    -------
    Model
    """
    if isinstance(model, str) and model in offered("models"):
        sole_owner("models", model)
        return _read(offered("models")[model].path, model, settings)
    path = Path(model)
    if not path.exists() and not path.suffix and len(path.parts) == 1:
        require_offered("models", str(model))
    return _read(path, path.stem, settings)


def _read(path: Path, name: str, settings: dict[str, Any]) -> Model:
    try:
        with zipfile.ZipFile(path) as archive, ThreadPoolExecutor(1) as pool:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise UsageError(f"unpacks to over the limit of {MAX_UNPACKED_BYTES:,} bytes")
            manifest = json.loads(archive.read(MANIFEST))
            if manifest["format"] != FORMAT_VERSION:
                raise UsageError(f"has format {manifest['format']}; upgrade lcplug to open it")
            members = set(archive.namelist()) - {MANIFEST}
            unpacked = pool.map(archive.read, members)  # This goes on while the plugins import.
            # A model takes its features by name, whatever its extractors have gained since.
            recipe = manifest["recipe"] | {"only_features": manifest["features"]}
            pipeline = build_pipeline(manifest["pipeline"], recipe, manifest["revisions"])
        states: dict[str, dict[str, Any]] = {folder: {} for folder in IMPLIED}
        for member, content in zip(members, unpacked, strict=True):
            folder, _, key = member.removesuffix(".npy").partition("/")
            states[folder][key] = np.lib.format.read_array(BytesIO(content), allow_pickle=False)
        return Model(
            name,
            adjust(pipeline, settings) if settings else pipeline,
            tuple(manifest["classes"]),
            states["classifier"],
            manifest["training"],
            Calibration(**manifest["calibration"]),
            manifest["extremes"],
            states["novelty"] and IMPLIED["novelty"] | states["novelty"],
            states["adaptation"] and IMPLIED["adaptation"] | states["adaptation"],
            IMPLIED["margins"] | states["margins"],
        )
    except UsageError as error:
        raise type(error)(f"model {path}: {error}") from error
    except (zipfile.BadZipFile, zlib.error, KeyError, TypeError, ValueError, MemoryError) as error:
        raise UsageError(f"{path} is damaged or not a model file ({explain(error)})") from error
