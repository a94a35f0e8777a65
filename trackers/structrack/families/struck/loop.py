"""The loop of the Struck family."""

from functools import partial

from structrack.families.independent import IndependentTargets
from structrack.families.loop import NewLoop
from structrack.families.struck.options import DeepStruckOptions, StruckOptions
from structrack.families.struck.target import StruckTarget
from structrack.families.workers import Workers


def prepare(options: StruckOptions) -> NewLoop:
    new_chooser = None
    if isinstance(options, DeepStruckOptions):
        # Imported here, as onnxruntime takes a third of a second that the others need not pay.
        from structrack.families.struck.deep_features import DeepFeatures
        from structrack.families.struck.mbest import DeepChooser

        new_chooser = partial(DeepChooser, options, DeepFeatures(options))
    start = partial(StruckTarget.start, options, new_chooser)
    return partial(IndependentTargets, start, Workers(options.threads))
