"""The loop of `fct` and `sct`."""

from functools import partial

from structrack.families.compressive.options import CompressiveOptions
from structrack.families.compressive.target import CompressiveTarget
from structrack.families.independent import IndependentTargets
from structrack.families.loop import NewLoop
from structrack.families.workers import Workers


def prepare(options: CompressiveOptions) -> NewLoop:
    start = partial(CompressiveTarget, options)
    return partial(IndependentTargets, start, Workers(options.threads))
