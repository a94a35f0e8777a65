"""What the experiments share: fetching results, and writing tables and plots into the docs."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from runner import Protocol, Run, complete, parse
from scores import Results, difference, interval

from structrack.presets import PRESETS
from structrack.vot.analysis.bootstrap import Statistic
from structrack.vot.analysis.frames import precision_curves, success_curves
from structrack.vot.analysis.plots import plot_one_pass

DOCS = Path(__file__).parent.parent / "docs"
SEEDS = 3
NOTABLE_GAIN = 0.02  # the least, in a score from 0 to 1, that would bear a claim out


class Bench:
    def __init__(self, root: Path, jobs: int) -> None:
        self.root, self._jobs = root, jobs

    def results(
        self, specs: Iterable[str], protocol: Protocol, seeds: int = SEEDS
    ) -> dict[str, Results]:
        """Runs what is missing. With no seeds, the specs name results that are already stored."""
        specs = list(specs)
        runs = [Run(spec, protocol, seed) for spec in specs for seed in range(seeds)]
        complete(self.root, runs, self._jobs)
        return {spec: Results(self.root, spec, protocol, seeds) for spec in specs}

    def papers(self, specs: Iterable[str], protocol: Protocol) -> dict[str, Results]:
        """For the small sets: one seed for the trackers with a network, which are dear to run."""
        seeds = {spec: 1 if PRESETS[parse(spec)[0]].needs else SEEDS for spec in specs}
        for count in set(seeds.values()):  # together, so that a sequence is decoded once for them
            self.results([spec for spec in seeds if seeds[spec] == count], protocol, count)
        return {spec: Results(self.root, spec, protocol, count) for spec, count in seeds.items()}


def number(statistic: Statistic, digits: int = 3) -> str:
    return f"{statistic.value():.{digits}f}"


def with_interval(statistic: Statistic) -> str:
    return "{:.3f} ({:.2f} to {:.2f})".format(*interval(statistic))


def gain(better: Statistic, worse: Statistic) -> str:
    return "{:+.3f} ({:+.3f} to {:+.3f})".format(*difference(better, worse))


def claim(text: str, better: Statistic, worse: Statistic) -> list[str]:
    """A row for the claim that one score is higher than another."""
    _, low, high = difference(better, worse)
    verdict = "holds" if low > 0 else "does not hold" if high < NOTABLE_GAIN else "undecided"
    return [text, gain(better, worse), verdict]


def write_table(name: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Replace what stands between <!-- name --> and <!-- end --> in the docs."""
    table = "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])
    print(table)
    block = re.compile(rf"(?<=<!-- {name} -->\n).*?(?=<!-- end -->)", re.DOTALL)
    for page in DOCS.glob("*.md"):
        text = page.read_text(encoding="utf-8")
        if block.search(text):
            page.write_text(block.sub(lambda _: table, text, count=1), encoding="utf-8")


def update_rows(name: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """The same, but rows with another first cell stay as they are."""
    pages = "".join(page.read_text(encoding="utf-8") for page in DOCS.glob("*.md"))
    lines = pages.partition(f"<!-- {name} -->\n")[2].partition("<!-- end -->")[0].splitlines()[2:]
    old = [line[2:-2].split(" | ") for line in lines]
    write_table(name, header, {row[0]: row for row in [*old, *rows]}.values())


def new_figure(columns: int, width: float = 11, height: float = 3.8) -> tuple[Figure, list]:
    figure = Figure(figsize=(width, height), dpi=100, layout="constrained")
    panels = list(figure.subplots(1, columns, squeeze=False)[0])
    for axes in panels:
        axes.grid(alpha=0.3)
    return figure, panels


def figure_path(name: str) -> Path:
    (DOCS / "figures").mkdir(exist_ok=True)
    return DOCS / "figures" / f"{name}.png"


def plot_curves(name: str, results: dict[str, Results]) -> None:
    success, precision = (
        [np.mean(curves(each.pooled()), axis=0) for each in results.values()]
        for curves in (success_curves, precision_curves)
    )
    plot_one_pass(figure_path(name), list(results), success, precision)
