"""Fast features and periods of variable stars."""

from lcplug_core import Component, hookimpl, require_api

require_api(1)


@hookimpl
def lcplug_features() -> list[Component]:
    return [
        Component(name, f"lcplug_variability.{name}:{name.title()}", summary, requires=("numba",))
        for name, summary in (
            ("distribution", "size, tails and asymmetry of the fluxes"),
            ("timescales", "strength and lopsidedness of the changes, from an hour to a week"),
            ("spectrum", "where in frequency the power lies, and how peaked it is"),
            ("modes", "the strongest sinusoids, found by prewhitening"),
            ("harmonics", "shape and steadiness of the dominant cycle"),
            ("eclipses", "narrow dips, and how strictly they repeat"),
            ("humps", "granulation and the hump of solar-like oscillations"),
            ("periods", "quasi-periodicity, and the period that suits each class"),
        )
    ]
