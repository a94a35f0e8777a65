"""The numbers that shape the fusion trackers' behaviour. It loads without numba."""

from dataclasses import dataclass
from typing import NamedTuple


class Evidence(NamedTuple):
    """What speaks for a candidate being the target. The same record holds each item's weight."""

    prior: float = 1.0
    sharpness: float = 0.0  # log of the filter's response, in standard deviations of its map
    likeness: float = 0.0  # log of the best correlation with a stored view, over its usual value
    palette: float = 0.0  # log of its colours' usual distance from a stored view's, over today's
    rival: float = 0.0  # how much better it correlates with a known distractor, or 0
    leap: float = 0.0  # log(1 + distance from the last sighting over the reach since then)
    resize: float = 0.0  # squared log of its size over that at the last sighting
    # From SAM. The overlap is with its mask, and counts fully from that of one object.
    agreement: float = 0.0  # that overlap, fading with the time unsure: SAM finds a mask anywhere
    presence: float = 0.0  # the overlap, times SAM's log-odds that the target is in view
    match: float = 0.0  # the overlap, times how much more than usual the mask's tokens are known


@dataclass(frozen=True)
class Parameters:
    """Rates are shares per frame. A side is that of the square with the target's area."""

    # Log-odds per unit of evidence, without and with a look by SAM. They start from the fit of
    # benchmarks/calibration.py, and are rounded towards what tracks best.
    weights: Evidence = Evidence(1.15, 2.1, 1.8, 1.35, -12.0, -2.0, -2.2)
    sam_weights: Evidence = Evidence(0.5, 2.1, 1.8, 1.35, -12.0, -2.3, -2.2, 2.5, 0.4, 6.0)

    # States
    sure: float = 0.9  # probability above which the target's looks are remembered
    regain: float = 0.96  # the same after a loss; higher, since a mistake here is for good
    plausible: float = 0.1  # above it a candidate is followed, in case the target has only changed
    loyalty: float = 2.0  # a far candidate needs 0.5, and this times the nearest's probability
    faint: float = 0.02  # below it, a candidate is not worth a look by SAM
    patience: int = 2  # frames of doubt after which the whole frame is searched
    same_object: float = 0.7  # overlap above which two targets' candidates are one

    # Motion
    momentum: float = 0.6  # share of the velocity that is expected to go on; targets also turn back
    smoothing: float = 0.5  # rate at which the velocity follows a change
    camera: bool = True  # whether the camera's shake is added to the prediction
    reach: float = 0.5  # sides that a target plausibly moves in a frame
    roaming: float = 0.1  # sides that this grows by for each frame unseen
    least_stride: float = 0.05  # of the diagonal: the side for that, since a pan moves any target

    # The correlation filter
    samples: int = 12  # in its memory; fewer forget a pose too soon
    filter_rate: float = 0.036  # per lesson; faster learns the background inside the box
    learn_every: int = 3  # frames between lessons while the target looks familiar, to save time
    familiar: float = 0.85  # correlation with a stored view above which it does
    edge_penalty: float = 14.0  # on taps at the box's edge, where the background is; 1 elsewhere
    label_width: float = 0.12  # sides; narrower labels overfit
    transplant: bool = True  # whether two samples in three get another background
    colour: float = 0.3  # the colour model's share in detection; it carries a deforming target
    nearness: float = 1.35  # sides; standard deviation of the prior round the prediction

    # Pose
    scale_gain: float = 0.6  # share of the best step that is taken; the rest is noise
    aspect_gain: float = 0.1  # low, since a limb or a cover looks like a change of aspect
    angle_gain: float = 0.55
    template: float = 4.0  # weight of the template against the filter
    template_rate: float = 0.03
    anchor: float = 0.3  # share of the first view in the template for good, against creep

    # Appearance
    views: int = 8  # kept of the target, so that an earlier pose is known again
    view_spacing: int = 4  # frames
    rivals: int = 16  # views kept of distractors
    usual_rate: float = 0.02  # at which the usual likeness follows the target's
    colour_rate: float = 0.04  # of the colour model

    # The outline: weights of each pixel's votes from -1 to 1, and how far the answer follows it
    by_history: float = 3.0
    by_colour: float = 2.4
    by_motion: float = 3.5
    by_box: float = 3.0  # per half-side outside the box
    ground_bias: float = 0.8  # a mask that leaks does more harm than one that is too small
    outline_gain: float = 0.3  # rate at which the outline's box follows the mask
    tether: float = 0.1  # rate at which it returns to the filter's box
    clear_side: float = 90.0  # px; in smaller targets blur and shadows decide the outline
    margin: float = 0.05  # added to a wholly changed target's sides; too small costs more overlap

    # The search for a lost target
    recovery: bool = True  # whether the whole frame is searched
    sweep: int = 12  # most frames in which all of it is covered at every size
    search_cells: int = 6000  # per frame, or more for `sweep`; about the cost of a normal frame
    proposals: int = 2  # per frame, that the filter examines

    # SAM. A pair holds the value for a target given as a box, and as a mask.
    every: tuple[int, int] = (4, 2)  # frames between looks while nothing is in doubt
    crop: tuple[int, int] = (160, 288)  # px; a box gains nothing from more, a mask does
    context: tuple[float, float] = (1.5, 0.45)  # sides added to the target's bounds for a crop
    continuity: float = 4.0  # frames unsure after which agreement with a mask counts half
    memories: int = 4  # frames
    memory_spacing: int = 2  # looks between the older ones
    mask_share: float = 0.5  # of the answer after a box; the two boxes err independently
    feedback: float = 0.8  # share of the way that the filter's box moves to a mask that it has left
