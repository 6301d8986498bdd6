"""The period that goes with a class. The paper gives none, so another plugin's is borrowed."""

from lcplug_core import LightCurve, Summary, offered, provided

LENDER = "periods"


class WithPeriods:
    def summarise(self, curve: LightCurve, label: str) -> Summary:
        if LENDER not in offered("features"):
            return Summary()
        return provided("features", LENDER)().summarise(curve, label)
