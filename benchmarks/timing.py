"""Time every tracker on rendered clips: python benchmarks/timing.py [PART ...]

Each part rewrites its tables in docs/benchmarks.md. It needs Linux, two cores and an idle machine.
"""

import click
import cv2
import interfaces
import scaling
import starting

PARTS = {
    "breadth": scaling.breadth,
    "threads": scaling.threads,
    "search": scaling.search,
    "overhead": interfaces.overhead,
    "endurance": interfaces.endurance,
    "start": starting.trackers,
    "commands": starting.commands,
}


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
def main(parts: tuple[str, ...]) -> None:
    cv2.setNumThreads(1)
    for part in parts or PARTS:
        PARTS[part]()


if __name__ == "__main__":
    main()
