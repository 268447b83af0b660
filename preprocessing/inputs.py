"""The resized, cropped and merged 200×200 inputs. Training, driving and explaining all go through `Input`."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, get_args

import cv2
import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.uint8]
Floats = NDArray[np.floating[Any]]
Kind = Literal["resized", "cropped", "merged"]

KINDS: tuple[Kind, ...] = get_args(Kind)
SIDE = 200
CROP_TOP_SHARE = 0.42  # a little above the horizon of a level camera


@dataclass(frozen=True)
class Area:
    """A rectangle of the frame, in pixel coordinates.

    At angle 0 it is upright. A positive angle swings its lower end to the right, so the right strip's is positive.
    A taper makes it a trapezium seen in perspective, which gives the far road more of the picture.
    """

    centre_xy: tuple[float, float]
    size_wh: tuple[float, float]
    angle_deg: float = 0.0
    taper: float = 0.0  # the share of its width that the upper end lacks

    def to_frame(self, width: int, height: int) -> Floats:
        """The homography from the pixels of an upright picture of this area to those of the frame."""
        sin, cos = math.sin(math.radians(self.angle_deg)), math.cos(math.radians(self.angle_deg))
        (x, y), (across, along), tip = self.centre_xy, self.size_wh, 1 - self.taper
        to_square = [[1 / width, 0, (1 - width) / 2 / width], [0, 1 / height, 0.5 / height], [0, 0, 1]]
        to_upright = [[across * tip, 0, 0], [0, along * (1 + tip) / 2, -along / 2], [0, -self.taper, 1]]
        return np.asarray(np.array([[cos, sin, x], [-sin, cos, y], [0, 0, 1]]) @ to_upright @ to_square)

    def points_xy(self, pixels_xy: Floats, width: int, height: int) -> Floats:
        """Where a grid of that picture's pixels lies in the frame."""
        return np.asarray(cv2.perspectiveTransform(pixels_xy, self.to_frame(width, height)))

    @property
    def corners_xy(self) -> Floats:
        return np.asarray(self.points_xy(np.array([[[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]]]), 1, 1)[0])


@dataclass(frozen=True)
class Input:
    """Areas of a frame, each turned upright and resized, side by side."""

    kind: Kind
    frame_wh: tuple[int, int]
    areas: tuple[Area, ...]

    def __post_init__(self) -> None:
        if len(self.areas) != (2 if self.kind == "merged" else 1):
            raise ValueError(f"A {self.kind} input cannot have {len(self.areas)} areas.")

    @classmethod
    def boxed(cls, kind: Kind, frame_wh: tuple[int, int]) -> Input:
        """The whole frame, or the road ahead."""
        width, height = frame_wh
        top = round(height * CROP_TOP_SHARE) if kind == "cropped" else 0
        return cls(kind, frame_wh, (Area(((width - 1) / 2, (top + height - 1) / 2), (width, height - top)),))

    def __call__(self, frame: Image) -> Image:
        if frame.shape != (self.frame_wh[1], self.frame_wh[0], 3) or frame.dtype != np.uint8:
            raise ValueError(
                f"This input takes {self.frame_wh[0]}×{self.frame_wh[1]} RGB frames of uint8, "
                f"not {frame.dtype} of shape {frame.shape}."
            )
        if self.kind == "merged":
            return np.asarray(cv2.remap(frame, *self._table, cv2.INTER_LINEAR))
        # Averaged: at a third of the size, bilinear sampling would skip thin lane lines.
        box = frame[-round(self.areas[0].size_wh[1]) :]
        return np.asarray(cv2.resize(box, (SIDE, SIDE), interpolation=cv2.INTER_AREA))

    def spread_over_frame(self, values: Floats) -> Floats:
        """Map a 200×200 array back onto the frame: 0 outside the areas, the larger value where they overlap."""
        parts = np.hsplit(values.astype(np.float32), len(self.areas))
        warped = [
            cv2.warpPerspective(part, area.to_frame(part.shape[1], SIDE), self.frame_wh)
            for part, area in zip(parts, self.areas, strict=True)
        ]
        return np.asarray(np.maximum.reduce(warped))

    def wanted_pixels(self) -> NDArray[np.bool_]:
        """The pixels that the input depends on, with a margin for interpolation and rain's blur."""
        covered = self.spread_over_frame(np.ones((SIDE, SIDE))) > 0
        return np.asarray(cv2.dilate(covered.astype(np.uint8), np.ones((7, 7), np.uint8)) > 0)

    @cached_property
    def _table(self) -> tuple[Floats, Floats]:
        """One lookup for both strips: the frame's x and y for each pixel of the input."""
        width = SIDE // len(self.areas)
        pixels = np.dstack(np.meshgrid(np.arange(width), np.arange(SIDE))).astype(np.float64)
        xy = np.hstack([area.points_xy(pixels, width, SIDE) for area in self.areas]).astype(np.float32)
        return xy[..., 0].copy(), xy[..., 1].copy()
