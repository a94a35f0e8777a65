"""The numbers that shape the fusion trackers' behaviour. It loads without numba."""

from dataclasses import dataclass
from typing import NamedTuple


class Evidence(NamedTuple):
    """What speaks for a candidate being the target. The same record holds each item's weight."""

    prior: float = 1.0
    sharpness: float = 0.0  # log of the filter's response, in standard deviations of its map
    likeness: float = 0.0  # log of the best correlation with a stored view, over its usual value
    palette: float = 0.0  # log of its colours' usual distance from a stored view's, over today's
    contrast: float = 0.0  # the colour model's mean probability in the box, less that round it
    leap: float = 0.0  # log(1 + distance from the last sure box over the reach), when first seen
    rival: float = 0.0  # by how much that was out of reach, for something seen before
    resize: float = 0.0  # squared log of its size over that of the last sure box
    record: float = 0.0  # the running mean of its log-odds in earlier frames
    steadiness: float = 0.0  # in doubt: the weakest grip by which it has been followed
    # From SAM. The overlap is with its mask, and counts fully from that of one object.
    agreement: float = 0.0  # that overlap
    presence: float = 0.0  # the overlap times SAM's log-odds that it is in view, less the usual
    match: float = 0.0  # the overlap, times how much more than usual the mask's tokens are known
    mask_agreement: float = 0.0  # the agreement from -1 to 1, if the start was a mask
    # From DINOv2, in cosines; neither is ever above 0.
    identity: float = 0.0  # its descriptor's likeness to the target's, less that of one object
    layout: float = 0.0  # how its parts lie as in the user's box, less the best that it touches


class Clarity(NamedTuple):
    """What speaks for the outline's box over the filter's, or the weight of each item."""

    prior: float
    size: float  # log of the side in px; in a small target blur and shadows decide the outline
    separation: float  # how well colour and motion tell the box from its surroundings
    likeness: float  # to the user's frames; while it lasts, the filter's box is right
    dissent: float  # how far the two boxes differed while it did


class Merit(NamedTuple):
    """What speaks for SAM's box over the tracker's own, or the weight of each item."""

    prior: float
    likeness: float  # to the user's frames; while it lasts, the own box is right
    quality: float  # of the mask, as SAM estimates it
    excess: float  # log of its area over the own box's; a mask leaks more often than it shrinks
    layout: float  # how much more its parts lie as in the user's box, by DINOv2


@dataclass(frozen=True)
class Parameters:
    """Rates are shares per frame. A side is that of the square with the target's area."""

    # Log-odds per unit of evidence, without and with a look by SAM. They start from the fit of
    # benchmarks/calibration.py, and are rounded towards what tracks best.
    weights: Evidence = Evidence(-0.3, 1.9, 1.2, 1.2, 3.5, -3.5, -3.6, -2.5, 0.45, 1.7)
    sam_weights: Evidence = Evidence(
        0.6, 1.3, 1, 1.1, 2.5, -3.5, -4.5, -2.5, 0.45, 0.7, 1.7, 0.7, 5, 2, 20, 20
    )
    discount: float = 0.7  # on log-odds against it, since a target can also just have changed
    record_rate: float = 0.2  # at which a candidate's record follows its log-odds
    best_record: float = 4.0  # log-odds; more would hold on to a cover for longer
    new_record: float = -2.5  # of something not seen before, so that one lucky frame is not enough

    # States
    sure: float = 0.89  # probability above which the target's looks are remembered
    probation: float = 0.3  # the leap above which they are not, since a mistake here is for good
    plausible: float = 0.14  # above it what has been followed may be the target, changed
    outlined: float = 0.03  # the same if SAM outlines it,
    outlining: float = 0.5  # which is an agreement above this
    leaving: float = 0.72  # what a far candidate needs while the target has never been left,
    loyalty: float = 1.2  # and this times the nearest one's probability
    faint: float = 0.05  # below it, a candidate is not worth a look by SAM
    patience: int = 2  # frames of doubt after which the whole frame is searched

    # Overlaps of two boxes
    same_view: float = 0.85  # above it a proposal shows the filter nothing new
    same_object: float = 0.7  # above it they are one candidate, which one target gets
    same_place: float = 0.5  # above it a mask, or the user's correction, shows the tracked object
    continuing: float = 0.3  # above it a box goes on from one of the last frame
    touching: float = 0.1  # below it a move from one to the other is a leap

    # Sightings
    sightings: int = 32  # kept; about a sweep of the frame
    seen_before: float = 0.5  # correlation from which a candidate may be an earlier one
    fading: float = 0.985  # share of a first leap that a frame keeps; a target can be jolted too

    # Motion
    momentum: float = 0.6  # share of the velocity that is expected to go on; targets also turn back
    smoothing: tuple[float, float] = (0.5, 0.05)  # rate of the velocity: alone, and when crossing
    crossing: float = 1.4  # times their size, within which two look-alikes count as crossing
    reach: float = 0.5  # sides that a target plausibly moves in a frame
    roaming: float = 0.1  # sides that this grows by for each frame unseen
    anywhere: float = 30.0  # over the frames unseen, the most that a leap counts: it can go round
    least_stride: float = 0.05  # of the diagonal: the side for that, since a pan moves any target

    # The correlation filter
    samples: int = 12  # in its memory; fewer forget a pose too soon
    filter_rate: float = 0.036  # per lesson; faster learns the background inside the box
    learn_every: int = 3  # frames between lessons while the target looks familiar, to save time
    familiar: float = 0.85  # correlation with a stored view above which it does
    eager: int = 8  # frames after the user's word, each of which teaches it
    trial: int = 25  # frames of doubt after which its lessons are no longer taken over
    grip: tuple[float, float] = (2.0, 4.0)  # sharpness of a peak that is noise, and of a firm one
    edge_penalty: float = 14.0  # on taps at the box's edge, where the background is; 1 elsewhere
    label_width: float = 0.12  # sides; narrower labels overfit
    transplant: bool = True  # whether two samples in three get another background
    colour: float = 0.3  # the colour model's share in detection; it carries a deforming target
    nearness: float = 1.35  # sides; standard deviation of the prior round the prediction

    # Pose
    scale_gain: float = 0.6  # share of the best step that is taken; the rest is noise
    aspect_gain: float = 0.1  # low, since a limb or a cover looks like a change of aspect
    angle_gain: float = 0.55  # the same for the angle
    regain_gains: tuple[float, float] = (1.0, 0.3)  # of scale and aspect, on finding it again
    suspect_gain: float = 2.0  # of scale, for a proposal that may be a third off
    template: float = 4.0  # weight of the template against the filter
    template_rate: float = 0.03  # slow, so that it outlasts a passing cover
    anchor: float = 0.3  # share of the first view in the template for good, against creep

    # Appearance
    views: int = 8  # kept of the target, so that an earlier pose is known again
    view_spacing: int = 4  # frames; neighbours would show the same pose
    unchanged: float = 0.8  # correlation with the user's frame above which it looks as it did there
    recognisable: float = 0.55  # the same, above which the template places it better than the peak
    suspect_frames: int = 4  # before a loss; their views may show the cover, and are dropped
    alike: float = 0.85  # correlation of two targets' palettes above which they can be confused
    first_usual: tuple[float, float] = (0.6, 0.9)  # of pattern and colours, until a sure frame
    usual_rate: float = 0.02  # at which the usual likeness follows the target's
    colour_rate: float = 0.04  # of the colour model

    # Identity
    exemplars: int = 6  # kept beside the user's; each costs a run of the network in a doubt
    exemplar_spacing: int = 8  # frames
    same_identity: float = 0.83  # cosine of two descriptors of one object; look-alikes reach it too
    undescribed: float = -0.2  # the evidence of identity for a candidate too poor to be described
    beyond_doubt: float = 0.995  # probability above which a followed target needs no describing

    # The outline: weights of each pixel's votes from -1 to 1, and how far the answer follows it
    by_history: float = 3.0  # the last labels, carried by optical flow
    by_colour: float = 2.4  # the colour model
    by_motion: float = 3.5  # whether it moves with the target or with the background
    by_box: float = 3.0  # per half-side outside the box
    ground_bias: float = 0.8  # a mask that leaks does more harm than one that is too small
    outline_gain: float = 0.3  # rate at which the outline's box follows the mask
    tether: float = 0.1  # rate at which it returns to the filter's box
    apart: float = 2.5  # px of the patch by which figure and ground must part to be told by motion
    clarity: Clarity = Clarity(-9.2, 2.0, 5.0, -3.5, -8.0)  # log-odds that the answer follows it
    margin: float = 0.05  # added to a wholly changed target's sides; too small costs more overlap

    # The search for a lost target
    recovery: bool = True  # whether the whole frame is searched
    sweep: int = 12  # most frames in which all of it is covered at every size
    search_cells: int = 6000  # per frame, or more for `sweep`; about the cost of a normal frame
    scale_cost: float = 0.1  # cosine per unit of log scale, since sizes change slowly
    search_rate: float = 0.1  # per lesson, of the coarse template
    proposals: int = 2  # per frame, that the filter examines

    # SAM. A pair holds the value for a target given as a box, and as a mask.
    every: tuple[int, int] = (4, 2)  # frames between looks while nothing is in doubt
    unrest_rate: float = 0.5  # per look, of the running mean of the mask's reshaping
    calm: float = 0.015  # that mean, below which the interval doubles for a box,
    restless: float = 0.07  # and above which it halves, for a mask; a box gains nothing
    crop: tuple[int, int] = (160, 256)  # px; a box gains nothing from more, a mask does
    context: tuple[float, float] = (1.5, 0.45)  # sides added to the target's bounds for a crop
    memories: int = 3  # frames; each more slows the memory attention
    memory_spacing: int = 4  # looks between the older ones
    doubt_context: float = 1.5  # sides added to a box's crop when the filter is wholly unsure
    magnification: float = 1.5  # the most that a close crop enlarges the frame; SAM then sees parts
    first_fit: float = 0.6  # overlap; a first mask that fits the box worse gives way to the box
    relation: float = 0.5  # share of that box's difference from it that is meant; the rest is pose
    by_overlap: tuple[float, float] = (0.3, 1.0)  # with the candidate; a mask's quality counts 1
    full_agreement: float = 0.65  # overlap from which a mask and a candidate are the same object
    least_agreement: float = 0.4  # below this share of that, the mask is of something else
    poor_mask: float = 0.4  # estimated quality below which a mask is not remembered
    by_usual: tuple[float, float] = (0.6, 0.3)  # of the usual presence; a box's mask can be a cover
    surest: float = 7.0  # log-odds of presence; SAM is as sure of any distinct object
    first_match: float = 0.3  # the usual match, until a sure look
    match_rate: float = 0.1  # per look, at which the usual match follows the target's
    merit: Merit = Merit(-2.2, -3.3, 5.5, -0.8, 25.0)  # log-odds that a mask's box is the better
    least_merit: float = 0.3  # below this probability, a mask that is astray is not remembered
    mask_share: float = 0.7  # the most that it gets in the answer; two boxes' errors partly cancel
    feedback: float = 0.8  # share of the way that the filter's box moves to a mask that it has left
    drift: tuple[float, float] = (0.7, 0.4)  # overlaps at which it begins to, and fully does
    mask_feedback: float = 0.5  # the same share after a first mask, whatever the overlap
