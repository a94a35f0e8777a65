"""Find SAM's export in the cache, making it in another process if it is missing."""

import subprocess
import sys
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from structrack.models.cache import Checkpoint, cache_folder, cached

CHECKPOINT = Checkpoint("facebook/sam2.1-hiera-tiny", "de431c4043854a71d8101e17995dfe596bf101a5")
EXPORT_VERSION = 1  # count it up when the graphs change


def export_folder(size: int) -> Path:
    """The folder of graphs for crops of `size` pixels."""
    return cached(f"sam2.1-hiera-tiny-{size}-v{EXPORT_VERSION}", partial(_export, size))


def _export(size: int, folder: Path) -> None:
    advice = f"the folder {folder.name} into {cache_folder()} from a machine that has it."
    if not (find_spec("torch") and find_spec("transformers")):
        raise RuntimeError(
            "The segmentation model must be exported once, which needs PyTorch and transformers. "
            f'Run `pip install ".[mask]"` in a clone of structrack, or copy {advice}'
        )
    for filename in ("config.json", "model.safetensors"):
        weights = CHECKPOINT.download(filename, f"Go online once, or copy {advice}").parent
    print(f"Exporting {CHECKPOINT.repository} to ONNX; this is done once.", file=sys.stderr)
    command = [sys.executable, "-m", "structrack.models.sam.export", weights, size, folder]
    # The child must stay off the standard streams, which may be carrying TraX.
    run = subprocess.run(
        list(map(str, command)), input="", capture_output=True, text=True, check=False
    )
    if run.returncode:
        raise RuntimeError(f"The export failed with status {run.returncode}:\n{run.stderr}")
