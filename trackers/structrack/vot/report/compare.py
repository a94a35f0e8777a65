"""From stored results to the finished comparison."""

import math
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from structrack.vot.analysis.attributes import read_attribute_file
from structrack.vot.analysis.coverage import Coverage, coverage_of
from structrack.vot.analysis.excerpt import excerpt
from structrack.vot.analysis.frames import frames_of
from structrack.vot.analysis.official import Official, OfficialScore, run_analysis_and_report
from structrack.vot.analysis.runs import read_runs
from structrack.vot.analysis.tables import Section, build_section
from structrack.vot.analysis.timelines import chart_of
from structrack.vot.evaluation.results import NOT_RUN, evaluated_trackers, survey
from structrack.vot.report.charts import write_charts
from structrack.vot.report.page import chart_stem, write_page
from structrack.vot.report.paper import Paper
from structrack.vot.report.tables import write_json
from structrack.vot.workspace.files import new_dated_path
from structrack.vot.workspace.toolkit import chosen, find_tracker, find_trackers, load_workspace
from structrack_core.arrays import Array


class Comparison(NamedTuple):
    sections: list[Section]
    notes: list[str]  # beside those of each section
    folder: Path  # holds comparison.html, the files beside it, and the toolkit's report.html


def compare(
    directory: Path,
    references: list[str],
    attributes: Path | None = None,
    baseline: str | None = None,
    plotted: Sequence[str] = (),
) -> Comparison:
    """Compare these trackers, or all that have results, in each experiment that has been run.

    Differences are from `baseline`, or the first tracker. `plotted` are the sequences whose
    timelines are written for a paper too.
    """
    workspace = load_workspace(directory)
    notes: list[str] = []
    names = workspace.dataset.keys()
    chosen("sequence", plotted, names)
    listed = read_attribute_file(attributes, names, notes.append) if attributes else {}
    if baseline:
        baseline = find_tracker(workspace, baseline).reference
        references = references and [*references, baseline]
    states = evaluated_trackers(workspace, references, notes.append)

    groups: dict[Coverage, list[str]] = defaultdict(list)  # the toolkit reports on one at a time
    left_out: dict[str, list[str]] = {}
    for name, faults in survey(workspace, states).items():
        if all(list(lacking.values()) == [NOT_RUN] * len(names) for lacking in faults.values()):
            notes.append(f"{name}: left out, as it has not been run.")
            continue
        coverage, left_out[name] = coverage_of(
            workspace.stack[name], workspace.dataset, faults, bool(references)
        )
        if coverage.sequences:
            groups[coverage].append(name)
        else:
            notes.append(f"{name}: left out. {' '.join(left_out[name])}")
    if not groups:
        raise ValueError(" ".join(["nothing to compare; run `structrack evaluate` first.", *notes]))

    if baseline and not any(baseline in coverage.trackers for coverage in groups):
        reasons = [note for each in left_out.values() for note in each if note.startswith(baseline)]
        raise ValueError(" ".join([f"the baseline {baseline} cannot be compared.", *reasons[:1]]))

    report = _Report(new_dated_path(Path(workspace.directory) / "reports"), baseline, plotted)
    for coverage, experiments in groups.items():
        with excerpt(workspace, experiments, coverage) as part:
            report.add(part, coverage, listed)
    sections = [section for section, _ in report.sections]
    for section in sections:
        section.notes[:0] = left_out[section.experiment]
    if not any(experiment.analyses for experiment in workspace.stack):
        notes.append("This stack defines no analysis; its challenge's server scores the archive.")
    write_json(report.folder / "comparison.json", sections)
    write_page(report.folder / "comparison.html", workspace.stack.title, report.sections, notes)
    return Comparison(sections, notes, report.folder)


class _Report:
    def __init__(self, folder: Path, baseline: str | None, plotted: Sequence[str]) -> None:
        self.folder, self._baseline, self._plotted = folder, baseline, plotted
        self.sections: list[tuple[Section, list[Path]]] = []  # each with its plots

    def add(self, part: Any, coverage: Coverage, attributes: dict[str, set[str]]) -> None:
        """A section for each experiment of this excerpt. The toolkit analyses it meanwhile."""
        trackers = find_trackers(part, list(coverage.trackers))
        is_analysed = coverage.is_scored and any(experiment.analyses for experiment in part.stack)
        with ThreadPoolExecutor(1) as pool:
            job = is_analysed and pool.submit(run_analysis_and_report, part, trackers, self.folder)
            for experiment in part.stack:
                paper = Paper(self.folder, experiment.identifier, list(coverage.trackers))
                sequences = experiment.transform(part.dataset)
                runs = self._read(experiment, trackers, sequences, paper)
                analysed = job.result() if job else {}
                official = analysed.get(experiment.identifier, Official([], []))
                listed = attributes if coverage.is_scored else None
                section = build_section(experiment, trackers, sequences, runs, official, listed)
                if self._baseline in section.trackers:
                    section.baseline = section.trackers.index(self._baseline)
                section.notes += _too_short_for_eao(
                    official.scores, max(section.sequences.values())
                )
                self.sections.append((section, paper.write(section)))

    def _read(
        self, experiment: Any, trackers: list[Any], sequences: list[Any], paper: Paper
    ) -> list[dict[str, Array]]:
        """Each tracker's frames by sequence. Writes the charts, while it has their regions."""
        found: list[dict[str, Array]] = [{} for _ in trackers]
        for number, sequence in enumerate(sequences):
            firsts = []  # of each tracker, the runs that are no repetition, with their frames
            for tracker, by_sequence in zip(trackers, found, strict=True):
                runs = read_runs(experiment, tracker, sequence)
                pairs = [(run, frames_of(experiment, sequence, run)) for run in runs]
                by_sequence[sequence.name] = np.concatenate([frames for _, frames in pairs])
                firsts.append([pair for pair in pairs if not pair[0].repetition])
            charts = []
            for alike in zip(*firsts, strict=True):
                same_runs, frames = map(list, zip(*alike, strict=True))
                chart = chart_of(sequence, same_runs, frames, hasattr(experiment, "anchor"))
                paper.add_chart(sequence.name, chart, sequence.name in self._plotted)
                charts.append((chart, same_runs))
            write_charts(chart_stem(self.folder, len(self.sections), number), sequence, charts)
        return found


def _too_short_for_eao(scores: list[OfficialScore], longest: int) -> list[str]:
    return [
        f"EAO means something only for runs longer than {score.analysis.low} frames, "
        "the stack's `low`."
        for score in scores
        if score.name == "EAO"
        and (longest <= score.analysis.low or any(map(math.isnan, score.values)))
    ]
