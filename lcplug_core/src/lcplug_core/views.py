"""What plugins that draw are given, and what they give. The core draws nothing itself."""

import re
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from lcplug_core.discovery import import_component, offered
from lcplug_core.errors import NotInstalledError
from lcplug_core.learning.example import Example
from lcplug_core.lightcurve import LightCurve
from lcplug_core.recipes.assembly import require_offered
from lcplug_core.roles import Array


@dataclass(frozen=True, eq=False)
class Panel:
    """A plugin's part of a star's page. It holds no markup, so any page can draw it safely.

    `spans` shade the light curve: a start and an end in its own days, and a word for the legend.
    `images` are two-dimensional arrays by caption, and `bars` are shares from 0 to 1 by name.
    """

    title: str
    spans: Sequence[tuple[float, float, str]] = ()
    images: Mapping[str, Array] = field(default_factory=dict)
    bars: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Evaluation:
    """One pipeline's or model's calibrated answers for labelled stars that it had not seen.

    `mistakes` are the most confident wrong answers, worst first: their numbers, and their curves.
    """

    name: str
    scores: Mapping[str, Any]
    examples: Sequence[Example]
    answers: Sequence[Mapping[str, float]]
    mistakes: Sequence[tuple[int, LightCurve]]


def file_stem(curve: LightCurve) -> str:
    """A name for a curve's own output: its id made safe, and a mark, since ids may recur."""
    mark = zlib.crc32(ascii((curve.id, curve.source)).encode() + curve.value.tobytes())
    return f"{re.sub(r'[^A-Za-z0-9]+', '_', curve.id).strip('_')[:80] or 'curve'}_{mark:08x}"


def view(name: str) -> Any:
    require_offered("views", name)
    return import_component("views", name)


def panel_views() -> dict[str, Any]:
    """The functions that give panels, by name, from the plugins that can be used here."""
    found = {}
    for name in offered("panels"):
        with suppress(NotInstalledError):
            found[name] = import_component("panels", name)
    return found
