"""Regenerate the results on real video: python benchmarks/reproduce.py DATASET [PART ...]

DATASET holds three VOT workspaces: vot2015, otb and davis. Finished runs are kept under their
results/ folders and not repeated; delete a tracker's folders after changing it.
"""

from pathlib import Path

import absence
import click
import mbest_paper
import overview
import sct_paper
from report import Bench

PARTS = {
    "accuracy": overview.accuracy,
    "ablation": overview.ablation,
    "absence": absence.absence,
    "sct": sct_paper.structure,
    "integration": sct_paper.integration,
    "ladder": mbest_paper.ladder,
    "lambda": mbest_paper.diversity,
    "crops": mbest_paper.crops,
    "speed": overview.speed,
}


@click.command(help=__doc__)
@click.argument("dataset", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option("--jobs", default=2, show_default=True, help="Processes that run trackers.")
def main(dataset: Path, parts: tuple[str, ...], jobs: int) -> None:
    for part in parts or PARTS:
        PARTS[part](Bench(dataset, jobs))


if __name__ == "__main__":
    main()
