"""Time every tracker on rendered clips: python benchmarks/timing.py [PART ...]

Each part rewrites its tables in docs/performance.md and docs/benchmarks.md.
It needs Linux, two cores and an idle machine.
"""

import click
import cv2
import interfaces
import scaling
import starting

import structrack

BY_TRACKER = {
    "breadth": scaling.breadth,
    "overhead": interfaces.overhead,
    "endurance": interfaces.endurance,
    "memory": interfaces.memory,
    "start": starting.trackers,
}
OTHERS = {"threads": scaling.threads, "search": scaling.search, "commands": starting.commands}


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice([*BY_TRACKER, *OTHERS]))
@click.option("--tracker", "names", multiple=True, help="Renew only this tracker's rows.")
def main(parts: tuple[str, ...], names: tuple[str, ...]) -> None:
    cv2.setNumThreads(1)
    for part in parts or [*BY_TRACKER, *OTHERS]:
        if part in OTHERS:
            OTHERS[part]()
        else:
            BY_TRACKER[part](names or structrack.names())


if __name__ == "__main__":
    main()
