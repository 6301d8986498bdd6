"""The numbers that each class of star is studied for, with their uncertainties."""

from lcplug_core import Command, Component, hookimpl, require_api

require_api(1)

SERVICES = ("lcplug_tables", "lcplug_running")


@hookimpl
def lcplug_measurements() -> list[Component]:
    return [
        Component(name, f"lcplug_measure.{target}", summary, ("numba", "scipy"))
        for name, target, summary in (
            ("frequencies", "frequencies:Frequencies", "a pulsator's modes, by prewhitening"),
            ("ephemeris", "ephemeris:Ephemeris", "period, epoch and shape, from a Fourier series"),
            ("flare_list", "flares:FlareList", "the time, size and length of each flare"),
            ("eclipse_fit", "eclipses:EclipseFit", "a search for transits, and fits of eclipses"),
            ("rotation", "rotation:Rotation", "the spin, by the spectrum and the autocorrelation"),
            ("oscillations", "oscillations:Oscillations", "nu_max and the large separation"),
        )
    ]


@hookimpl
def lcplug_commands() -> list[Command]:
    summary = "write a catalogue: type, ephemeris, and what each class is studied for"
    target = "lcplug_measure.command"
    return [Command("measure", f"{target}:command", summary, SERVICES, f"{target}:measure")]


@hookimpl
def lcplug_panels() -> list[Command]:
    summary = "flares, eclipses, transits and frequencies"
    return [Command("measured", "lcplug_measure.panel:Measured", summary, SERVICES)]


@hookimpl
def lcplug_exports() -> list[Command]:
    return [Command("measure_to", "lcplug_measure.command:measure_to", requires=SERVICES)]
