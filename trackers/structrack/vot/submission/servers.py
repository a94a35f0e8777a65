"""The archives of GOT-10k, TrackingNet and DAVIS, from the results of a one-pass experiment."""

import io
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

from structrack.regions import Region
from structrack.vot.analysis.runs import Run, as_region, is_one_pass, read_runs
from structrack.vot.evaluation.results import require_results
from structrack.vot.workspace.files import new_dated_path
from structrack.vot.workspace.sequences import original_name
from structrack.vot.workspace.toolkit import chosen, find_tracker, load_workspace
from structrack_core.arrays import Array
from structrack_core.geometry import Size

Files = Iterator[tuple[str, bytes]]
VOID = 255  # DAVIS's label for pixels that are not scored


def got10k(name: str, runs: list[Run], _: Size) -> Files:
    """A file of boxes for each repetition, and one of times, with a column for each."""
    for run in _of_one_object(name, runs):
        yield f"{name}/{name}_{run.repetition + 1:03d}.txt", _rows(_boxes(run), 3)
    times = np.column_stack([np.nan_to_num(run.values("time")) for run in runs])
    yield f"{name}/{name}_time.txt", _rows(times, 8)


def trackingnet(name: str, runs: list[Run], _: Size) -> Files:
    yield f"{name}.txt", _rows(_boxes(_of_one_object(name, runs)[0]), 3)


def davis(name: str, runs: list[Run], size: Size) -> Files:
    """An indexed PNG for each frame. A contested pixel goes to the surer object, or the smaller."""
    runs = [run for run in runs if not run.repetition]
    labels = [run.target if run.target.isdecimal() or runs[1:] else "1" for run in runs]
    if not all(label.isdecimal() and 0 < int(label) < VOID for label in labels):
        raise ValueError(f"DAVIS numbers objects from 1 to 254, but {name} has {', '.join(labels)}")
    answers = [run.answers for run in runs]
    confidences = [np.nan_to_num(run.values("confidence")) for run in runs]
    for index in runs[0].indices:
        masks = [_pixels(as_region(each[index]), size) for each in answers]
        ranks = [(c[index], -np.count_nonzero(m)) for c, m in zip(confidences, masks, strict=True)]
        indexed = np.zeros(size[::-1], np.uint8)
        for place in sorted(range(len(runs)), key=ranks.__getitem__):
            indexed[masks[place] > 0] = int(labels[place])
        picture, data = Image.fromarray(indexed), io.BytesIO()
        picture.putpalette(PALETTE)
        picture.save(data, "PNG")
        yield f"{name}/{index:05d}.png", data.getvalue()


SERVERS: dict[str, Callable[[str, list[Run], Size], Files]] = {
    "got10k": got10k,
    "trackingnet": trackingnet,
    "davis": davis,
}
# PASCAL VOC's colours: a label's bits go to red, green and blue in turn, from their highest down.
PALETTE = bytes(
    sum((label >> (3 * bit + channel) & 1) << (7 - bit) for bit in range(3))
    for label in range(256)
    for channel in range(3)
)


def pack_for(server: str, directory: Path, reference: str, experiment_name: str | None) -> Path:
    workspace = load_workspace(directory)
    tracker, experiment = find_tracker(workspace, reference), _one_pass(workspace, experiment_name)
    require_results(workspace, tracker, [experiment.identifier])
    root = Path(workspace.directory)
    path = new_dated_path(root, f"{tracker.identifier}_{server}_", ".zip")
    partial = path.with_name(f".partial-{path.name}")
    try:
        with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED) as archive:
            for source in workspace.dataset:
                parts = experiment.transform(source)  # it may split the objects
                if any(len(part) != len(source) for part in parts):
                    raise ValueError(f"the experiment leaves out frames of {source.name}")
                runs = [run for part in parts for run in read_runs(experiment, tracker, part)]
                for name, data in SERVERS[server](original_name(source), runs, source.size):
                    archive.writestr(name, data)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    return path


def _one_pass(workspace: Any, wanted: str | None) -> Any:
    names = chosen("experiment", [wanted] if wanted else [], workspace.stack.experiments)
    usable = [name for name in names if is_one_pass(workspace.stack[name])]
    if not usable:
        raise ValueError(
            f"this server takes one pass without restarts, which {', '.join(names)} is not; "
            "use the stack unsupervised or multiobject"
        )
    if usable[1:]:
        raise ValueError(f"choose one of {', '.join(usable)} with --experiment")
    return workspace.stack[usable[0]]


def _of_one_object(name: str, runs: list[Run]) -> list[Run]:
    if len(targets := {run.target for run in runs}) > 1:
        raise ValueError(f"this server takes one object a sequence, but {name} has {len(targets)}")
    return runs


def _boxes(run: Run) -> Array:
    """Nx4: the upright bounds of each answer; zeros where it says that the target is absent."""
    boxes = np.zeros((len(run.indices), 4))
    for box, region in zip(boxes, map(as_region, run.answers), strict=True):
        if region:
            box[:] = *region.points.min(axis=0), *np.ptp(region.points, axis=0)
    return boxes


def _rows(numbers: Array, decimals: int) -> bytes:
    text = io.BytesIO()
    np.savetxt(text, numbers, f"%.{decimals}f", ",")
    return text.getvalue()


def _pixels(region: Region | None, size: Size) -> Array:
    """HxW uint8. A box or a polygon covers the pixels that it does for the toolkit."""
    if region and (mask := region.mask):
        return mask.on_frame(size)
    pixels = np.zeros(size[::-1], np.uint8)
    if region and region.kind == "polygon":
        cv2.fillPoly(pixels, [region.points.round().astype(np.int32)], (1,))
    elif region:
        x, y, width, height = region.numbers.round().astype(int)
        pixels[max(y, 0) : max(y + height, 0), max(x, 0) : max(x + width, 0)] = 1
    return pixels
