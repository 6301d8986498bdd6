"""Catches a survey's name that was mistyped, which would quietly choose another model."""

import logging
from collections.abc import Collection
from difflib import get_close_matches

from lcplug_core import UsageError
from lcplug_core.errors import located
from lcplug_core.recipes.registry import built_in
from lcplug_core.run import Inputs, registry_of

log = logging.getLogger("lcplug")


def check_surveys(inputs: Inputs) -> None:
    """A survey of the user's own is one that a registry's file names, or that is given twice."""
    given, registry = (inputs.reader.options.survey or "").lower(), registry_of(inputs.reading)
    own = [survey for survey in registry.surveys if survey not in built_in()["surveys"]]
    if not given and not own:
        return
    loaders = inputs.reader.loaders or registry.loaders()
    known = {*built_in()["surveys"], *(s.lower() for step in loaders for s in step.traits.surveys)}
    for survey in (survey for survey in own if survey.lower() not in {*known, given}):
        if nearest := _nearest(survey.lower(), known):
            if survey.place.startswith("--set"):
                raise UsageError(located(survey, _complaint(survey, nearest)))
            log.warning("%s", located(survey, _complaint(survey, nearest)))
    if given and given not in (known := known | {survey.lower() for survey in own}):
        if nearest := _nearest(given, known):
            raise UsageError(f"{_complaint(given, nearest)} Else add it to a registry's surveys")
        [nearest] = get_close_matches(given, known, n=1, cutoff=0)
        log.warning("unknown survey '%s' (nearest: '%s'); sampling picks the model", given, nearest)


def _complaint(survey: str, nearest: str) -> str:
    return f"unknown survey '{survey}'; did you mean '{nearest}'?"


def _nearest(name: str, known: Collection[str]) -> str:
    """A known name that is a slip of the fingers away. `tess_ffi` is no slip."""
    known = sorted(other for other in known if other and not name.startswith(f"{other}_"))
    shuffled = [other for other in known if sorted(other) == sorted(name)]
    return next(iter(shuffled or get_close_matches(name, known, n=1, cutoff=0.75)), "")
