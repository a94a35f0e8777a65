"""One of the targets that a run follows."""

from typing import NamedTuple

from structrack.tracker import Tracker


class Target(NamedTuple):
    number: int  # from 1
    tracker: Tracker
    start_kind: str
