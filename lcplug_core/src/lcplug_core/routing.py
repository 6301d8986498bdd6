"""Gives each curve to the model for its survey, or for its sampling."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from os import PathLike
from typing import Any

from lcplug_core.discovery import offered
from lcplug_core.errors import NotInstalledError, UsageError, unknown_name
from lcplug_core.lightcurve import LightCurve
from lcplug_core.model import Model, status_row
from lcplug_core.modelfile import fingerprint, load_model
from lcplug_core.roles import Unread
from lcplug_core.segments import Prepared, Problem, prepare
from lcplug_core.trust.conditions import is_continuous

ModelSource = Model | str | PathLike[str]
Answered = tuple[Model | None, Prepared, dict[str, Any]]
CONTINUOUS, SPARSE = "continuous", "sparse"


def opened(source: ModelSource) -> Model:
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
        self._sources, self._priors = sources, priors
        distinct = list(dict.fromkeys(sources.values()))
        waiting = offered("models") if len(distinct) > 1 and not priors else {}
        models = {source: opened(source) for source in distinct if source not in waiting}
        classes = {label for model in models.values() for label in model.classes}
        for label in priors.keys() - classes:
            raise UsageError(f"in the priors: {unknown_name('class', label, classes)}")
        self._models = {s: m.expecting(priors) if priors else m for s, m in models.items()}

    def models(self) -> list[Model]:
        """Open every model that is installed, so that a copy of this needs no model file."""
        for source in self._sources.values():
            with suppress(NotInstalledError):
                self._model(source)
        return list(self._models.values())

    def described(self) -> list[object]:
        """What decides the rows."""
        marks = {source: fingerprint(source) for source in set(self._sources.values())}
        by_survey = sorted((survey, marks[source]) for survey, source in self._sources.items())
        return [by_survey, sorted(self._priors.items())]

    def __call__(self, curves: Sequence[LightCurve | Unread]) -> list[dict[str, Any]]:
        return [row for _, _, row in self.answers(curves)]

    def answers(self, curves: Sequence[LightCurve | Unread]) -> list[Answered]:
        """Each curve's model and what that made of it, if it has one, and its row."""
        chosen = [None if isinstance(curve, Unread) else self._source(curve) for curve in curves]
        rows = {
            source: iter(
                self._rows(source, [c for c, s in zip(curves, chosen, strict=True) if s == source])
            )
            for source in dict.fromkeys(chosen)
        }
        return [next(rows[source]) for source in chosen]

    def _source(self, curve: LightCurve) -> ModelSource:
        if (survey := curve.survey.lower()) not in self._sources:
            alike = self._sources[CONTINUOUS] == self._sources[SPARSE]
            survey = CONTINUOUS if alike or is_continuous(curve) else SPARSE
        return self._sources[survey]

    def _model(self, source: ModelSource) -> Model:
        if source not in self._models:
            self._models[source] = opened(source)
        return self._models[source]

    def _rows(self, source: ModelSource | None, curves: list[Any]) -> list[Answered]:
        if source is None:
            return [_unanswered(curve, curve.reason) for curve in curves]
        try:
            model = self._model(source)
        except NotInstalledError as error:
            return [_unanswered(curve, str(error)) for curve in curves]
        prepared = [prepare(model.pipeline, curve) for curve in curves]
        return [(model, *pair) for pair in zip(prepared, model.rows(prepared), strict=True)]


def _unanswered(curve: LightCurve | Unread, reason: str) -> Answered:
    prepared = Prepared(curve.id, curve.source, refusal=Problem("error", reason))
    return None, prepared, status_row(prepared)
