"""Each family's options, with their limits. The presets hold the values that differ."""

import math
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator


class Options(BaseModel):
    """What every tracker takes."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    seed: int = Field(0, ge=0, description="seed of every random choice")
    threads: int = Field(1, ge=1, le=256, description="threads for OpenCV and onnxruntime")

    @property
    def rotates(self) -> bool:
        """Whether the rotated box is the answer even when the first region was a rectangle."""
        return False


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


class StruckOptions(Options):
    """Struck and the trackers built on it."""

    features: str = Field(
        "hog+histogram", description="haar, raw, histogram or hog, or several joined by +"
    )
    search: Literal["dense", "shapes"] = Field(
        "shapes", description="every shift within 30 px, or rings to 45 px in 27 shapes"
    )
    c: float = Field(100, gt=0, le=1e6, description="the SVM's slack weight")
    budget: int = Field(100, ge=2, le=500, description="most support vectors")
    learn_every: int = Field(3, ge=1, description="frames between updates of the SVM")
    kalman: bool = Field(False, description="learn only when the robust filter agrees, else search")
    straddling: float = Field(0, ge=0, le=100, description="weight of the straddling prior")
    edge_density: float = Field(0, ge=0, le=100, description="weight of the edge-density prior")

    @field_validator("features")
    @classmethod
    def _are_known(cls, features: str) -> str:
        names = features.split("+")
        if len(set(names) & {"haar", "raw", "histogram", "hog"}) != len(names):
            raise ValueError("choose from haar, raw, histogram and hog, each once, joined by +")
        return features


class NetworkOptions(Options):
    """What trackers that run onnxruntime take."""

    provider: str = Field("cpu", description="onnxruntime's execution provider")


class DeepStruckOptions(StruckOptions, NetworkOptions):
    """A second SVM, on deep features, that chooses among a few of the first one's boxes."""

    sampling: Literal["m-best", "local"] = Field(
        "m-best", description="diverse boxes, or a fixed set round the best one"
    )
    m: int = Field(32, ge=1, le=512, description="boxes that the deep SVM scores (M)")
    diversity: float = Field(0.1, ge=0, le=100, description="weight of dissimilarity (lambda)")
    base_weight: float = Field(
        3, ge=0, le=100, description="weight of the first SVM's score in the final choice"
    )
    deep: Literal["pooled", "crops"] = Field(
        "pooled", description="one network pass over the search region, or one per box"
    )
    model: Path | None = Field(None, description="an ONNX file to use in place of ResNet-18")
    output: str = Field("layer2+layer3", description="the network's tensors, joined by +")
    input_side: int = Field(
        160, ge=32, le=1024, description="px a side of the network's input, unless it fixes that"
    )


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
