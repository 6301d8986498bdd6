"""Dippers against a column of the user's catalogue: their fraction, their depth and their M."""

import math
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from lcplug_core import BLANKS, Array, UsageError, replacing
from lcplug_dippers import columns
from lcplug_tables import Catalogue

TREND_COLUMNS: dict[str, Any] = {
    **dict.fromkeys(("column", "group", "among"), str),
    **dict.fromkeys(("stars", "dippers", "expected", "fraction", "low", "high"), float),
    **dict.fromkeys(("bursters", "five_deepest", "M"), float),
}
# With more values than this, a column of numbers is cut into bins that hold equal numbers of stars.
MOST_VALUES, BINS = 8, 5
MOST_GROUPS = 100
SPECTRAL_ORDER = "OBAFGKML"
SPECTRAL_TYPE = re.compile(f"[{SPECTRAL_ORDER}](\\d|$)")


def values_of(catalogue: Catalogue, name: str) -> Array:
    """A column as numbers if it holds them, else as text. `A-B` is the colour of two magnitudes."""
    first, _, second = (part.strip().lower() for part in name.partition("-"))
    if name.lower() not in catalogue.columns and {first, second} <= set(catalogue.columns):
        return columns.mags(catalogue, [first]) - columns.mags(catalogue, [second])
    texts = ["" if text.lower() in BLANKS else text for text in catalogue.texts(name)]
    try:
        numbers = catalogue.numbers(name)
    except UsageError:
        return np.array(texts, object)
    return np.where(np.isin(numbers, (99.99, 99.999, -99, -999, -9999)), np.nan, numbers)


def groups_of(values: Array, name: str) -> dict[str, Array]:
    """A mask for each group, in order. Spectral types such as M3.5V go by their letter."""
    if values.dtype != object:
        known = np.unique(values[np.isfinite(values)])
        if len(known) <= MOST_VALUES:
            return {f"{value:g}": values == value for value in known}
        edges = np.unique(np.nanquantile(values, np.linspace(0, 1, BINS + 1)))
        places = np.searchsorted(edges[1:-1], values, "right")
        names = (f"{low:.4g} to {high:.4g}" for low, high in pairwise(edges))
        return {name: (places == n) & np.isfinite(values) for n, name in enumerate(names)}
    texts = sorted(set(values) - {""})
    if 2 * sum(bool(SPECTRAL_TYPE.match(text)) for text in texts) > len(texts):
        letters = np.array([text.lstrip("<>~ ")[:1] for text in values])
        return {letter: letters == letter for letter in SPECTRAL_ORDER if letter in letters}
    spellings = {text.casefold(): text for text in reversed(texts)}
    if len(spellings) > MOST_GROUPS:
        raise UsageError(f"'{name}' has over {MOST_GROUPS} different texts; is a number mistyped?")
    folded = np.array([text.casefold() for text in values])
    return {spellings[key]: folded == key for key in sorted(spellings)}


def trends(name: str, stars: dict[str, Array], confidence: float) -> Iterator[dict[str, Any]]:
    """`stars` has `value`, `label`, `disc`, `five_deepest` and `M`.

    `expected` is the dippers that a group would have if the column made no difference.
    """
    from astropy.stats import binom_conf_interval

    groups, is_dipper = groups_of(stars["value"], name), stars["label"] == "dipper"
    if not groups:
        raise UsageError(f"no classified star has a value in '{name}'")
    grouped = np.any(list(groups.values()), axis=0)
    for among, parent in (("stars", grouped), ("discs", grouped & stars["disc"])):
        for group, inside in groups.items():
            if total := int(np.sum(own := inside & parent)):
                count = int(np.sum(dippers := own & is_dipper))
                low, high = binom_conf_interval(count, total, confidence, "wilson")
                yield {
                    "column": name, "group": group, "among": among, "stars": total,
                    "dippers": count, "expected": total * is_dipper[parent].mean(),
                    "fraction": count / total, "low": low, "high": high,
                    "bursters": int(np.sum(own & (stars["label"] == "burster"))),
                    **{key: _median(stars[key][dippers]) for key in ("five_deepest", "M")},
                }  # fmt: skip


def _median(values: Array) -> float:
    return float(np.nanmedian(values)) if np.isfinite(values).any() else math.nan


def save_trends(path: Path, name: str, stars: dict[str, Array], rows: list[dict[str, Any]]) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(13, 4), layout="constrained")
    fractions, *scatters = figure.subplots(1, 3)
    groups = groups_of(x := stars["value"], name)
    for shift, among in ((-0.08, "stars"), (0.08, "discs")):
        if own := [row for row in rows if row["among"] == among]:
            middle, low, high = (
                np.array([row[key] for row in own]) for key in ("fraction", "low", "high")
            )
            places = [list(groups).index(row["group"]) + shift for row in own]
            reach = np.abs([middle - low, high - middle])
            fractions.errorbar(places, middle, reach, fmt="o", label=f"among {among}")
    if is_text := x.dtype == object:
        x = np.select(list(groups.values()), range(len(groups)), np.nan)
        x += np.random.default_rng(0).uniform(-0.2, 0.2, len(x))
    kinds = {"other": ~np.isin(stars["label"], ("dipper", "burster"))}
    kinds |= {kind: stars["label"] == kind for kind in ("dipper", "burster")}
    for ax, key in zip(scatters, ("five_deepest", "M"), strict=True):
        for (kind, mask), colour in zip(kinds.items(), ("0.7", "#0072b2", "#e69f00"), strict=True):
            ax.plot(x[mask], stars[key][mask], ".", color=colour, label=kind)
    titles = ("dipper fraction", "mean depth of the five deepest dips", "asymmetry M")
    for ax, title in zip((fractions, *scatters), titles, strict=True):
        if is_text or ax is fractions:
            ax.set_xticks(
                range(len(groups)), list(groups), rotation=25, ha="right", parse_math=False
            )
        ax.set_xlabel(name, parse_math=False)
        ax.set_ylabel(title)
        ax.legend()
    with replacing(path) as draft:
        figure.savefig(draft, dpi=100)
