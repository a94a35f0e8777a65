"""comparison.html. page.js adds the table by sequence and the charts."""

import json
from pathlib import Path
from typing import Any

from dominate import document, tags, util  # type: ignore[import-untyped]

from structrack.vot.analysis.bootstrap import RESAMPLES
from structrack.vot.analysis.frames import LOST_FRAMES, LOST_OVERLAP
from structrack.vot.analysis.tables import Section, Table
from structrack.vot.report.charts import MOST_PICTURES, STEPS
from structrack.vot.report.tables import cells, decimals, or_none, sequence_scores

CHARTS = "sequences"  # the folder beside the page
KEY = {
    "overlap": "Overlap, 0 to 1",
    "confidence": "Confidence",
    "failure": "Failure",
    "absent": "Target absent",
    "unannotated": "Not annotated",
    "reported": "Reported absent",
    "restart": "Restart",
}


class dialog(tags.html_tag):  # type: ignore[misc]
    """dominate lacks it, and takes a tag's name from its class."""


def chart_stem(report: Path, section: int, sequence: int) -> Path:
    """By numbers from 0, as any name would have to be made safe for a file and an address."""
    return report / CHARTS / f"{section}-{sequence}"


def write_page(
    path: Path, title: str, sections: list[tuple[Section, list[Path]]], notes: list[str]
) -> None:
    """Each section comes with the files of its plots."""
    page = document(title=title)
    page["lang"] = "en"
    page.head.add(tags.meta(charset="utf-8"), tags.style(_asset("page.css")))
    with page:
        tags.h1(title)
        with tags.p(
            f"Under each score is its 95% interval, from {RESAMPLES} resamples of the sequences. "
            "Frames/s counts updates as the toolkit timed them, image decoding included. "
            "The folder paper/ has the tables as CSV and LaTeX, and the plots as PDF and SVG. "
        ):
            for report in sorted(path.parent.glob("report*.html"), key=lambda file: file.stem):
                tags.a(f"The toolkit's own {report.stem}. ", href=report.name)
        for note in notes:
            tags.p(tags.strong(note))
        for section, plots in sections:
            with tags.section():
                _add_section(section, [plot.relative_to(path.parent) for plot in plots])
        _add_dialog()
        content = {"folder": CHARTS, "steps": STEPS, "sections": [_data(s) for s, _ in sections]}
        text = json.dumps(content, separators=(",", ":")).replace("<", r"\u003c")
        tags.script(util.raw(text), type="application/json", id="data")
        tags.script(_asset("page.js"), type="module")
    path.write_text(page.render(), encoding="utf-8", errors="replace")


def _asset(name: str) -> Any:
    return util.raw(Path(__file__).with_name(name).read_text(encoding="utf-8"))


def _add_section(section: Section, plots: list[Path]) -> None:
    tags.h2(f"Experiment: {section.experiment}")
    _add_table(section.scores, section.trackers)
    for note in section.notes:
        tags.p(tags.strong(note))
    for plot in plots:
        tags.img(src=plot.as_posix(), alt=f"Plot: {plot.stem}", cls="plot")
    with tags.div(hidden=len(section.trackers) < 2):
        with tags.p():
            _add_choice("Baseline", section.trackers, section.baseline)
        for baseline in range(len(section.trackers)):
            with tags.div(cls="differences", hidden=baseline != section.baseline):
                _add_table(section.differences(baseline), section.trackers)
    tags.h3("By sequence")
    with tags.p():
        _add_choice("Measure", list(section.by_sequence))
        _add_choice("Sort by", ["Difference", "Score"])
        tags.span("Click a heading to sort, and a sequence to see it over time.")
    tags.div(tags.table(cls="sequences"), cls="scrolled tall")
    for table in section.attributes:
        _add_table(table, section.trackers)


def _add_choice(label: str, options: list[str], chosen: int = 0) -> None:
    with tags.label(label), tags.select(name=label):
        for place, text in enumerate(options):
            tags.option(text, selected=place == chosen)


def _add_table(table: Table, trackers: list[str]) -> None:
    tags.h3(table.title)
    with tags.div(cls="scrolled"), tags.table():
        tags.tr(tags.th(name) for name in ("Tracker", *table.columns))
        for tracker, *row in zip(trackers, *map(cells, table.columns.values()), strict=True):
            tags.tr(tags.th(tracker), [tags.td(value, tags.small(span)) for value, span in row])


def _add_dialog() -> None:
    with dialog():
        with tags.header():
            tags.h2()
            _add_choice("Run", [])
            for action in ("Previous", "Next", "Close"):
                tags.button(action, name=action)
        tags.p([tags.span(text, cls=f"key {name}") for name, text in KEY.items()])
        tags.div(id="timelines")
        tags.small(
            "In a supervised run, a failure is the toolkit's. In any other, it is an overlap of at "
            f"most {LOST_OVERLAP} for {LOST_FRAMES} frames that show the target, or until the end. "
            f"The pictures show where each tracker's {MOST_PICTURES} longest failures began, with "
            "the truth in white and its answer in red; in a supervised run, its answer before that."
        )


def _data(section: Section) -> dict[str, Any]:
    measures = []
    for name, scores in sequence_scores(section).items():
        measure = section.by_sequence[name]
        measures.append(
            {
                "decimals": decimals(scores.flat),
                "scores": [or_none(row) for row in scores.round(6)],
                "overall": cells(measure.estimates()),
                "differences": [cells(measure.differences(i)) for i in range(scores.shape[1])],
            }
        )
    sequences = list(section.sequences.items())
    return {"trackers": section.trackers, "sequences": sequences, "measures": measures}
