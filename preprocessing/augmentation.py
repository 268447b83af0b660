"""Colour changes and blind spots, which leave the right controls as they were."""

from collections.abc import Iterable

import cv2
import numpy as np
from numpy.typing import NDArray

from preprocessing.inputs import SIDE, Floats, Image

PATCHED_SHARE = 0.4
LUMA = np.array([0.3, 0.59, 0.11])
# Multiplying by this turns a colour a quarter of the way round the grey axis.
QUARTER_TURN = np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]]) / np.sqrt(3)


def colour_changes(chance: np.random.Generator, count: int) -> Floats:
    """Random 3×4 colour matrices: hue, saturation, white balance, brightness and contrast."""
    hue_rad = (chance.normal(0, 1.2, count) * (chance.random(count) < 0.4))[:, None, None]
    saturation = chance.uniform(0.3, 1.4, (count, 1, 1))
    colourful = (np.cos(hue_rad) * np.eye(3) + np.sin(hue_rad) * QUARTER_TURN) @ (np.eye(3) - LUMA)
    gain = np.exp(chance.uniform(-0.4, 0.55, (count, 1, 1)) + chance.normal(0, 0.04, (count, 3, 1)))
    lift = np.broadcast_to(chance.normal(0, 9, (count, 1, 1)), (count, 3, 1))
    return np.concatenate([gain * (LUMA + saturation * colourful), lift], axis=2).astype(np.float32)


def augment(images: Iterable[Image], mirrored: NDArray[np.bool_], chance: np.random.Generator, out: Image) -> None:
    """Mirror the chosen images, recolour all, and hide a few patches of some."""
    for image, mirror, change, result in zip(images, mirrored, colour_changes(chance, len(out)), out, strict=True):
        cv2.transform(cv2.flip(image, 1) if mirror else image, change, dst=result)
        if chance.random() < PATCHED_SHARE:
            fill = cv2.mean(result[::8, ::8])
            for x, y, long, short, angle in chance.integers(
                (0, 0, 10, 6, 0), (SIDE, SIDE, 45, 22, 180), (2, 5)
            ).tolist():
                cv2.ellipse(result, (x, y), (long, short), angle, 0, 360, fill, cv2.FILLED)
