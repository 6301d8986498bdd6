"""Fast features and periods of variable stars."""

from lcplug_core import Component, hookimpl, require_api

require_api(1)


@hookimpl
def lcplug_features() -> list[Component]:
    return [
        Component(name, f"lcplug_variability.{target}", summary, requires=("numba",))
        for name, target, summary in (
            (
                "distribution",
                "distribution:Distribution",
                "size, tails and asymmetry of the fluxes",
            ),
            (
                "timescales",
                "timescales:Timescales",
                "strength and lopsidedness of the changes, from an hour to a week",
            ),
            (
                "spectrum",
                "spectrum:Spectrum",
                "where in frequency the power lies, and how peaked it is",
            ),
            ("modes", "modes:Modes", "the strongest sinusoids, found by prewhitening"),
            ("harmonics", "harmonics:Harmonics", "shape and steadiness of the dominant cycle"),
            ("eclipses", "eclipses:Eclipses", "narrow dips, and how strictly they repeat"),
            ("humps", "humps:Humps", "granulation and the hump of solar-like oscillations"),
            ("transits", "transits:TransitSearch", "single and shallow dips, and their period"),
            ("flares", "flares:Flares", "brief brightenings that rise at once and fade"),
            ("outbursts", "outbursts:Outbursts", "slow rises and falls, and drifts at gaps"),
            ("rare_events", "evidence:RareEvents", "let one visit's eclipse speak for the star"),
            (
                "scattered_light",
                "evidence:ScatteredLight",
                "doubt dips and bursts in spoilt curves",
            ),
            (
                "periods",
                "periods:Periods",
                "quasi-periodicity, and the period that suits each class",
            ),
        )
    ]
