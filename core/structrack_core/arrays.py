"""Names for the array types that recur in signatures."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
"""Any array; each docstring gives the shape and element type."""

Image = NDArray[Any]
"""uint8 pixels: HxW grey or HxWx3 BGR."""
