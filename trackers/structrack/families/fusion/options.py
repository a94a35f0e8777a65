"""The options of the fusion trackers."""

from dataclasses import replace
from typing import Literal

from pydantic import Field

from structrack.families.fusion.parameters import Parameters
from structrack.families.options import NetworkOptions, Options

USUAL = Parameters()


class FusionOptions(Options):
    """`fusion`. Each option can turn one part off."""

    samples: int = Field(USUAL.samples, ge=2, le=64, description="size of the filter's memory")
    transplant: bool = Field(True, description="also learn the target on a shifted background")
    colour: float = Field(USUAL.colour, ge=0, le=1, description="the colours' share in detection")
    template: float = Field(USUAL.template, ge=0, le=100, description="its weight in the pose")
    rotation: bool = Field(True, description="follow the angle")
    recovery: bool = Field(True, description="search the whole frame for a lost target")

    def parameters(self) -> Parameters:
        same = {"samples", "transplant", "colour", "template", "recovery"}
        angle_gain = USUAL.angle_gain * self.rotation
        return replace(USUAL, angle_gain=angle_gain, **self.model_dump(include=same))


class FusionMaskOptions(FusionOptions, NetworkOptions):
    """`fusion-mask` and `fusion-max`: those of `fusion`, and SAM's."""

    every: int = Field(USUAL.every[0], ge=1, description="usual frames between looks, from a box")
    mask_every: int = Field(USUAL.every[1], ge=1, description="the same from a mask")
    crop: int = Field(USUAL.crop[0], ge=128, le=1024, multiple_of=32, description="px, from a box")
    mask_crop: int = Field(
        USUAL.crop[1], ge=128, le=1024, multiple_of=32, description="the same from a mask"
    )
    memories: int = Field(USUAL.memories, ge=2, le=7, description="frames in SAM's memory")
    precision: Literal["int8", "float32"] | None = Field(
        None, description="of the networks' weights; int8 on the CPU, else float32"
    )

    def parameters(self) -> Parameters:
        every, crop = (self.every, self.mask_every), (self.crop, self.mask_crop)
        return replace(super().parameters(), every=every, crop=crop, memories=self.memories)
