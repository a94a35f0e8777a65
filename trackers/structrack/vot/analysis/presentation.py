"""A comparison as text, as JSON and as a page."""

import json
import math
from pathlib import Path

from dominate import document, tags, util  # type: ignore[import-untyped]
from tabulate import tabulate

from structrack.vot.analysis.bootstrap import RESAMPLES, Estimate
from structrack.vot.analysis.plots import plot_one_pass
from structrack.vot.analysis.tables import Section, Table

STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; margin: 2em auto; max-width: 96em; padding: 0 1em }
div { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { border-bottom: 1px solid #ddd; padding: .3em .7em; text-align: right; white-space: nowrap }
th:first-child { padding-left: 0; text-align: left }
small { color: #666; display: block }
td { vertical-align: top }
img { margin-top: 1.5em; width: min(100%, 72em) }
"""


def _digits(column: list[Estimate]) -> int:
    """Decimals for a whole column: three for shares, fewer for counts and speeds."""
    largest = max((abs(x) for cell in column for x in cell if math.isfinite(x)), default=0)
    return 3 if largest <= 1 else 1 if largest < 100 else 0


def _cells(column: list[Estimate]) -> list[tuple[str, str]]:
    """Each value, and its interval, as text."""
    digits = _digits(column)
    return [
        (
            f"{value:z.{digits}f}" if math.isfinite(value) else "n/a",
            f"{low:z.{digits}f} to {high:z.{digits}f}" if math.isfinite(low) else "",
        )
        for value, low, high in column
    ]


def as_text(section: Section, intervals: bool = True) -> str:
    columns = [[section.experiment, *section.trackers]]
    for name, column in section.scores.columns.items():
        cells = [f"{v} ({span})" if span and intervals else v for v, span in _cells(column)]
        columns.append([name, *cells])
    table = tabulate(zip(*columns, strict=True), tablefmt="plain", disable_numparse=True)
    return "\n".join([table, *section.notes])


def write_json(path: Path, sections: list[Section]) -> None:
    """experiments -> table -> column -> tracker -> value, low and high; null where undefined."""

    def cell(item: Estimate) -> dict[str, float | None]:
        return {key: x if math.isfinite(x) else None for key, x in item._asdict().items()}

    experiments = {
        section.experiment: {
            table.title: {
                name: dict(zip(section.trackers, map(cell, column), strict=True))
                for name, column in table.columns.items()
            }
            for table in (section.scores, *section.details)
        }
        for section in sections
    }
    coverage = {s.experiment: {"sequences": s.sequences, "notes": s.notes} for s in sections}
    content = {"format": 1, "experiments": experiments, "coverage": coverage}
    path.write_text(json.dumps(content, indent=1) + "\n")


def write_page(path: Path, title: str, sections: list[Section], notes: list[str]) -> None:
    page = document(title=title)
    page.head.add(tags.meta(charset="utf-8"), tags.style(util.raw(STYLE)))
    with page:
        tags.h1(title)
        with tags.p(
            f"Under each score is its 95% interval, from {RESAMPLES} resamples of the sequences. "
            "Frames/s counts updates as the toolkit timed them, image decoding included. "
        ):
            for report in sorted(path.parent.glob("report*.html"), key=lambda file: file.stem):
                tags.a(f"The toolkit's own {report.stem}. ", href=report.name)
        for note in notes:
            tags.p(tags.strong(note))
        for number, section in enumerate(sections, start=1):
            tags.h2(f"Experiment: {section.experiment}")
            _add_table(section.scores, section.trackers)
            for note in section.notes:
                tags.p(tags.strong(note))
            if section.success:
                picture = path.with_name(f"one-pass-{number}.png")
                plot_one_pass(picture, section.trackers, section.success, section.precision)
                tags.img(src=picture.name, alt="Success and precision plots")
            for table in section.details:
                _add_table(table, section.trackers)
    path.write_text(page.render(), encoding="utf-8")


def _add_table(table: Table, trackers: list[str]) -> None:
    tags.h3(table.title)
    with tags.div(), tags.table():
        tags.tr(tags.th(name) for name in ("Tracker", *table.columns))
        for tracker, *cells in zip(trackers, *map(_cells, table.columns.values()), strict=True):
            tags.tr(tags.th(tracker), [tags.td(value, tags.small(span)) for value, span in cells])
