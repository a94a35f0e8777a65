"""A comparison's tables as text, JSON, CSV and LaTeX."""

import csv
import json
import math
from collections.abc import Iterable, Sequence
from pathlib import Path

from tabulate import tabulate

from structrack.vot.analysis.bootstrap import Estimate
from structrack.vot.analysis.tables import Section, Table
from structrack_core.arrays import Array

LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # or a row's \\ would take them
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


def decimals(values: Iterable[float]) -> int:
    """For a whole column: three for shares, fewer for counts and speeds."""
    largest = max((abs(value) for value in values if math.isfinite(value)), default=0)
    return 3 if largest < 2 else 1 if largest < 100 else 0


def cells(column: list[Estimate]) -> list[tuple[str, str]]:
    """Each value, and its interval, as text."""
    digits = decimals(x for cell in column for x in cell)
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
        columns.append([name, *(f"{v} ({s})" if s and intervals else v for v, s in cells(column))])
    table = tabulate(zip(*columns, strict=True), tablefmt="plain", disable_numparse=True)
    return "\n".join([table, *section.notes])


def or_none(values: Iterable[float]) -> list[float | None]:
    """JSON has no NaN."""
    return [float(value) if math.isfinite(value) else None for value in values]


def sequence_scores(section: Section) -> dict[str, Array]:
    """For each measure, sequences x trackers."""
    measures = section.by_sequence.items()
    return {name: item.by_sequence for name, item in measures if item.by_sequence is not None}


def write_json(path: Path, sections: list[Section]) -> None:
    """experiments -> table -> column -> tracker -> value, low and high; null where undefined."""
    experiments, coverage = {}, {}
    for section in sections:
        experiments[section.experiment] = {
            table.title: {
                name: {
                    tracker: dict(zip(Estimate._fields, or_none(cell), strict=True))
                    for tracker, cell in zip(section.trackers, column, strict=True)
                }
                for name, column in table.columns.items()
            }
            for table in section.tables
        }
        coverage[section.experiment] = {"sequences": [*section.sequences], "notes": section.notes}
    content = {"format": 1, "experiments": experiments, "coverage": coverage}
    path.write_text(json.dumps(content, indent=1) + "\n")


def write_csv(path: Path, rows: Iterable[Sequence[object]]) -> None:
    def cell(value: object) -> object:
        if isinstance(value, float):
            return f"{value:z.6g}" if math.isfinite(value) else ""
        is_formula = isinstance(value, str) and value.startswith(tuple("=+-@\t\r"))
        return f"'{value}" if is_formula else value  # a spreadsheet then shows it as text

    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        csv.writer(file).writerows(map(cell, row) for row in rows)


def csv_rows(table: Table, trackers: list[str]) -> list[list[object]]:
    heading = [name + end for name in table.columns for end in ("", " low", " high")]
    rows = zip(trackers, *table.columns.values(), strict=True)
    return [["Tracker", *heading], *([name, *(x for e in row for x in e)] for name, *row in rows)]


def latex_table(table: Table, trackers: list[str]) -> str:
    """Each interval is an argument of \\interval, which a paper may define as it likes."""
    columns = [
        [
            _number(value) + rf"\interval{_limits(span)}" * bool(span)
            for value, span in cells(column)
        ]
        for column in table.columns.values()
    ]
    rows = zip(trackers, *columns, strict=True)
    macro = r"\providecommand{\interval}[2]{ {\scriptsize[$#1$, $#2$]}}"
    return f"{macro}%\n" + _latex("tabular", ["Tracker", *table.columns], rows)


def latex_by_sequence(section: Section, scores: Array) -> str:
    digits = decimals(scores.flat)
    rows = (
        [name, *(_number(f"{x:z.{digits}f}" if math.isfinite(x) else "n/a") for x in row)]
        for name, row in zip(section.sequences, scores, strict=True)
    )
    return _latex("longtable", ["Sequence", *section.trackers], rows)


def _number(text: str) -> str:
    return "--" if text == "n/a" else f"${text}$"


def _limits(span: str) -> str:
    return "{" + span.replace(" to ", "}{") + "}"


def _latex(kind: str, heading: list[str], rows: Iterable[Sequence[str]]) -> str:
    """The heading and the first column are text; the other cells are LaTeX."""
    lines = [
        rf"\begin{{{kind}}}{{l{'r' * (len(heading) - 1)}}}",
        r"\toprule",
        " & ".join(name.translate(LATEX) for name in heading) + r" \\",
        r"\midrule" + r" \endhead" * (kind == "longtable"),
        *(" & ".join([name.translate(LATEX), *row]) + r" \\" for name, *row in rows),
        r"\bottomrule",
        rf"\end{{{kind}}}",
    ]
    return "\n".join(lines) + "\n"
