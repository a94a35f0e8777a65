"""The options of the fusion trackers."""

from typing import Literal

from pydantic import Field

from structrack.families.options import NetworkOptions, Options


class FusionOptions(Options):
    """`fusion`. Each option can turn one part off."""

    samples: int = Field(12, ge=2, le=64, description="size of the filter's sample memory")
    transplant: bool = Field(True, description="also learn the target on a shifted background")
    colour: float = Field(0.2, ge=0, le=1, description="the colour model's share in detection")
    fit: float = Field(0.5, ge=0, le=1, description="how far the answer follows the colour mask")
    template: float = Field(3, ge=0, le=100, description="the template's weight in scale and angle")
    rotation: bool = Field(True, description="follow the angle")
    camera: bool = Field(True, description="compensate for camera shake")
    recovery: bool = Field(True, description="search the whole frame for a hidden target")


class FusionMaskOptions(FusionOptions, NetworkOptions):
    """`fusion-mask`: those of `fusion`, and the segmenter's."""

    every: int = Field(3, ge=1, description="frames between segmentations while all is calm")
    memories: int = Field(5, ge=2, le=7, description="frames in the segmenter's memory")
    precision: Literal["int8", "float32"] = Field("int8", description="of the segmenter's weights")
