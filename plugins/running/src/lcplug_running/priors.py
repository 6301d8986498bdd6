"""Estimates the mix of classes among a run's own stars."""

import logging
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any, Final, Literal, Unpack

import numpy as np

from lcplug_core import Array, LightCurve, Model, Reading, UsageError, map_curves, router
from lcplug_core.inputs import File, list_sources
from lcplug_core.routing import ModelSource, Router, opened
from lcplug_core.run import Curves

AUTO: Final = "auto"
Priors = Mapping[str, float] | Literal["auto"] | None
SAMPLED_FILES = 5000
# The model's own mix counts as this many stars, so that a small run rules out no class.
DOUBT_STARS = 30
ROUNDS = 200


def router_for(
    inputs: Any, model: ModelSource | None, priors: Priors, **reading: Unpack[Reading]
) -> Router:
    """The job of `classify`. For 'auto', the stars are first classified to find their mix."""
    if not isinstance(priors, str):
        return router(model, priors, **reading)
    if priors != AUTO:
        raise UsageError(f"priors are a dict of shares or '{AUTO}', not '{priors}'")
    sources = [] if isinstance(inputs, Iterator) else list_sources(inputs)
    if isinstance(inputs, Iterator) or any(map(_is_pipe, sources)):
        raise UsageError("'auto' priors read the stars twice: give files or a list, not a stream")
    every = (
        1 if reading.get("stitch") or reading.get("star") else max(len(sources) // SAMPLED_FILES, 1)
    )
    job, found = router(model, **reading), defaultdict(list)
    for number, shares in map_curves(sources[::every], partial(_probabilities, job), **reading):
        found[number].append(shares)
    models = {source: source for source in job.sources.values()}
    for number, probabilities in found.items():
        given = list(models)[number]
        models[given] = _expecting(opened(given), np.array(probabilities))
    return Router({survey: models[source] for survey, source in job.sources.items()}, {})


def _is_pipe(source: object) -> bool:
    path = source.path if isinstance(source, File) else ""
    return os.path.exists(path) and not os.path.isfile(path)


def _probabilities(job: Router, curves: Curves) -> list[tuple[int, list[float]]]:
    """For each curve that gets an answer: the number of its model, and its probabilities."""
    sources = list(dict.fromkeys(job.sources.values()))
    return [
        (sources.index(job.source_for(curve)), [row[f"p_{label}"] for label in model.classes])
        for curve, (model, _, row) in zip(curves, job.answers(curves), strict=True)
        if model is not None and isinstance(curve, LightCurve) and row["status"] == "ok"
    ]


def _expecting(model: Model, probabilities: Array) -> Model:
    trained = np.array([model.training["class_mix"][label] for label in model.classes])
    mix = estimated_mix(probabilities, trained * model.odds / (trained * model.odds).sum())
    shares = dict(zip(model.classes, mix.tolist(), strict=True))
    commonest = sorted(shares.items(), key=lambda pair: -pair[1])
    text = ",".join(f"{label}={share:.2g}" for label, share in commonest)
    logging.getLogger("lcplug").warning("estimated mix for '%s': %s", model.name, text)
    return model.expecting(shares)


def estimated_mix(probabilities: Array, trained: Array) -> Array:
    """The likeliest mix, by the expectation-maximisation of Saerens et al. (2002)."""
    likelihoods, mix = probabilities / trained, trained
    for _ in range(ROUNDS):
        counts = mix * (likelihoods.T @ (1 / (likelihoods @ mix))) + DOUBT_STARS * trained
        mix = counts / counts.sum()
    return mix
