"""Wavelet, Gramian, recurrence and Markov images of light curves."""

from lcplug_core import Command, Component, hookimpl, require_api

require_api(1)


@hookimpl
def lcplug_imagers() -> list[Component]:
    return [
        Component(name, f"lcplug_imaging.{target}", summary, ("pyts",) if name == "mtf" else ())
        for name, target, summary in (
            ("cwt", "wavelets:Cwt", "Morse wavelet transform"),
            ("gasf", "pairs:Gasf", "Gramian angular summation field"),
            ("gadf", "pairs:Gadf", "Gramian angular difference field"),
            ("recurrence", "pairs:Recurrence", "recurrence plot"),
            ("mtf", "pairs:Markov", "Markov transition field"),
            ("wavelet_spectrum", "wavelets:WaveletSpectrum", "the wavelet power, drawn as bars"),
            ("trace", "series:Trace", "the curve, drawn as a line"),
            ("series", "series:Series", "one row: the fluxes, scaled to [0, 1]"),
        )
    ]


@hookimpl
def lcplug_commands() -> list[Command]:
    summary = "save each segment's wavelet, Gramian and recurrence images"
    module, needs = "lcplug_imaging.command", ("lcplug_tables", "lcplug_running")
    return [Command("images", f"{module}:command", summary, needs, f"{module}:save_images")]


@hookimpl
def lcplug_panels() -> list[Command]:
    return [Command("images", "lcplug_imaging.panel:images", "what a model's imagers draw")]
