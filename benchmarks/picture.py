"""Draw the README's picture from the built-in sequences: python benchmarks/picture.py"""

import cv2
import numpy as np
from report import figure_path

import structrack
from structrack.demo.scenes import SCENES, render

COLOURS = {"fct": (255, 160, 60), "sct": (60, 220, 255), "fusion": (80, 255, 80)}  # BGR
SHOWN = {"rotation": 55, "scale": 55, "occlusion": 48}  # scene and frame


def panel(scene: str, shown: int) -> np.ndarray:
    images, boxes = zip(*render(SCENES[scene]), strict=True)
    canvas = images[shown].copy()
    for row, (name, colour) in enumerate(COLOURS.items(), start=1):
        tracker = structrack.create(name)
        tracker.init(images[0], boxes[0].corners())
        result = [tracker.update(image) for image in images[1 : shown + 1]][-1]
        cv2.polylines(canvas, [np.int32(16 * result.polygon)], True, colour, 2, cv2.LINE_AA, 4)
        canvas[18 * row - 16 : 18 * row + 2, 2:62] = 30
        cv2.putText(canvas, name, (6, 18 * row - 3), cv2.FONT_HERSHEY_SIMPLEX, 0.5, colour, 1)
    return canvas


if __name__ == "__main__":
    picture = np.hstack([panel(*choice) for choice in SHOWN.items()])
    cv2.imwrite(str(figure_path("demo").with_suffix(".jpg")), picture)
