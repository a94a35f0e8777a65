"""The toolkit's own scores: `vot analysis` and `vot report`."""

import json
import math
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from vot.analysis import Axes, Measure

from structrack.vot.workspace.toolkit import run_vot, toolkit_failure

SHORT_NAMES = {
    "Expected average overlap": "EAO",
    "Accurarcy": "Average overlap",
    "accuracy": "Average overlap",
}


class OfficialScore(NamedTuple):
    name: str
    analysis: Any
    output: int  # position among the analysis's outputs
    values: list[float]  # one for each tracker


def run_analysis_and_report(
    part: Any, trackers: list[Any], folder: Path
) -> dict[str, list[OfficialScore]]:
    """Each experiment's scores in an excerpt of a workspace.

    `folder` is the workspace's reports/NAME. Writes report.html there, and analysis/NAME.json. The
    files of a further excerpt are numbered.
    """
    root, earlier = Path(part.directory), len(list(folder.glob("report*.html")))
    number = f"-{earlier + 1}" * bool(earlier)
    analysis = folder.parents[1] / "analysis" / f"{folder.name}{number}.json"
    products = {
        "analysis": (root / "analysis" / f"{folder.name}.json", analysis),
        "report": (root / "reports" / folder.name / "report.html", folder / f"report{number}.html"),
    }
    arguments = ["--name", folder.name, "--", *(tracker.reference for tracker in trackers)]
    for command, (made, kept) in products.items():
        output = run_vot(root, command, *arguments)
        if not made.is_file():
            raise toolkit_failure(command, output)
        kept.parent.mkdir(parents=True, exist_ok=True)
        for file in made.parent.iterdir():
            shutil.move(file, kept if file == made else kept.with_name(file.name))
    results = json.loads(analysis.read_bytes())["results"]
    return {
        experiment.identifier: list(_scores(experiment, results[experiment.identifier]["results"]))
        for experiment in part.stack
        if experiment.analyses
    }


def _scores(experiment: Any, results: list[Any]) -> Iterator[OfficialScore]:
    for analysis, rows in zip(experiment.analyses, results, strict=True):
        for output, description in enumerate(analysis.describe()):
            if analysis.axes == Axes.TRACKERS and isinstance(description, Measure):
                name = SHORT_NAMES.get(description.name, description.name)
                values = [math.nan if row[output] is None else row[output] for row in rows]
                yield OfficialScore(name, analysis, output, values)
