"""From stored results to the finished comparison."""

import math
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

from structrack.vot.analysis.attributes import read_attribute_file
from structrack.vot.analysis.coverage import Coverage, coverage_of
from structrack.vot.analysis.excerpt import excerpt
from structrack.vot.analysis.official import OfficialScore, run_analysis_and_report
from structrack.vot.analysis.presentation import write_json, write_page
from structrack.vot.analysis.tables import Section, build_section
from structrack.vot.evaluation.origins import TrackerState, tracker_state
from structrack.vot.evaluation.results import NOT_RUN, survey
from structrack.vot.workspace.files import new_dated_path
from structrack.vot.workspace.toolkit import find_trackers, load_workspace


class Comparison(NamedTuple):
    sections: list[Section]
    notes: list[str]  # beside those of each section
    folder: Path  # holds comparison.html, comparison.json and the toolkit's report.html


def compare(directory: Path, references: list[str], attributes: Path | None = None) -> Comparison:
    """Compare these trackers, or all that have results, in each experiment that has been run."""
    workspace = load_workspace(directory)
    notes: list[str] = []
    names = workspace.dataset.keys()
    listed = read_attribute_file(attributes, names, notes.append) if attributes else {}
    named = {t.reference: tracker_state(t) for t in find_trackers(workspace, references)}
    states = named or _evaluated(workspace, notes)
    notes += [
        f"{name} has the results of an earlier version, as {state.obstacle}"
        for name, state in states.items()
        if state.obstacle and any(Path(workspace.directory, "results", name).glob("*/*/*"))
    ]

    groups: dict[Coverage, list[str]] = defaultdict(list)  # the toolkit reports on one at a time
    left_out: dict[str, list[str]] = {}
    for name, faults in survey(workspace, states).items():
        if all(list(lacking.values()) == [NOT_RUN] * len(names) for lacking in faults.values()):
            notes.append(f"{name}: left out, as it has not been run.")
            continue
        coverage, left_out[name] = coverage_of(
            workspace.stack[name], workspace.dataset, faults, bool(named)
        )
        if coverage.sequences:
            groups[coverage].append(name)
        else:
            notes.append(f"{name}: left out. {' '.join(left_out[name])}")
    if not groups:
        raise ValueError(" ".join(["nothing to compare; run `structrack evaluate` first.", *notes]))

    folder = new_dated_path(Path(workspace.directory) / "reports")
    sections = []
    for coverage, experiments in groups.items():
        with excerpt(workspace, experiments, coverage) as part:
            sections += _sections(part, coverage, listed, folder, left_out)
    if not any(experiment.analyses for experiment in workspace.stack):
        notes.append("This stack defines no analysis; its challenge's server scores the archive.")
    folder.mkdir(parents=True, exist_ok=True)
    write_json(folder / "comparison.json", sections)
    write_page(folder / "comparison.html", workspace.stack.title, sections, notes)
    return Comparison(sections, notes, folder)


def _sections(
    part: Any,
    coverage: Coverage,
    attributes: dict[str, set[str]],
    folder: Path,
    left_out: dict[str, list[str]],
) -> list[Section]:
    trackers = find_trackers(part, list(coverage.trackers))
    is_analysed = coverage.is_scored and any(experiment.analyses for experiment in part.stack)
    official = run_analysis_and_report(part, trackers, folder) if is_analysed else {}
    sections = []
    for experiment in part.stack:
        scores, sequences = (
            official.get(experiment.identifier, []),
            experiment.transform(part.dataset),
        )
        section = build_section(
            experiment, trackers, sequences, scores, attributes, coverage.is_scored
        )
        section.notes += left_out[experiment.identifier]
        section.notes += _too_short_for_eao(scores, max(map(len, sequences)))
        sections.append(section)
    return sections


def _too_short_for_eao(scores: list[OfficialScore], longest: int) -> list[str]:
    return [
        f"EAO means something only for runs longer than {score.analysis.low} frames, "
        "the stack's `low`."
        for score in scores
        if score.name == "EAO"
        and (longest <= score.analysis.low or any(map(math.isnan, score.values)))
    ]


def _evaluated(workspace: Any, notes: list[str]) -> dict[str, TrackerState]:
    results = Path(workspace.directory, "results")
    states = {}
    for name in sorted({file.parents[2].name for file in results.glob("*/*/*/*")}):
        if name not in workspace.registry:
            notes.append(f"{name} is left out: trackers.ini has no entry for it.")
            continue
        try:
            states[name] = tracker_state(workspace.registry[name])
        except ValueError as error:
            notes.append(f"{name} is left out: {error}")
    return states
