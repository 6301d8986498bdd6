"""Lays out scores for reading."""

from typing import Any

SHOWN_FEATURES = 8


def describe_scores(scores: dict[str, Any]) -> str:
    """Lay out scores for reading.

    Parameters
    ----------
    scores : dict
        What `evaluate` returned.

    Returns
    -------
    str
    """
    if "pipelines" in scores:
        return _describe_comparison(scores)
    low, high = scores["balanced_accuracy_interval"]
    lines = [
        f"balanced accuracy  {scores['balanced_accuracy']:.3f} (95%: {low:.3f} to {high:.3f})",
        f"accuracy           {scores['accuracy']:.3f}",
        f"macro F1           {scores['macro_f1']:.3f}",
        f"coverage           {scores['coverage']:.3f} of the curves of {scores['stars']} stars",
        "",
    ]
    width = max(map(len, ["class", *scores["recall"]]))
    lines.append(f"{'class':{width}}  recall  taken for")
    for label, recall in scores["recall"].items():
        given = sorted(scores["confusion"][label].items(), key=lambda pair: -pair[1])
        mistakes = ", ".join(f"{other} {n}" for other, n in given if n and other != label)
        lines.append(f"{label:{width}}  {recall:6.3f}  {mistakes}".rstrip())
    return "\n".join(lines)


def _describe_comparison(comparison: dict[str, Any]) -> str:
    pipelines, parts = comparison["pipelines"], []
    first = next(iter(pipelines))
    for name, scores in pipelines.items():
        lines = [
            f"== {name}",
            describe_scores(scores),
            "",
            f"{scores['ms_per_curve']:.2f} ms a curve",
        ]
        for level, losses in scores["importance"].items():
            # A pipeline's own features are what it is on trial for, however they rank.
            own = losses.keys() - pipelines[first]["importance"][level].keys()
            ranked = [
                f"  {place:3}  {loss:+.3f}  {key}"
                for place, (key, loss) in enumerate(losses.items(), 1)
                if place <= SHOWN_FEATURES or (key in own and len(own) <= SHOWN_FEATURES)
            ]
            lines += [f"{level}, by the probability lost if shuffled:", *ranked] if ranked else []
        parts.append("\n".join(lines))
    for name, difference in comparison["differences"].items():
        (low, high), (verdict, cost) = difference["interval"], verdict_on(comparison, name)
        parts.append(
            f"{name} against {first}: {verdict}\n"
            f"balanced accuracy {difference['balanced_accuracy']:+.3f} "
            f"(95%: {low:+.3f} to {high:+.3f}), {cost:+.2f} ms a curve"
        )
    return "\n\n".join(parts)


def verdict_on(comparison: dict[str, Any], name: str) -> tuple[str, float]:
    """How a pipeline stands against the first, in words, and its extra milliseconds a curve."""
    first, own = next(iter(comparison["pipelines"].values())), comparison["pipelines"][name]
    low, high = comparison["differences"][name]["interval"]
    verdict = "better" if low > 0 else "worse" if high < 0 else "no clear difference"
    if own["coverage"] != first["coverage"]:
        verdict += "; they answer for different curves, and no answer counts as a wrong one"
    return verdict, own["ms_per_curve"] - first["ms_per_curve"]
