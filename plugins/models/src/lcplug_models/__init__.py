"""The bundled trained models."""

from pathlib import Path

from lcplug_core import BundledModel, hookimpl, require_api

require_api(1)


@hookimpl
def lcplug_models() -> list[BundledModel]:
    return [
        BundledModel(name, Path(__file__).with_name(f"{name}.lcmodel"), summary)
        for name, summary in (
            ("space", "nineteen classes of variable star in Kepler, K2 and TESS curves"),
            ("ground", "nineteen classes of variable star in sparse, ground-based curves"),
            ("dippers", "dippers and bursters, against the stars that mimic them, in K2 and TESS"),
            ("moe", "the classes of `space`, by a sparse mixture of experts (torch)"),
        )
    ]
