"""One of the targets that a run follows."""

from typing import NamedTuple

from structrack.multitracker import MultiTracker
from structrack.regions import Kind


class Target(NamedTuple):
    number: int  # from 1; its key
    trackers: MultiTracker
    start_kind: Kind
