"""Who gets which candidate, how likely it is the target, and what follows. Pure functions."""

import math
from collections.abc import Collection, Sequence
from enum import Enum
from operator import mul
from typing import NamedTuple

from structrack.families.fusion.parameters import Evidence, Parameters
from structrack_core.geometry import RotatedBox, overlap, shared_area

VISIBLE = 0.5  # the probability from which a target counts as seen


class State(Enum):
    TRACKING = "tracking"  # seen and sure: its looks are remembered
    DOUBTFUL = "doubtful"  # seen, but too unsure for that: only a trial filter learns
    HIDDEN = "hidden"  # not seen, for a moment: sought where it should be
    LOST = "lost"  # not seen for longer: sought in the whole frame


class Candidate(NamedTuple):
    box: RotatedBox
    evidence: Evidence
    is_segmented: bool = False  # whether SAM has looked there
    is_mask: bool = False  # whether SAM proposed it

    def with_evidence(self, **items: float) -> "Candidate":
        return self._replace(evidence=self.evidence._replace(**items))


class Claim(NamedTuple):
    """One target's case."""

    candidates: Sequence[Candidate]  # the first is the best near the predicted place
    expected: tuple[float, float] = (0.0, 0.0)  # that place
    unsure_for: int = 0  # frames since the target was last in the state TRACKING
    is_unbroken: bool = True  # whether the first has been followed ever since
    companions: Collection[int] = ()  # claims of the targets that the user marked on top of it
    is_crossing: bool = False  # a look-alike, so that even a part of that one can pass for it


class Verdict(NamedTuple):
    choice: int  # among the claim's candidates
    probability: float  # that this candidate is the target
    state: State
    is_followed: bool = True  # plausible enough to spend time on its pose and outline
    is_leap: bool = False  # the candidate is another object than the one followed
    is_taken: bool = False  # the candidate is another target's, which stands in front
    favourite: int = 0  # the likeliest candidate that is free, however unlikely
    is_open: bool = False  # more evidence on that one could change the verdict


def ramp(value: float, start: float, end: float) -> float:
    """0 up to `start`, and 1 from `end` on; either may be the larger."""
    return min(max((value - start) / (end - start), 0.0), 1.0)


def weighed(items: Sequence[float], weights: Sequence[float]) -> float:
    return float(sum(map(mul, items, weights)))


def logistic(odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(odds / 2)  # which cannot overflow


def log_odds(candidate: Candidate, parameters: Parameters) -> float:
    weights = parameters.sam_weights if candidate.is_segmented else parameters.weights
    return weighed(candidate.evidence, weights)


def probability(candidate: Candidate, parameters: Parameters) -> float:
    odds = log_odds(candidate, parameters)
    return logistic(max(odds, parameters.discount * odds))


def next_record(candidate: Candidate, parameters: Parameters) -> float:
    """A running mean of the log-odds that each frame gave by itself."""
    record, most = candidate.evidence.record, parameters.best_record
    today = min(max(log_odds(candidate.with_evidence(record=0.0), parameters), -most), most)
    return record + parameters.record_rate * (today - record)


def decide(claims: Sequence[Claim], parameters: Parameters) -> list[Verdict]:
    """A verdict for each claim. One object goes to one target: the likeliest pairs choose first."""
    chances = [[probability(each, parameters) for each in claim.candidates] for claim in claims]
    # Among the sure ones, looks cannot tell, so the nearest to a target's course goes first.
    pairs = sorted(
        (-min(chances[i][j], parameters.sure), math.dist(each.box[:2], claim.expected), i, j)
        for i, claim in enumerate(claims)
        for j, each in enumerate(claim.candidates)
    )
    chosen: dict[int, int] = {}
    guesses: dict[int, int] = {}
    favourites: dict[int, int] = {}

    def is_taken(i: int, j: int) -> bool:
        others = (
            claims[k].candidates[c] for k, c in chosen.items() if k not in claims[i].companions
        )
        box = claims[i].candidates[j].box
        measure = _containment if claims[i].is_crossing else overlap
        return any(measure(box, other.box) > parameters.same_object for other in others)

    for _, _, i, j in pairs:
        if i not in guesses and not is_taken(i, j):
            favourites.setdefault(i, j)
            if j == 0 or chances[i][j] > _bar(claims[i], j, chances[i][0], parameters):
                guesses[i] = j
                if chances[i][j] >= VISIBLE:
                    chosen[i] = j

    verdicts = []
    for i, claim in enumerate(claims):
        choice, favourite = guesses.get(i, 0), favourites.get(i, 0)
        is_behind = i not in chosen and is_taken(i, choice)
        chance = 0.0 if is_behind else chances[i][choice]
        state = _state(claim, choice, chance, parameters)
        is_settled = (state is State.TRACKING and not claim.unsure_for) or (
            state is State.LOST and chances[i][favourite] < parameters.faint
        )
        is_leap = not _is_beside(claim, choice, parameters)
        is_followed = chance >= _least(claim, choice, parameters)
        verdicts.append(
            Verdict(
                choice, chance, state, is_followed, is_leap, is_behind, favourite, not is_settled
            )
        )
    return verdicts


def _bar(claim: Claim, j: int, nearest: float, parameters: Parameters) -> float:
    """The probability that a candidate needs to replace the first, which has `nearest`."""
    if _is_beside(claim, j, parameters):
        return min(_least(claim, j, parameters), parameters.plausible)
    if claim.is_unbroken:  # the first may be the target, changed beyond recognition
        return min(parameters.leaving + parameters.loyalty * nearest, parameters.sure)
    return VISIBLE


def _least(claim: Claim, j: int, parameters: Parameters) -> float:
    """The probability from which a candidate is followed. SAM can outline what has changed."""
    if not claim.is_unbroken:
        return VISIBLE
    is_outlined = claim.candidates[j].evidence.agreement > parameters.outlining
    return parameters.outlined if is_outlined else parameters.plausible


def _is_beside(claim: Claim, j: int, parameters: Parameters) -> bool:
    """SAM's crop reaches past the filter, so its object may be the one that was just followed."""
    first, other = claim.candidates[0], claim.candidates[j]
    if j == 0 or (other.is_mask and claim.is_unbroken and first.evidence.record > 0):
        return True
    return overlap(other.box, first.box) > parameters.touching


def _state(claim: Claim, choice: int, chance: float, parameters: Parameters) -> State:
    has_leapt = claim.unsure_for and claim.candidates[choice].evidence.leap > parameters.probation
    if chance > parameters.sure and not has_leapt:
        return State.TRACKING
    if chance >= VISIBLE:
        return State.DOUBTFUL
    return State.LOST if claim.unsure_for + 1 >= parameters.patience else State.HIDDEN


def _containment(first: RotatedBox, second: RotatedBox) -> float:
    return shared_area(first, second) / min(first.side, second.side) ** 2
