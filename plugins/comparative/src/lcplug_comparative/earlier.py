"""Earlier revisions, for the stored models that name them."""

from dataclasses import dataclass
from typing import ClassVar

from lcplug_comparative.regrid import Regrid


@dataclass(frozen=True)
class Regrid1(Regrid):
    """An expert on the uncut curve saw only the segment."""

    keep_whole: ClassVar[bool] = False
