import numpy as np

import lcplug_core as lcplug

LAG_DAYS = 0.25


@lcplug.register
def fading_share(curve):
    """Share of the six-hour changes in which the star fades."""
    later = np.interp(curve.time + LAG_DAYS, curve.time, curve.relative_flux)
    return np.mean(later < curve.relative_flux)
