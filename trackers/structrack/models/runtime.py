"""Open onnxruntime sessions, and turn OpenCV images into network inputs."""

from pathlib import Path
from typing import Literal, get_args

import numpy as np
import onnxruntime
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Precision = Literal["int8", "float32"]

PRECISIONS: tuple[Precision, ...] = get_args(Precision)
IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32).reshape(3, 1, 1) * 255
IMAGENET_STD = np.array([0.229, 0.224, 0.225], np.float32).reshape(3, 1, 1) * 255


def normalise(images: NDArray[np.uint8]) -> Floats:
    """uint8 BGR (N, H, W, 3) to ImageNet-normalised RGB (N, 3, H, W)."""
    planes = images[..., ::-1].transpose(0, 3, 1, 2).astype(np.float32, order="C")
    planes -= IMAGENET_MEAN
    planes /= IMAGENET_STD
    return planes


def resolve_provider(provider: str) -> str:
    """onnxruntime's name for an available provider: "cpu" gives "CPUExecutionProvider"."""
    available: list[str] = onnxruntime.get_available_providers()
    for name in available:
        if name.lower() in (provider.lower(), f"{provider.lower()}executionprovider"):
            return name
    raise ValueError(
        f"Execution provider {provider!r} is not available; "
        f"this onnxruntime has {', '.join(available)}."
    )


def resolve_precision(precision: Precision | None, provider: str) -> Precision:
    """None is int8 on the CPU and float32 elsewhere."""
    if precision is None:
        return "int8" if resolve_provider(provider) == "CPUExecutionProvider" else "float32"
    if precision not in PRECISIONS:
        raise ValueError(f"precision must be 'int8' or 'float32', not {precision!r}.")
    return precision


def open_session(graph: Path | bytes, provider: str, threads: int) -> onnxruntime.InferenceSession:
    """A session that runs on `provider` or not at all, and whose threads sleep between runs."""
    provider = resolve_provider(provider)
    if threads < 1:
        raise ValueError(f"threads must be at least 1, not {threads}.")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Waking a thread takes as long as a small operator, so threads spin briefly within a run.
    options.add_session_config_entry("session.intra_op.spin_duration_us", "50")
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(
        graph,
        options,
        [provider],
        enable_fallback=False,
        disabled_optimizers=["SkipLayerNormFusion"],  # slower than the two operators it replaces
    )
    if provider not in session.get_providers():  # a missing driver is only a warning to it
        raise RuntimeError(f"{provider} is installed but failed to start; see the log above.")
    return session
