"""`vot pack`, with its input and its archive checked."""

import zipfile
from pathlib import Path

from structrack.vot.evaluation.results import require_results
from structrack.vot.workspace.toolkit import find_tracker, load_workspace, run_vot, toolkit_failure


def pack(directory: Path, reference: str) -> Path:
    """The archive of one tracker's results, for a challenge's server."""
    workspace = load_workspace(directory)
    root = Path(workspace.directory)
    tracker = find_tracker(workspace, reference)
    require_results(workspace, tracker)
    expected = {"manifest.yml"}
    for experiment in workspace.stack:
        for sequence in experiment.transform(workspace.dataset):
            files = experiment.scan(tracker, sequence)[1]
            expected |= {f"{experiment.identifier}/{sequence.name}/{file}" for file in files}

    earlier = set(root.glob("*.zip"))
    output = run_vot(root, "pack", "--", tracker.reference)
    for path in set(root.glob(f"{tracker.identifier}_*.zip")) - earlier:
        with zipfile.ZipFile(path) as archive:
            if set(archive.namelist()) == expected and archive.testzip() is None:
                return path
    raise toolkit_failure("pack", output)
