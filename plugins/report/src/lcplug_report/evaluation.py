"""The page of `evaluate --report` and `train --report`."""

import math
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from lcplug_core import LightCurve
from lcplug_core.numerics.sampling import is_continuous
from lcplug_report.packing import data_address
from lcplug_report.pages import write_page
from lcplug_report.plots import curve_plot, png
from lcplug_report.spectrum import spectrum_of
from lcplug_training import Evaluation, Example, compared, verdict_on

CALIBRATION_BINS = 10
SHOWN_FEATURES = 20
SIGMAS_95 = 1.96


def evaluation_page(path: str | PathLike[str], evaluations: Sequence[Evaluation]) -> None:
    sections = [
        {
            "name": evaluation.name,
            "scores": evaluation.scores,
            "recalls": recalls(evaluation),
            "calibration": _calibration_picture(calibration(evaluation)),
            "curves": (curves := len(set(evaluation.examples))),
            "repeats": len(evaluation.examples) // curves,
            "unanswered": _unanswered(evaluation),
            "mistakes": [_mistake(evaluation, *mistake) for mistake in evaluation.mistakes],
        }
        for evaluation in evaluations
    ]
    content = {"title": Path(path).stem, "sections": sections, "shown_features": SHOWN_FEATURES}
    write_page("evaluation.html", path, differences=_differences(evaluations), **content)


def _differences(evaluations: Sequence[Evaluation]) -> list[tuple[Any, ...]]:
    """For each but the first: its name, its gain, that gain's interval, a verdict and its cost."""
    if len(evaluations) < 2:
        return []
    comparison = compared(evaluations)
    return [
        (name, own["balanced_accuracy"], *own["interval"], *verdict_on(comparison, name))
        for name, own in comparison["differences"].items()
    ]


def _unanswered(evaluation: Evaluation) -> list[tuple[Example, str]]:
    pairs = zip(evaluation.examples, evaluation.answers, strict=True)
    return [
        (example, problem.reason if (problem := example.curve.problem) else "no reason is known")
        for example in dict.fromkeys(example for example, answer in pairs if not answer)
    ]


def wilson(share: float, count: int) -> tuple[float, float]:
    """Wilson's 95% interval for a share of `count` trials."""
    doubt = SIGMAS_95**2 / count
    reach = math.sqrt(doubt * share * (1 - share) + doubt**2 / 4)
    return (share + doubt / 2 - reach) / (1 + doubt), (share + doubt / 2 + reach) / (1 + doubt)


def recalls(evaluation: Evaluation) -> list[tuple[str, int, float, float, float]]:
    """Each class, its stars, its recall and an interval, which repeats of a star do not narrow."""
    found = []
    for label, recall in evaluation.scores["recall"].items():
        stars = len({example.star for example in evaluation.examples if example.label == label})
        found.append((label, stars, recall, *wilson(recall, stars)))
    return found


def calibration(evaluation: Evaluation) -> list[tuple[float, float, int]]:
    """For each bin of probability: its mean, the share of answers that are right, and its stars."""
    bins: dict[int, list[tuple[float, bool, str]]] = {}
    for example, answer in zip(evaluation.examples, evaluation.answers, strict=True):
        if answer:
            label, claimed = _given(answer)
            place = min(int(claimed * CALIBRATION_BINS), CALIBRATION_BINS - 1)
            bins.setdefault(place, []).append((claimed, label == example.label, example.star))
    columns = (zip(*bins[place], strict=True) for place in sorted(bins))
    return [(float(np.mean(p)), float(np.mean(right)), len(set(s))) for p, right, s in columns]


def _given(answer: Mapping[str, float]) -> tuple[str, float]:
    return max(answer.items(), key=lambda pair: pair[1])


def _calibration_picture(bins: Sequence[tuple[float, float, int]]) -> str:
    figure = Figure(figsize=(4.6, 4), layout="constrained")
    ax = figure.subplots()
    ax.plot([0, 1], [0, 1], "--", color="grey")
    for claimed, right, stars in bins:
        ax.vlines(claimed, *wilson(right, stars))
        ax.plot(claimed, right, "o", color="C0")
        ax.annotate(f"{stars:,}", (claimed, 0.01), ha="center", fontsize=8, color="dimgrey")
    ax.set(xlabel="probability given", ylabel="share that is right", xlim=(0, 1.05), ylim=(0, 1.03))
    return data_address("image/png", png(figure))


def _mistake(evaluation: Evaluation, number: int, curve: LightCurve) -> dict[str, Any]:
    figure = Figure(figsize=(10.7, 2.2))
    margins = {"left": 0.08, "right": 0.99, "bottom": 0.21, "top": 0.96, "wspace": 0.03}
    whole, fold = figure.subplots(1, 2, sharey=True, width_ratios=(2, 1), gridspec_kw=margins)
    curve_plot(curve, ax=whole).set_title("", loc="left")
    period, label = evaluation.periods.get(number, (math.nan, ""))
    folded = f"at {period:.7g} d, the model's period for it as {label}" if label else ""
    # The highest peak of a sparse curve is too often an alias.
    if not label and is_continuous(curve.time) and (spectrum := spectrum_of(curve)):
        period, folded = 2 * spectrum.peak_period_days, "at twice the period of its highest peak"
    if folded:
        curve_plot(curve, period, fold).set_title("", loc="left")
    fold.set_visible(bool(folded))
    fold.set_ylabel("")
    for ax in (whole, fold):
        if legend := ax.get_legend():
            legend.remove()
    given, probability = _given(evaluation.answers[number])
    picture = data_address("image/png", png(figure))
    truth = evaluation.examples[number].label
    return {
        "curve": curve,
        "truth": truth,
        "given": given,
        "p": probability,
        "picture": picture,
        "folded": folded,
    }
