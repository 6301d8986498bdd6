"""Dips, bursts and the discs of young stars, after Hedges et al. 2018."""

from lcplug_core import Command, Component, hookimpl, require_api

require_api(1)

SERVICES = ("lcplug_tables", "lcplug_running", "lcplug_training")


@hookimpl
def lcplug_features() -> list[Component]:
    return [
        Component(name, f"lcplug_dippers.{target}", summary, ("numba", "scipy"))
        for name, target, summary in (
            ("hedges25", "hedges25:Hedges25", "the 25 features of Hedges et al. 2018"),
            ("cody", "indices:Cody", "Cody's index of quasi-periodicity"),
            (
                "dip_summary",
                "summary:DipSummary",
                "the number, depth and length of dips and bursts",
            ),
            ("catalogue_columns", "catalogue_features:CatalogueColumns", "columns of --catalogue"),
        )
    ]


@hookimpl
def lcplug_panels() -> list[Command]:
    return [
        Command(
            "events",
            "lcplug_dippers.panel:Events",
            "dips and bursts",
            ("lcplug_tables", "lcplug_running"),
        )
    ]


@hookimpl
def lcplug_commands() -> list[Command]:
    return [
        Command(
            name, f"lcplug_dippers.{name}:command", summary, needs, f"lcplug_dippers.{name}:{name}"
        )
        for name, needs, summary in (
            ("dips", SERVICES[:2], "measure every dip and burst, and give each star a morphology"),
            ("candidates", SERVICES, "find the dippers of a field, in tiers and with cuts"),
            ("population", SERVICES[:1], "give dipper fractions by region, and the inner discs"),
        )
    ]
