"""Sets aside what is not the star: wild points, scattered light and ramps at gaps."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from lcplug_core import LightCurve, require_positive
from lcplug_detrend import artefact_kernels as kernels

REASONS = {
    kernels.WILD: ("wild", "wild"),
    kernels.SCATTERED: ("scattered_light", "in noisy stretches"),
    kernels.RAMP: ("ramp", "in ramps at gaps"),
}
# A few cosmic rays are in every curve.
WORTH_A_NOTE = 0.005
WORTH_A_NOTE_SIGMAS = 30


@dataclass(frozen=True)
class SetAside:
    """Drops points that the instrument made, from the curve alone, and says how many.

    A point is wild if it lies `wild_sigmas` clear of neighbours that do not lean towards it, as
    they would in an eclipse or a flare. A stretch is noisy if it zigzags, or swings far both ways,
    or has errors `error_ratio` times the usual.
    """

    wild_sigmas: float = 5.0
    error_ratio: float = 1.5

    def __post_init__(self) -> None:
        require_positive(self, "wild_sigmas", "error_ratio")

    def detrend(self, curve: LightCurve) -> LightCurve:
        marks, worst = kernels.marks_of(
            curve.time,
            curve.relative_flux,
            curve.relative_error,
            float(self.wild_sigmas),
            float(self.error_ratio),
        )
        if not (lost := int(np.count_nonzero(marks))):
            return curve
        counts = np.bincount(marks, minlength=len(REASONS) + 1).tolist()
        dropped = Counter({reason: counts[mark] for mark, (reason, _) in REASONS.items()})
        notes = curve.notes
        if lost > WORTH_A_NOTE * len(curve) or worst > WORTH_A_NOTE_SIGMAS:
            parts = (
                f"{counts[mark]} {what}" for mark, (_, what) in REASONS.items() if counts[mark]
            )
            notes += (f"set aside {lost / len(curve):.1%} of the points: {', '.join(parts)}",)
        return curve.select(marks == 0, dropped=dict(dropped + Counter(curve.dropped)), notes=notes)
