"""The toolkit's own scores: `vot analysis` and `vot report`."""

import json
import math
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from vot.analysis import Axes, Measure

from structrack.vot.workspace.config import Config
from structrack.vot.workspace.stacks import read_stack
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
    root: Path, trackers: list[Any], experiments: list[Any], name: str
) -> dict[str, list[OfficialScore]]:
    """Write analysis/NAME.json and reports/NAME/report.html. Returns each experiment's scores."""
    arguments = ["--name", name, "--", *(tracker.reference for tracker in trackers)]
    products = {"analysis": f"analysis/{name}.json", "report": f"reports/{name}/report.html"}
    with _view(Config.read(root), [experiment.identifier for experiment in experiments]) as view:
        for command, product in products.items():
            output = run_vot(view, command, *arguments)
            if not (view / product).is_file():
                raise toolkit_failure(command, output)
            (root / product).parent.mkdir(parents=True, exist_ok=True)
            for file in (view / product).parent.iterdir():
                file.rename((root / product).with_name(file.name))
    results = json.loads((root / products["analysis"]).read_bytes())["results"]
    return {
        experiment.identifier: list(_scores(experiment, results[experiment.identifier]["results"]))
        for experiment in experiments
    }


@contextmanager
def _view(config: Config, experiments: list[str]) -> Iterator[Path]:
    """The workspace with only these experiments; `vot analysis` insists on all that it sees."""
    with tempfile.TemporaryDirectory(dir=config.root, prefix=".comparing-") as folder:
        values = config.values | {
            "registry": [str(path) for path in config.registries],
            "sequences": str(config.sequences),
            "stack": read_stack(config).only(experiments),
        }
        Config(Path(folder), values).write()
        Path(folder, "results").symlink_to(config.root / "results", target_is_directory=True)
        yield Path(folder)


def _scores(experiment: Any, results: list[Any]) -> Iterator[OfficialScore]:
    for analysis, rows in zip(experiment.analyses, results, strict=True):
        for output, description in enumerate(analysis.describe()):
            if analysis.axes == Axes.TRACKERS and isinstance(description, Measure):
                name = SHORT_NAMES.get(description.name, description.name)
                values = [math.nan if row[output] is None else row[output] for row in rows]
                yield OfficialScore(name, analysis, output, values)
