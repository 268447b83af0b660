"""Night and rain. TORCS has no weather, so these are seeded image effects; grip does not change."""

from typing import Literal, get_args

import cv2
import numpy as np

from preprocessing.inputs import Image

Condition = Literal["day", "night", "rain"]
CONDITIONS: tuple[Condition, ...] = get_args(Condition)


class Weather:
    """Depends on the frame, the seed and the step's number alone, so any frame can be made again."""

    def __init__(self, condition: Condition, seed: int, frame_wh: tuple[int, int]) -> None:
        self._condition, self._seed = condition, seed
        chance = np.random.default_rng(seed)
        width, height = frame_wh
        # Twice the frame each way: every step takes another window of it.
        sheet_shape = (2 * height, 2 * width, 3)
        if condition == "night":
            x, y = np.meshgrid(np.linspace(-1, 1, width), np.linspace(-1, 1, height))
            beam = np.exp(-((x / (0.3 + 1.1 * y.clip(0))) ** 2)) * np.clip((y + 0.12) / 0.2, 0, 1)
            moonlight = np.array([0.8, 0.9, 1.25]) * chance.uniform(0.2, 0.32)
            light = moonlight + beam[..., None] * (np.array([0.95, 0.9, 0.75]) - moonlight)
            self._light = (light * 255).astype(np.uint8)
            self._sheet = chance.integers(0, 6, sheet_shape, np.uint8)
        elif condition == "rain":
            self._haze = chance.uniform(0.2, 0.35)
            self._sheet = np.zeros(sheet_shape, np.uint8)
            slant = chance.uniform(-0.3, 0.3)
            for x0, y0, length, shine in chance.uniform((0, 0, 8, 15), (2 * width, 2 * height, 30, 70), (2500, 4)):
                start, end = (int(x0), int(y0)), (int(x0 + slant * length), int(y0 + length))
                cv2.line(self._sheet, start, end, (shine, shine, shine), 1, cv2.LINE_AA)

    def __call__(self, frame: Image, step: int) -> Image:
        if self._condition == "day":
            return frame
        height, width = frame.shape[:2]
        top, left = np.random.default_rng([self._seed, step]).integers((height, width))
        if self._condition == "night":
            changed = cv2.multiply(frame, self._light, scale=1 / 255)
        else:
            changed = cv2.convertScaleAbs(
                cv2.GaussianBlur(frame, (3, 3), 0), alpha=1 - self._haze, beta=130 * self._haze
            )
        return np.asarray(cv2.add(changed, self._sheet[top : top + height, left : left + width]))
