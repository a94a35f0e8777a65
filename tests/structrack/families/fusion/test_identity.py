"""`Identity` with the real network, on photographs pasted side by side."""

from unittest import mock

import cv2
import numpy as np
import pytest
from skimage import data

from structrack.families.fusion.decision import VISIBLE, Candidate, probability
from structrack.families.fusion.identity import Identity
from structrack.families.fusion.parameters import Evidence, Parameters
from structrack.models.dino import Describer
from structrack_core.geometry import RotatedBox
from structrack_core.imaging.pixels import Pixels

USUAL = Parameters()
FACE, CAT = data.astronaut()[10:240, 110:340], data.chelsea()[20:300, 90:370]
PICTURES = [FACE, FACE[:, ::-1] // 2, CAT]
SCENE = Pixels.of(np.hstack([cv2.resize(each[..., ::-1], (130, 130)) for each in PICTURES]))
GIVEN, CHANGED, OTHER = (RotatedBox(65 + 130 * i, 65, 100, 100) for i in range(3))


@pytest.fixture
def describer():
    return mock.Mock(wraps=Describer("cpu", 1, None), size=Describer.size)


@pytest.fixture
def identity(describer):
    identity = Identity(USUAL, describer)
    identity.learn_given(SCENE, GIVEN)
    return identity


def judged(identity, *boxes, sharpness=1.0, was_sure=False, is_segmented=True):
    candidates = [Candidate(box, Evidence(sharpness=sharpness), is_segmented) for box in boxes]
    return identity.judge(SCENE, candidates, was_sure)


def test_it_knows_the_target_mirrored_and_darkened_but_not_another_face(identity):
    other, changed = judged(identity, OTHER, CHANGED)
    assert probability(changed, USUAL) > VISIBLE > probability(other, USUAL)


def test_the_whole_holds_out_against_a_part_with_a_sharper_peak(identity):
    candidates = [
        Candidate(box, Evidence(sharpness=sharpness), is_segmented=True)
        for box, sharpness in ((GIVEN, 1), (GIVEN.scaled(0.6), 2))
    ]
    whole, part = identity.judge(SCENE, candidates, was_sure=False)
    assert part.evidence.layout < whole.evidence.layout == 0
    assert probability(whole, USUAL) > probability(part, USUAL)
    assert identity.fit(SCENE, GIVEN) == pytest.approx(1, abs=1e-3)


def test_it_learns_a_new_look_and_forgets_it_after_a_loss(identity):
    frame = 3 * USUAL.exemplar_spacing
    identity.learn(SCENE, OTHER, frame)
    identity.forget_since(frame + USUAL.suspect_frames + 1)
    assert judged(identity, OTHER)[0].evidence.identity == 0
    identity.forget_since(frame + 1)
    assert judged(identity, OTHER)[0].evidence.identity < -0.1


def test_the_network_runs_only_where_it_could_change_the_verdict(identity, describer):
    identity.learn(SCENE, CHANGED, 0)
    judged(identity, GIVEN, is_segmented=False)
    judged(identity, GIVEN, OTHER, sharpness=5, was_sure=True)
    judged(identity, OTHER, sharpness=-9)
    assert describer.describe.call_count == 0
    judged(identity, GIVEN, OTHER)
    assert describer.describe.call_count == 2  # the first candidate, and the user's box
