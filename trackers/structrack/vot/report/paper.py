"""A comparison's files for a paper: tables as CSV and LaTeX, and plots as PDF and SVG."""

from collections.abc import Iterator
from pathlib import Path

from structrack.vot.analysis import plots
from structrack.vot.analysis.tables import Section
from structrack.vot.analysis.timelines import Chart
from structrack.vot.report import tables
from structrack.vot.workspace.sequences import plain_name


class Paper:
    """One experiment's folder."""

    def __init__(self, report: Path, experiment: str, trackers: list[str]) -> None:
        self._folder, self._trackers = report / "paper" / plain_name(experiment), trackers
        self._folder.mkdir(parents=True, exist_ok=True)
        self._names: set[str] = set()
        self._failures: list[list[object]] = []

    def add_chart(self, sequence: str, chart: Chart, is_plotted: bool) -> None:
        for tracker, timeline in zip(self._trackers, chart.timelines, strict=True):
            self._failures += [[sequence, chart.title, tracker, *s] for s in timeline.failures]
        if is_plotted:
            title = sequence + f" ({chart.title.lower()})" * bool(chart.title)
            plots.plot_chart(self._figures(f"timeline {title}"), self._trackers, title, chart)

    def write(self, section: Section) -> list[Path]:
        """Returns the plots that the page shows."""
        for table in section.tables:
            title = table.title.partition(",")[0].partition(" (")[0]
            as_csv, as_latex = self._paths(title, ".csv", ".tex")
            tables.write_csv(as_csv, tables.csv_rows(table, self._trackers))
            as_latex.write_text(tables.latex_table(table, self._trackers), encoding="utf-8")
        for name, scores in tables.sequence_scores(section).items():
            (path,) = self._paths(f"{name} by sequence", ".tex")
            path.write_text(tables.latex_by_sequence(section, scores), encoding="utf-8")
        tables.write_csv(self._folder / "sequences.csv", _sequence_rows(section))
        heading = ["Sequence", "Run", "Tracker", "First frame", "Last frame"]
        tables.write_csv(self._folder / "failures.csv", [heading, *self._failures])

        if len(self._trackers) > 1:
            paths = self._figures("differences")
            plots.plot_differences(paths, self._trackers, *section.differences(section.baseline))
        shown = []
        for plot in section.plots:
            shown.append(self._figures(plot.title))
            plots.plot_official(shown[-1], self._trackers, plot)
        if section.success:  # the toolkit's success plot would only repeat this one
            shown = [
                s for s, p in zip(shown, section.plots, strict=True) if "Success" not in p.labels
            ]
            shown.insert(0, self._figures("success and precision"))
            plots.plot_one_pass(shown[0], self._trackers, section.success, section.precision)
        return [svg for _, svg in shown]

    def _figures(self, title: str) -> list[Path]:
        return self._paths(title, ".pdf", ".svg")

    def _paths(self, title: str, *suffixes: str) -> list[Path]:
        name = plain_name(title).lower().replace("_", "-")
        while name + suffixes[0] in self._names:
            name += "-2"
        self._names.add(name + suffixes[0])
        return [self._folder / (name + suffix) for suffix in suffixes]


def _sequence_rows(section: Section) -> Iterator[list[object]]:
    scores, baseline = tables.sequence_scores(section), section.baseline
    ends = ("", f" minus {section.trackers[baseline]}")
    yield ["Sequence", "Frames", "Tracker", *(name + end for name in scores for end in ends)]
    for row, (sequence, length) in enumerate(section.sequences.items()):
        for place, tracker in enumerate(section.trackers):
            pairs = ((s[row, place], s[row, place] - s[row, baseline]) for s in scores.values())
            yield [sequence, length, tracker, *(float(x) for pair in pairs for x in pair)]
