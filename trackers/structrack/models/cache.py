"""Download weights, and keep what is built from them in the user's cache folder."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from filelock import FileLock
from platformdirs import user_cache_path


class Checkpoint(NamedTuple):
    """A Hugging Face repository, pinned to a commit so that results do not drift."""

    repository: str
    revision: str

    def download(self, filename: str, advice: str) -> Path:
        """Fetch a file with a progress bar; on failure, `advice` tells the user what to do."""
        from huggingface_hub import hf_hub_download  # slow to import

        try:
            return Path(hf_hub_download(self.repository, filename, revision=self.revision))
        except Exception as error:  # the hub lets its HTTP client's own errors through
            raise RuntimeError(
                f"Cannot download {self.repository} from huggingface.co. {advice}\nCause: {error}"
            ) from error


def cache_folder() -> Path:
    """$STRUCTRACK_CACHE, or else the platform's cache folder for this user."""
    return Path(os.environ.get("STRUCTRACK_CACHE") or user_cache_path("structrack")).expanduser()


def copy_advice(entry: Path) -> str:
    return f"Go online once, or copy {entry.name} into {cache_folder()} from a machine that has it."


def cached(name: str, build: Callable[[Path], None]) -> Path:
    """The cache's file or folder `name`, which `build(path)` writes if it is missing.

    One process builds while the others wait, and the entry appears whole or not at all.
    """
    entry = cache_folder() / name
    if entry.exists():  # before locking, so that a read-only cache works
        return entry
    entry.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(entry.with_name(f".{name}.lock")):
        if not entry.exists():
            prefix = f".{name}.partial-"
            for leftover in entry.parent.glob(f"{prefix}*"):  # of a build that was killed
                shutil.rmtree(leftover, ignore_errors=True)
            with TemporaryDirectory(dir=entry.parent, prefix=prefix) as scratch:
                draft = Path(scratch) / name
                build(draft)
                draft.replace(entry)
    return entry
