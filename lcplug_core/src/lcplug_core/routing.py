"""Gives each curve to the model for its survey, or for its sampling."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from os import PathLike
from typing import Any, Unpack

from lcplug_core.discovery import offered
from lcplug_core.errors import NotInstalledError, UsageError, unknown_name
from lcplug_core.lightcurve import LightCurve
from lcplug_core.model import Model, status_row
from lcplug_core.modelfile import load_model
from lcplug_core.numerics.sampling import is_continuous
from lcplug_core.roles import Unread
from lcplug_core.run import Reading, registry_of
from lcplug_core.segments import Prepared, Problem, prepare

ModelSource = Model | str | PathLike[str]
Answered = tuple[Model | None, Prepared, dict[str, Any]]
Priors = Mapping[str, float] | None
CONTINUOUS, SPARSE = "continuous", "sparse"


def opened(source: ModelSource) -> Model:
    """A model, from itself, its name or its file."""
    if isinstance(source, str) and source in offered("models"):
        return _bundled(source, offered("models")[source])
    return source if isinstance(source, Model) else load_model(source)


@cache
def _bundled(name: str, description: object) -> Model:
    """Opening a model takes longer than classifying a curve, so a loop should not repeat it."""
    return load_model(name)


class Router:
    """The job of `classify`. Of several models, a bundled one is opened when a curve needs it."""

    def __init__(self, sources: Mapping[str, ModelSource], priors: Mapping[str, float]) -> None:
        self.sources, self.priors = sources, priors
        distinct = list(dict.fromkeys(sources.values()))
        waiting = offered("models") if len(distinct) > 1 and not priors else {}
        models = {source: opened(source) for source in distinct if source not in waiting}
        classes = {label for model in models.values() for label in model.classes}
        for label in priors.keys() - classes:
            raise UsageError(f"in the priors: {unknown_name('class', label, classes)}")
        self._models = {s: m.expecting(priors) if priors else m for s, m in models.items()}

    def models(self) -> list[Model]:
        """Open every model that is installed, so that a copy of this needs no model file."""
        for source in self.sources.values():
            with suppress(NotInstalledError):
                self._model(source)
        return list(self._models.values())

    def __call__(self, curves: Sequence[LightCurve | Unread]) -> list[dict[str, Any]]:
        return [row for _, _, row in self.answers(curves)]

    def answers(self, curves: Sequence[LightCurve | Unread]) -> list[Answered]:
        """Each curve's model and what that made of it, if it has one, and its row."""
        chosen = [None if isinstance(curve, Unread) else self.source_for(curve) for curve in curves]
        rows = {
            source: iter(
                self._rows(source, [c for c, s in zip(curves, chosen, strict=True) if s == source])
            )
            for source in dict.fromkeys(chosen)
        }
        return [next(rows[source]) for source in chosen]

    def source_for(self, curve: LightCurve) -> ModelSource:
        if (survey := curve.survey.lower()) not in self.sources:
            alike = self.sources[CONTINUOUS] == self.sources[SPARSE]
            survey = CONTINUOUS if alike or is_continuous(curve.time) else SPARSE
        return self.sources[survey]

    def _model(self, source: ModelSource) -> Model:
        return self._models.get(source) or self._models.setdefault(source, opened(source))

    def _rows(self, source: ModelSource | None, curves: list[Any]) -> list[Answered]:
        if source is None:
            return [_unanswered(curve, curve.reason) for curve in curves]
        try:
            model = self._model(source)
        except NotInstalledError as error:
            return [_unanswered(curve, str(error)) for curve in curves]
        prepared = [prepare(model.pipeline, curve) for curve in curves]
        return [(model, *pair) for pair in zip(prepared, model.rows(prepared), strict=True)]


def router(model: ModelSource | None, priors: Priors = None, **reading: Unpack[Reading]) -> Router:
    """The job that gives the rows of `classify`, for `map_curves` to run."""
    if not isinstance(model, Model | str | PathLike | None):
        raise UsageError("the second argument is the model; give arrays as one tuple, (time, flux)")
    if model is not None:
        return Router({CONTINUOUS: model, SPARSE: model}, priors or {})
    job = Router(registry_of(reading).survey_models, priors or {})
    if reading.get("scheduler") is not None:
        job.models()  # Other machines are sent this one's models, and use none of their own.
    return job


def _unanswered(curve: LightCurve | Unread, reason: str) -> Answered:
    prepared = Prepared(curve.id, curve.source, refusal=Problem("error", reason))
    return None, prepared, status_row(prepared)
