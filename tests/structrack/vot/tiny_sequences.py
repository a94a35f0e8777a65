"""Sequences of a few blank frames, and what the toolkit reads of them."""

from pathlib import Path

import cv2
import numpy as np
from vot.region import Special

from structrack.vot.workspace.toolkit import load_workspace

TINY = cv2.imencode(".jpg", np.zeros((24, 32, 3), np.uint8))[1].tobytes()
ROWS = "1,2,3,4\n2,2,3,4\n3,2,3,4\n"


def lay_out(folder, pattern, count, files):
    for name, text in {pattern.format(n + 1): TINY for n in range(count)}.items() | files.items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return Path(folder)


def plain(folder, rows=ROWS):
    return lay_out(folder, "{}.jpg", rows.count("\n"), {"groundtruth.txt": rows})


def dataset(root="w"):
    return load_workspace(Path(root)).dataset


def lefts(regions):
    return [None if isinstance(region, Special) else region.x for region in regions]


def snapshot(root):
    return {path: path.read_bytes() for path in Path(root).rglob("*") if path.is_file()}
