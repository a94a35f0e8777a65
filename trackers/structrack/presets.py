"""The named trackers: a family and its parameter set each."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any, Literal, NamedTuple

from pydantic import ValidationError

from structrack.families.compressive.options import CompressiveOptions
from structrack.families.fusion.options import FusionMaskOptions, FusionOptions
from structrack.families.options import Options
from structrack.families.struck.options import DeepStruckOptions, StruckOptions


class Preset(NamedTuple):
    summary: str
    family: str  # a package of structrack.families, with `loop.prepare(options)`
    options: Options
    needs: Literal["backbone", "mask"] | None = None  # model files
    revised: str = "0.1.0"  # the last version to change its results; `evaluate` renews older ones


_OBJECTNESS: dict[str, Any] = {"kalman": True, "straddling": 0.3, "edge_density": 0.4}

PRESETS = {
    "fct": Preset(
        "Fast Compressive Tracking", "compressive", CompressiveOptions(), revised="0.3.0"
    ),
    "sct": Preset(
        "Structure-regularized Compressive Tracking, with rotated boxes",
        "compressive",
        CompressiveOptions(n1=150, n2=50, rotation=True, integration="quadtree"),
        revised="0.3.0",
    ),
    "struck": Preset(
        "Hare's Struck: Haar features, a Gaussian kernel, a box of fixed size",
        "struck",
        StruckOptions(features="haar", search="dense", learn_every=1),
        revised="0.3.0",
    ),
    "rawstruck": Preset(
        "Struck on HOG and histograms, with scale and aspect search",
        "struck",
        StruckOptions(),
        revised="0.3.0",
    ),
    "robstruck": Preset(
        "rawstruck with the robust Kalman filter",
        "struck",
        StruckOptions(kalman=True),
        revised="0.3.0",
    ),
    "objstruck": Preset(
        "robstruck with objectness priors", "struck", StruckOptions(**_OBJECTNESS), revised="0.3.0"
    ),
    "scaledeepstruck": Preset(
        "objstruck with a deep SVM on 32 boxes round its best",
        "struck",
        DeepStruckOptions(sampling="local", **_OBJECTNESS),
        "backbone",
        revised="0.3.0",
    ),
    "m32beststruck": Preset(
        "MBestStruck: objstruck with a deep SVM on 32 diverse boxes",
        "struck",
        DeepStruckOptions(**_OBJECTNESS),
        "backbone",
        revised="0.3.0",
    ),
    "m64beststruck": Preset(
        "MBestStruck with 64 diverse boxes",
        "struck",
        DeepStruckOptions(m=64, diversity=0.0875, **_OBJECTNESS),
        "backbone",
        revised="0.3.0",
    ),
    "fusion": Preset(
        "The fastest good tracker; needs no model files", "fusion", FusionOptions(), revised="0.3.0"
    ),
    "fusion-mask": Preset(
        "fusion with SAM 2.1 masks: more accurate, and still real-time",
        "fusion",
        FusionMaskOptions(),
        "mask",
        revised="0.3.0",
    ),
    "fusion-max": Preset(
        "The most accurate: SAM 2.1 more often, in larger crops",
        "fusion",
        FusionMaskOptions(every=2, mask_every=1, crop=256, mask_crop=384, memories=4),
        "mask",
        revised="0.3.0",
    ),
}


def names() -> list[str]:
    """The names that `create` takes."""
    return list(PRESETS)


def resolve_options(name: str, options: Mapping[str, Any]) -> Options:
    """The preset's options with these changes, checked."""
    if name not in PRESETS:
        raise ValueError(f"unknown tracker {name!r}; {_advice(name, PRESETS)}")
    defaults = PRESETS[name].options.model_dump()
    for key in options:
        if key not in defaults:
            raise ValueError(f"{name} has no option {key!r}; {_advice(key, defaults)}")
    try:
        return PRESETS[name].options.model_validate({**defaults, **options})
    except ValidationError as error:
        problem = error.errors()[0]
        setting = f"{problem['loc'][0]}={problem['input']!r}: " if problem["loc"] else ""
        reason = problem["msg"].removeprefix("Value error, ")
        raise ValueError(f"{name}: {setting}{reason}") from None


def _advice(word: str, known: Iterable[str]) -> str:
    close = get_close_matches(str(word).lower(), known, n=1)
    return f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(known)}"
