"""Periods and features of sparse, multi-band light curves."""

from lcplug_core import Component, hookimpl, require_api

require_api(1)


@hookimpl
def lcplug_features() -> list[Component]:
    plain = (
        ("scatter", "scatter:Scatter", "size, tails and memory of a sparse curve's changes"),
        ("random_walk", "walks:RandomWalk", "a damped random walk, and the structure function"),
        ("eruptions", "eruptions:Eruptions", "outbursts and fades: their number, size and pace"),
        ("single_event", "events:SingleEvent", "one rise and fall, as a lens and as a supernova"),
        ("colour_change", "colours:ColourChange", "how the changes differ from band to band"),
        ("periodicity", "periodicity:Periodicity", "keeps periodic classes to stars with a period"),
    )
    on_a_cycle = (
        ("fourier_terms", "shape:FourierTerms", "a sparse curve's cycle and its harmonics"),
        ("folded_shape", "shape:FoldedShape", "the shape of that cycle, and of its double"),
        ("eclipse_shape", "eclipses:EclipseShape", "its minimum, fitted as an eclipse"),
        ("residuals", "residuals:Residuals", "what it leaves: second modes and modulation"),
        ("sparse_periods", "periods:SparsePeriods", "how sure it is, and each class's period"),
    )
    return [
        Component(name, f"lcplug_ground.{target}", summary, requires=("numba",))
        for name, target, summary in plain
    ] + [
        Component(
            *(name, f"lcplug_ground.{target}", summary, ("numba",)),
            revision=2,
            earlier={1: f"lcplug_ground.earlier:{target.partition(':')[2]}"},
        )
        for name, target, summary in on_a_cycle
    ]
