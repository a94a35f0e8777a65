"""The toolkit's own scores: `vot analysis` and `vot report`."""

import json
import math
import shutil
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from vot.analysis import Axes, Curve, Measure, Plot, Point

from structrack.vot.workspace.toolkit import run_vot, toolkit_failure
from structrack_core.arrays import Array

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


class OfficialPlot(NamedTuple):
    title: str
    labels: tuple[str, str]
    points: list[Array]  # Nx2 for each tracker


class Official(NamedTuple):
    scores: list[OfficialScore]
    plots: list[OfficialPlot]


def run_analysis_and_report(part: Any, trackers: list[Any], folder: Path) -> dict[str, Official]:
    """Each experiment's scores and curves in an excerpt of a workspace.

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
    settings = {
        "VOT_PERSISTENT_CACHE": "true",  # the excerpt's is new, and spares the report the analysis
        "VOT_SEQUENCE_CACHE_SIZE": str(len(part.dataset)),  # else read again for every tracker
    }
    for command, (made, kept) in products.items():
        output = run_vot(root, command, *arguments, settings=settings)
        if not made.is_file():
            raise toolkit_failure(command, output)
        kept.parent.mkdir(parents=True, exist_ok=True)
        for file in made.parent.iterdir():
            shutil.move(file, kept if file == made else kept.with_name(file.name))
    results = json.loads(analysis.read_bytes())["results"]
    return {
        experiment.identifier: _official(experiment, results[experiment.identifier]["results"])
        for experiment in part.stack
        if experiment.analyses
    }


def _official(experiment: Any, results: list[Any]) -> Official:
    official = Official([], [])
    for analysis, rows in zip(experiment.analyses, results, strict=True):
        for output, kind in enumerate(
            analysis.describe() if analysis.axes == Axes.TRACKERS else ()
        ):
            values = [math.nan if row[output] is None else row[output] for row in rows]
            if isinstance(kind, Measure):
                name = SHORT_NAMES.get(kind.name, kind.name)
                official.scores.append(OfficialScore(name, analysis, output, values))
            elif isinstance(kind, Plot):
                curves = [np.array(curve, float).ravel() for curve in values]
                points = [np.column_stack((np.arange(len(y)), y)) for y in curves]
                labels = kind.wrt.capitalize(), kind.name
                official.plots.append(OfficialPlot(analysis.title, labels, points))
            elif isinstance(kind, Curve | Point) and kind.dimensions == 2:
                points = [np.array(row[output] or [], float).reshape(-1, 2) for row in rows]
                labels = kind.label(0), kind.label(1)
                official.plots.append(OfficialPlot(analysis.title, labels, points))
    return official
