"""The core of lcplug. `__init__.pyi` lists its public names.

They load on first use, so that discovery imports no NumPy.
"""

import lazy_loader

__version__ = "0.1.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
