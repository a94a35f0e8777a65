"""The loop of the fusion trackers: measure every target, decide for all together, commit."""

import itertools
from collections.abc import Hashable
from functools import cache, partial

from structrack.families.fusion.crops import Networks, encode_crops
from structrack.families.fusion.decision import Claim, Verdict, decide
from structrack.families.fusion.options import FusionMaskOptions, FusionOptions
from structrack.families.fusion.parameters import Parameters
from structrack.families.fusion.segmentation import Models
from structrack.families.fusion.target import FusionTarget, Measurement
from structrack.families.loop import Estimate, Internals, NewLoop, Prompt
from structrack.families.workers import Workers
from structrack_core.arrays import Image
from structrack_core.geometry import overlap
from structrack_core.imaging.masks import MaskScores, share_out
from structrack_core.imaging.pixels import Pixels
from structrack_core.motion.camera import CameraMotion, Thumbnail


def prepare(options: FusionOptions) -> NewLoop:
    models = _load_models(options) if isinstance(options, FusionMaskOptions) else None
    return partial(FusionLoop, options.parameters(), Workers(options.threads), models)


def _load_models(options: FusionMaskOptions) -> Models:
    from structrack.models.dino import Describer  # these load onnxruntime
    from structrack.models.sam.network import Network

    sam = cache(partial(Network, options.provider, options.threads, precision=options.precision))
    sam((options.crop, options.crop))  # any download or failure comes now
    return Models(sam, Describer(options.provider, options.threads, options.precision))


class FusionLoop:
    def __init__(self, parameters: Parameters, workers: Workers, models: Models | None) -> None:
        self._parameters, self._workers, self._models = parameters, workers, models
        self._targets: dict[Hashable, FusionTarget] = {}
        self._last_seen: dict[Hashable, Thumbnail] = {}  # a target may be added ahead of the others
        self._companions: dict[Hashable, set[Hashable]] = {}
        self._frame = 0

    def add(self, key: Hashable, image: Image, prompt: Prompt) -> None:
        self._targets[key] = FusionTarget(self._parameters, self._models, Pixels.of(image), prompt)
        self._note_given(key, image, prompt)

    def step(self, image: Image) -> dict[Hashable, Estimate]:
        pixels, cameras = Pixels.of(image), self._camera_motions(image)
        targets, every = list(self._targets.values()), range(len(self._targets))
        self._frame += 1

        crossing = self._crossing()
        seen = self._workers.map(
            lambda i: targets[i].measure(pixels, cameras[i], i in crossing), every
        )
        verdicts = self._decide(seen)
        if self._models and self._add_masks(self._models.sam, pixels, seen, verdicts):
            verdicts = self._decide(seen)
        estimates = self._workers.map(lambda i: targets[i].commit(seen[i], verdicts[i]), every)
        return dict(zip(self._targets, self._apart(estimates, pixels), strict=True))

    def correct(self, key: Hashable, image: Image, prompt: Prompt) -> None:
        self._targets[key].correct(Pixels.of(image), prompt)
        self._note_given(key, image, prompt)

    def remove(self, key: Hashable) -> None:
        del self._targets[key], self._last_seen[key]
        for other in self._companions.pop(key):
            self._companions[other].remove(key)

    def internals(self, key: Hashable) -> Internals:
        return self._targets[key].internals()

    def _note_given(self, key: Hashable, image: Image, prompt: Prompt) -> None:
        """Targets that the user marks on top of one another, as a rider and a bike, may stay so."""
        self._last_seen[key] = Thumbnail.of(image)
        self._companions.setdefault(key, set())
        for other, target in self._targets.items():
            is_close = overlap(prompt.box, target.box) > self._parameters.same_object / 2
            if other != key and is_close:
                self._companions[key].add(other)
                self._companions[other].add(key)

    def _camera_motions(self, image: Image) -> list[CameraMotion]:
        now, before = Thumbnail.of(image), [self._last_seen[key] for key in self._targets]
        motions = {each: now.motion_since(each) for each in set(before)}
        self._last_seen = dict.fromkeys(self._targets, now)
        return [motions[each] for each in before]

    def _crossing(self) -> set[int]:
        """The places of targets that touch a look-alike."""
        pairs = itertools.combinations(enumerate(self._targets.values()), 2)
        return {k for (i, one), (j, other) in pairs if one.is_crossing(other) for k in (i, j)}

    def _decide(self, seen: list[Measurement]) -> list[Verdict]:
        places = {key: place for place, key in enumerate(self._targets)}
        claims = [
            Claim(
                each.candidates,
                each.prediction.box[:2],
                target.sightings.unsure_for,
                target.sightings.is_unbroken,
                [places[k] for k in self._companions[key]],
                each.is_crossing,
            )
            for (key, target), each in zip(self._targets.items(), seen, strict=True)
        ]
        return decide(claims, self._parameters)

    def _add_masks(
        self, networks: Networks, pixels: Pixels, seen: list[Measurement], verdicts: list[Verdict]
    ) -> bool:
        """Let SAM look, in doubt or by a clock that all targets share. Returns whether it did."""
        targets = list(self._targets.values())
        asked = (each.request(seen[i], verdicts[i], self._frame) for i, each in enumerate(targets))
        requests = {i: request for i, request in enumerate(asked) if request}
        crops = encode_crops(networks, pixels, [*requests.values()])
        for i, crop in zip(requests, crops, strict=True):
            seen[i] = targets[i].with_mask(seen[i], verdicts[i], crop)
        return bool(requests)

    def _apart(self, estimates: list[Estimate], pixels: Pixels) -> list[Estimate]:
        """A pixel in several masks goes to the target that scores it highest."""
        masks = [e.segment if isinstance(e.segment, MaskScores) else None for e in estimates]
        targets = list(self._targets.values())
        for i, (patch, rivals) in share_out(masks, (pixels.columns, pixels.rows)).items():
            targets[i].cede(rivals)
            estimates[i] = estimates[i]._replace(segment=patch)
        return estimates
