import csv
import json
import shutil
import subprocess
from xml.etree import ElementTree

import pytest

from structrack.vot.analysis.bootstrap import Estimate
from structrack.vot.analysis.tables import Table
from structrack.vot.report.tables import latex_table


@pytest.fixture
def paper(report):
    return report / "paper" / "unsupervised"


def read(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_the_tables_hold_the_reports_numbers(report, paper):
    tables = json.loads((report / "comparison.json").read_text())["experiments"]["unsupervised"]
    files = {
        "scores": "Scores",
        "difference-from-holds": "Difference from holds, on the same resamples",
    }
    for name, title in files.items():
        row = read(paper / f"{name}.csv")[0]
        for column, cells in tables[title].items():
            written = [float(row[column + end]) for end in ("", " low", " high")]
            assert written == pytest.approx(list(cells[row["Tracker"]].values()), abs=1e-5)
    latex = (paper / "difference-from-holds.tex").read_text()
    assert r"$-0.351$\interval{-0.750}{0.000}" in latex.partition("drifts & ")[2].splitlines()[0]


def test_sequences_and_failures_have_a_row_each(paper, awkward):
    rows = {(row["Sequence"], row["Tracker"]): row for row in read(paper / "sequences.csv")}
    assert rows["s2", "drifts"]["Precision at 20 px minus holds"] == "-0.75"
    assert rows[f"'{awkward}", "holds"]["Failures"] == "0"  # no formula for a spreadsheet
    assert [list(row.values()) for row in read(paper / "failures.csv")] == [
        ["s2", "", "drifts", "11", "40"],
        ["s10", "", "drifts", "31", "40"],
    ]


def test_every_plot_is_a_pdf_and_an_svg_with_names_as_text(report, paper, awkward):
    plots = {
        file: "".join(ElementTree.parse(file).getroot().itertext())
        for file in report.rglob("*.svg")
    }
    assert {"success-and-precision", "differences", "timeline-s10", "eao-curve", "ar"} < {
        file.stem for file in plots
    }
    assert all("drifts" in text for text in plots.values())
    assert any(f"Frame of {awkward}" in text for text in plots.values())
    assert not (paper / "timeline-s2.svg").exists()
    for file in plots:
        pdf = file.with_suffix(".pdf").read_bytes()
        assert pdf.startswith(b"%PDF") and b"/Type3" not in pdf


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_latex_sets_every_table_whatever_the_names(report, tmp_path):
    names = ["a", "[b]", "*", r"\input{x}~^%|"]
    text = latex_table(Table("", {"a&b_c": [Estimate(float("nan"))] * 4}), names)
    text += "\n\n".join(file.read_text() for file in report.glob("paper/*/*.tex"))
    start = r"\documentclass{article}\usepackage{booktabs,longtable}\begin{document}"
    (tmp_path / "a.tex").write_text(start + text + r"\end{document}")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "a.tex"]
    ended = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--baseline nobody", "no tracker 'nobody'"),
        ("--baseline fct", "the baseline fct cannot be compared"),
        ("holds --baseline fct", "fct is left out: it lacks up-to-date results"),
        ("--plot s3", "no sequence 's3'"),
    ],
)
def test_a_baseline_or_sequence_that_is_not_there_is_an_error(cli, copied, arguments, cause):
    assert cause in cli("compare", "--workspace", copied, *arguments.split()).failed()
    assert not (copied / "reports").exists()
