"""Short sequences rendered from scikit-image's photographs, with exact ground truth.

They show that everything runs. They are far too easy to measure accuracy on.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
import skimage.data

from structrack_core.arrays import Array
from structrack_core.geometry import RotatedBox

WIDTH, HEIGHT = 320, 240
FRAMES = 60


class Scene(NamedTuple):
    """A cut-out that moves over a photograph."""

    background: str  # functions of skimage.data
    photograph: str
    cut: tuple[int, int, int, int]  # x, y, w, h in the photograph
    size: tuple[int, int]  # in the first frame
    travel: tuple[float, float]  # pixels from first to last frame, and the height of a wave
    degrees: float = 0.0  # turned by the last frame
    growth: float = 1.0
    darkest: float = 1.0  # gain at the middle of the sequence
    pillar: int = 0  # width of a pillar that stands in front of the path


FACE = ("astronaut", (160, 50, 130, 150), (52, 60))
CAT = ("chelsea", (110, 60, 260, 220), (66, 56))
CUP = ("coffee", (150, 10, 290, 290), (58, 58))
SCENES = {
    "motion": Scene("rocket", *FACE, travel=(200, 55)),
    "rotation": Scene("rocket", *CAT, travel=(90, 12), degrees=55),
    "scale": Scene("gravel", *CUP, travel=(90, 15), growth=1.6),
    "lighting": Scene("coffee", *FACE, travel=(140, 25), darkest=0.35),
    "occlusion": Scene("grass", *CAT, travel=(180, 8), pillar=34),
}


def _photograph(name: str) -> Array:
    picture = getattr(skimage.data, name)()
    conversion = cv2.COLOR_GRAY2BGR if picture.ndim == 2 else cv2.COLOR_RGB2BGR
    return np.asarray(cv2.cvtColor(picture, conversion))


def render(scene: Scene, count: int = FRAMES) -> Iterator[tuple[Array, RotatedBox]]:
    """The first `count` of the scene's BGR frames, each with the cut-out's true box."""
    background = cv2.resize(
        _photograph(scene.background), (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA
    )
    x, y, width, height = scene.cut
    cut = _photograph(scene.photograph)[y : y + height, x : x + width]
    cut = cv2.resize(cut, None, fx=0.4, fy=0.4, interpolation=cv2.INTER_AREA)
    pillar = slice((WIDTH - scene.pillar) // 2, (WIDTH + scene.pillar) // 2)
    bricks = _photograph("brick")[:HEIGHT, pillar]
    noise = np.random.default_rng(0)
    for time in np.linspace(0, 1, FRAMES)[:count].tolist():
        box = RotatedBox(
            WIDTH / 2 + scene.travel[0] * (time - 0.5),
            HEIGHT / 2 + scene.travel[1] * math.sin(2 * math.pi * time),
            *scene.size,
            math.radians(scene.degrees * time),
        ).scaled(scene.growth**time)
        frame = _paste(background, cut, box)
        frame[:, pillar] = bricks
        gain = 1 - (1 - scene.darkest) * math.sin(math.pi * time)
        frame = gain * frame + noise.normal(0, 2, frame.shape)
        yield frame.round().clip(0, 255).astype(np.uint8), box


def _paste(background: Array, cut: Array, box: RotatedBox) -> Array:
    height, width = cut.shape[:2]
    corners = np.array([[0, 0], [width, 0], [width, height]], np.float32)
    # OpenCV puts whole coordinates at the centres of pixels; ours lie on their corners.
    warp = cv2.getAffineTransform(corners - 0.5, (box.corners()[:3] - 0.5).astype(np.float32))
    picture = cv2.warpAffine(cut, warp, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REPLICATE)
    cover = cv2.warpAffine(np.ones((height, width), np.float32), warp, (WIDTH, HEIGHT))[..., None]
    return np.asarray(cover * picture + (1 - cover) * background)
