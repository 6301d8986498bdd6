"""The core of lcplug. `__init__.pyi` lists its public names.

They load on first use, so that discovery imports no NumPy. What the installed plugins export is
found here too, so no caller needs to know which plugin holds a function.
"""

from typing import Any

import lazy_loader

from lcplug_core import discovery

__version__ = "0.2.0"
_own, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    is_own = name in __all__ or name.startswith("_") or not discovery.is_known("exports", name)
    return _own(name) if is_own else discovery.provided("exports", name)
