"""Single-object visual trackers for the VOT toolkit, on a CPU.

Names are imported on first use, so that the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from structrack.presets import create, names
    from structrack.regions import RegionError
    from structrack.result import Result
    from structrack.server import serve
    from structrack.tracker import Tracker

__version__ = "0.2.0"
__all__ = ["RegionError", "Result", "Tracker", "create", "names", "serve"]

_MODULES = {
    "RegionError": "regions",
    "Result": "result",
    "Tracker": "tracker",
    "create": "presets",
    "names": "presets",
    "serve": "server",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'structrack' has no attribute {name!r}")
    return getattr(import_module(f"structrack.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
