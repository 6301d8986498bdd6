"""The outlier rule of Barbara et al. 2022."""

from dataclasses import dataclass

from lcplug_core import LightCurve, require_positive


@dataclass(frozen=True)
class SingleOutliers:
    """Drops points over `sigmas` standard deviations from the mean, unless a neighbour is too.

    An eclipse or flare two points long stays. Remove any trend first.
    """

    sigmas: float = 3.0

    def __post_init__(self) -> None:
        require_positive(self, "sigmas")

    def detrend(self, curve: LightCurve) -> LightCurve:
        excess = curve.relative_flux - curve.relative_flux.mean()
        limit = self.sigmas * excess.std()
        side = (excess > limit).astype("i1") - (excess < -limit)
        single, differs = side != 0, side[1:] != side[:-1]
        single[1:] &= differs
        single[:-1] &= differs
        return curve.select(~single) if single.any() else curve
