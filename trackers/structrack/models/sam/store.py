"""Find SAM's export in the cache, making it if it is missing."""

import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile

from tqdm import tqdm

from structrack.models.cache import Checkpoint, cached, copy_advice
from structrack.models.runtime import PRECISIONS
from structrack.models.sam.graphs import GRAPHS

CHECKPOINT = Checkpoint("facebook/sam2.1-hiera-tiny", "de431c4043854a71d8101e17995dfe596bf101a5")
EXPORT_VERSION = 2  # count it up when the graphs change


def export_folder(checkpoint: Checkpoint = CHECKPOINT) -> Path:
    """The folder of graphs, which serve crops of every size."""
    name = f"{checkpoint.repository.split('/')[-1]}-v{EXPORT_VERSION}"
    return cached(name, partial(_export, checkpoint))


def _export(checkpoint: Checkpoint, folder: Path) -> None:
    """Builds in a child process, so that the memory it takes goes back to the system."""
    for filename in ("config.json", "model.safetensors"):
        weights = checkpoint.download(filename, copy_advice(folder)).parent
    command = [sys.executable, "-m", "structrack.models.sam.export", str(weights), str(folder)]
    # The child must stay off the standard streams, which may be carrying TraX.
    with TemporaryFile("w+", errors="replace") as errors:
        with subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=errors
        ) as child:
            title, total = f"Building {folder.name} (once)", len(GRAPHS) * len(PRECISIONS)
            for _ in tqdm(child.stdout, title, total, unit="graph"):
                pass
        if child.returncode:
            errors.seek(0)
            cause = errors.read().strip().rpartition("\n")[2] or f"status {child.returncode}"
            raise RuntimeError(f"Cannot build {folder.name} from {weights}: {cause}")
