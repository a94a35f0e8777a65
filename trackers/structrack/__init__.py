"""Visual trackers for the VOT toolkit and for your own videos, on a CPU.

The names in __init__.pyi are imported on first use, so that the command line starts quickly.
"""

import lazy_loader

__version__ = "0.3.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
