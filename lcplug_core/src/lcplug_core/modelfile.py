"""The model file: a zip of JSON and `.npy` arrays. Opening one runs no code."""

import hashlib
import json
import pickle
import zipfile
import zlib
from dataclasses import asdict
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from lcplug_core.discovery import offered, sole_owner
from lcplug_core.errors import UsageError, explain
from lcplug_core.model import Model
from lcplug_core.pipeline import Pipeline
from lcplug_core.recipes.assembly import adjust, build_pipeline, require_offered
from lcplug_core.tables.output import replacing
from lcplug_core.trust.calibration import Calibration

FORMAT_VERSION = 1
MANIFEST = "model.json"
FOLDERS = ("classifier", "novelty", "adaptation")
MAX_UNPACKED_BYTES = 2_000_000_000


def require_savable(pipeline: Pipeline) -> None:
    if reason := getattr(pipeline.classifier, "unsavable", ""):
        raise UsageError(reason)


def save_model(model: Model, path: str | PathLike[str]) -> None:
    """Write a model. The same model always gives the same bytes."""
    require_savable(model.pipeline)
    with replacing(Path(path)) as draft, zipfile.ZipFile(draft, "w") as archive:
        for name, content in _members(model).items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)


def fingerprint(source: Model | str | PathLike[str]) -> str:
    """Differs between any two models that could give different rows."""
    if isinstance(source, Model):
        parts = [source.name.encode(), np.asarray(source.odds).tobytes()]
        storable = not getattr(source.pipeline.classifier, "unsavable", "")
        parts += _members(source).values() if storable else [pickle.dumps(source.state)]
    else:
        bundled = offered("models").get(source) if isinstance(source, str) else None
        path = Path(bundled.path if bundled else source)
        parts = [path.read_bytes()] if path.is_file() else []
    return hashlib.sha256(b"".join(parts)).hexdigest()


def _members(model: Model) -> dict[str, bytes]:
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
    states = (model.state, model.novelty_state, model.adaptation)
    for folder, state in zip(FOLDERS, states, strict=True):
        for name, array in sorted(state.items()):
            if np.asarray(array).dtype.hasobject:
                raise UsageError(f"the classifier's '{name}' is not a plain array")
            np.save(packed := BytesIO(), array, allow_pickle=False)
            members[f"{folder}/{name}.npy"] = packed.getvalue()
    return members


def load_model(model: str | PathLike[str], **settings: Any) -> Model:
    """Open a bundled model by name, or a model file.

    `settings` change what needs no training, such as `device="cpu"`.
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
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise UsageError(f"unpacks to over the limit of {MAX_UNPACKED_BYTES:,} bytes")
            manifest = json.loads(archive.read(MANIFEST))
            if manifest["format"] != FORMAT_VERSION:
                raise UsageError(f"has format {manifest['format']}; upgrade lcplug to open it")
            states: dict[str, dict[str, Any]] = {folder: {} for folder in FOLDERS}
            for member in set(archive.namelist()) - {MANIFEST}:
                folder, _, key = member.removesuffix(".npy").partition("/")
                with archive.open(member) as stream:
                    states[folder][key] = np.lib.format.read_array(stream, allow_pickle=False)
        pipeline = build_pipeline(manifest["pipeline"], manifest["recipe"])
        for step, revision in pipeline.revisions().items():
            if manifest["revisions"][step] != revision:
                raise UsageError(
                    f"was trained with revision {manifest['revisions'][step]} of {step}, "
                    f"but revision {revision} is installed; train it again"
                )
        if manifest["features"] != pipeline.feature_names:
            changed = sorted(set(manifest["features"]) ^ set(pipeline.feature_names))
            raise UsageError(f"was trained on other features ({changed}); train it again")
        pipeline = adjust(pipeline, settings) if settings else pipeline
        return Model(
            name,
            pipeline,
            tuple(manifest["classes"]),
            states["classifier"],
            manifest["training"],
            Calibration(**manifest["calibration"]),
            manifest["extremes"],
            states["novelty"],
            states["adaptation"],
        )
    except UsageError as error:
        raise type(error)(f"model {path}: {error}") from error
    except (zipfile.BadZipFile, zlib.error, KeyError, TypeError, ValueError, MemoryError) as error:
        raise UsageError(f"{path} is damaged or not a model file ({explain(error)})") from error
