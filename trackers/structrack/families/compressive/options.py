"""The options of `fct` and `sct`. The presets hold the values that differ."""

import math
from typing import Literal, Self

from pydantic import Field, model_validator

from structrack.families.options import Options


class CompressiveOptions(Options):
    """FCT and SCT."""

    n1: int = Field(0, ge=0, le=2000, description="superpixel-guided rows of the projection")
    n2: int = Field(100, ge=0, le=2000, description="random rows of the projection")
    rotation: bool = Field(False, description="search the angle too")
    angle_step: float = Field(
        math.degrees(math.pi / 128), gt=0, le=20, description="degrees; two steps each way a frame"
    )
    turn_cost: float = Field(
        5, ge=0, description="log-likelihood lost per degree from the first angle"
    )
    integration: Literal["quadtree", "warp"] = Field(
        "warp", description="rotated sums from a quadtree, or from a rotated crop"
    )
    split_threshold: float = Field(
        0.05, ge=0, le=1, description="standard deviation above which a quadtree block splits"
    )
    superpixel_area: int = Field(600, ge=16, description="pixels per superpixel")
    scale: bool = Field(False, description="try sizes 1% larger and smaller every fifth frame")
    memory: float = Field(0.85, ge=0, le=1, description="share of the classifier kept per frame")

    @model_validator(mode="after")
    def _has_rows(self) -> Self:
        if self.n1 + self.n2 == 0:
            raise ValueError("n1 and n2 cannot both be 0")
        return self

    @property
    def rotates(self) -> bool:
        return self.rotation
