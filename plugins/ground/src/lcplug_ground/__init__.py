"""Periods and features of sparse, multi-band light curves."""

from lcplug_core import Component, hookimpl, require_api

require_api(1)


@hookimpl
def lcplug_features() -> list[Component]:
    return [
        Component(name, f"lcplug_ground.{target}", summary, requires=("numba",))
        for name, target, summary in (
            ("scatter", "scatter:Scatter", "size, tails and memory of a sparse curve's changes"),
            ("fourier_terms", "shape:FourierTerms", "a sparse curve's cycle and its harmonics"),
            ("folded_shape", "shape:FoldedShape", "the shape of that cycle, and of its double"),
            ("eclipse_shape", "eclipses:EclipseShape", "its minimum, fitted as an eclipse"),
            ("residuals", "residuals:Residuals", "what it leaves: second modes and modulation"),
            ("sparse_periods", "periods:SparsePeriods", "how sure it is, and each class's period"),
        )
    ]
