"""From stored results to the finished comparison."""

import math
from pathlib import Path
from typing import Any, NamedTuple

from structrack.vot.analysis.attributes import read_attribute_file
from structrack.vot.analysis.official import OfficialScore, run_analysis_and_report
from structrack.vot.analysis.presentation import write_json, write_page
from structrack.vot.analysis.tables import Section, build_section
from structrack.vot.evaluation.results import require_results, results_folder
from structrack.vot.workspace.files import new_dated_path
from structrack.vot.workspace.toolkit import find_trackers, load_workspace


class Comparison(NamedTuple):
    sections: list[Section]
    notes: list[str]
    folder: Path  # holds comparison.html, comparison.json and the toolkit's report.html


def compare(directory: Path, references: list[str], attributes: Path | None = None) -> Comparison:
    """Compare these trackers, or all that have results, in each experiment that has been run."""
    workspace = load_workspace(directory)
    root = Path(workspace.directory)
    listed = read_attribute_file(attributes, workspace.dataset.keys()) if attributes else {}
    notes: list[str] = []
    trackers = find_trackers(workspace, references or _evaluated(workspace, notes))
    experiments = _checked_experiments(workspace, trackers, notes)

    folder = new_dated_path(root / "reports")
    analysed = [experiment for experiment in experiments if experiment.analyses]
    official = run_analysis_and_report(root, trackers, analysed, folder.name) if analysed else {}
    if not analysed:
        notes.append("This stack defines no analysis; its challenge's server scores the archive.")
    notes += _too_short_for_eao(official, max(map(len, workspace.dataset)))
    sections = [
        build_section(
            experiment,
            trackers,
            experiment.transform(workspace.dataset),
            official.get(experiment.identifier, []),
            listed,
        )
        for experiment in experiments
    ]
    folder.mkdir(parents=True, exist_ok=True)
    write_json(folder / "comparison.json", sections)
    write_page(folder / "comparison.html", workspace.stack.title, sections, notes)
    return Comparison(sections, notes, folder)


def _too_short_for_eao(official: dict[str, list[OfficialScore]], longest: int) -> list[str]:
    return [
        f"{experiment}: EAO means something only for runs longer than {score.analysis.low} "
        "frames, the stack's `low`."
        for experiment, scores in official.items()
        for score in scores
        if score.name == "EAO"
        and (longest <= score.analysis.low or any(map(math.isnan, score.values)))
    ]


def _evaluated(workspace: Any, notes: list[str]) -> list[str]:
    results = Path(workspace.directory, "results")
    stored = sorted({file.parents[2].name for file in results.glob("*/*/*/*")})
    if unknown := [name for name in stored if name not in workspace.registry]:
        notes.append(f"Left out, as trackers.ini has no entry for them: {', '.join(unknown)}.")
    return [name for name in stored if name not in unknown]


def _checked_experiments(workspace: Any, trackers: list[Any], notes: list[str]) -> list[Any]:
    """The experiments that any of the trackers has begun; all must then have finished them."""
    experiments = []
    for experiment in workspace.stack:
        folders = [results_folder(Path(workspace.directory), t) for t in trackers]
        if not any(any((folder / experiment.identifier).glob("*/*")) for folder in folders):
            notes.append(f"{experiment.identifier}: left out, as it has not been run.")
            continue
        experiments.append(experiment)
        for tracker in trackers:
            if changes := require_results(workspace, tracker, experiment):
                notes.append(
                    f"{experiment.identifier}: {tracker.reference} has changed since these "
                    f"results were stored ({changes}); `structrack evaluate` renews them."
                )
    if not experiments:
        raise ValueError("no registered tracker has results; run `structrack evaluate` first")
    return experiments
