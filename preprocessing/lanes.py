"""Finding the two lane strips of a data set, by the crop-and-merge paper's procedure."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from preprocessing.inputs import Area, Floats, Image, Input

# Brightness and two colour differences may stray this far beyond the road cell's range.
TOLERANCE = np.array([12, 3, 3])
WIDEST_ROAD_RANGE = 110
Point = tuple[float, float]


class NoRoadError(ValueError):
    """The frames show no road that narrows towards a horizon."""


@dataclass(frozen=True)
class LaneSettings:
    strip_width_px: int = 100  # the paper's gamma
    levels: int = 2  # the paper's beta
    overshoot_px: int = 0  # lengthens the strips past the top-middle point, to keep the far road in view
    mirror: bool = False  # also counts each frame's mirror image, so that flipping an input is valid
    taper: float = 0.0  # the share of a strip's width that its far end lacks

    def __post_init__(self) -> None:
        if not (10 <= self.strip_width_px <= 400 and 2 <= self.levels <= 32 and 0 <= self.overshoot_px <= 200):
            raise ValueError(f"Strips are 10 to 400 px wide, overshoot 0 to 200 px and use 2 to 32 levels: {self}.")
        if not 0 <= self.taper <= 0.9:
            raise ValueError(f"The taper must be from 0 to 0.9, not {self.taper}.")


@dataclass(frozen=True)
class Discovery:
    """The result, with every stage that led to it."""

    input: Input
    sample: Image
    road_cell: tuple[slice, slice]
    road_share: Floats
    quantised: Image
    edges: Image
    road: NDArray[np.bool_]
    points_xy: tuple[Point, Point, Point]  # bottom left, top middle, bottom right


def discover(frames: Iterable[Image], settings: LaneSettings | None = None) -> Discovery:
    settings = settings or LaneSettings()
    sample, counts = _count_road_pixels(frames)
    if settings.mirror:
        counts = counts + counts[:, ::-1]
    cell = _road_cell(sample)
    # The blur keeps painted lines from cutting the road into lanes.
    share = np.asarray(cv2.blur(counts, (15, 5)) / counts[cell].mean()).clip(0, 1)
    quantised = (np.round(share * (settings.levels - 1)) * (255 / (settings.levels - 1))).astype(np.uint8)
    edges = np.asarray(cv2.Canny(quantised, 10, 20))
    road = _region_of(cell, edges)
    left, top, right = _corner_points(road, settings.mirror)
    areas = (_strip(top, left, settings), _strip(top, right, settings))
    merged = Input("merged", (sample.shape[1], sample.shape[0]), areas)
    return Discovery(merged, sample, cell, share, quantised, edges, road, (left, top, right))


def _road_cell(frame: Image) -> tuple[slice, slice]:
    height, width = frame.shape[:2]
    return slice(round(0.72 * height), round(0.95 * height)), slice(round(0.42 * width), round(0.58 * width))


def _count_road_pixels(frames: Iterable[Image]) -> tuple[Image, Floats]:
    """The paper takes one grey range over all frames. With mixed tracks that range takes in everything, and
    grass is often as grey as asphalt, so each frame gets its own range, of colour too."""
    sample, counts = None, np.zeros((), np.float32)
    for frame in frames:
        sample = frame if sample is None else sample
        colours = cv2.cvtColor(frame, cv2.COLOR_RGB2YCrCb)
        low, high = np.percentile(colours[_road_cell(frame)].reshape(-1, 3)[::7], [10, 90], axis=0)
        if high[0] - low[0] <= WIDEST_ROAD_RANGE:
            counts = counts + (cv2.inRange(colours, low - TOLERANCE, high + TOLERANCE) > 0)
    if sample is None:
        raise NoRoadError("There are no frames to find the lanes in.")
    if not counts.any():
        raise NoRoadError("No road was found: the bottom middle of the frames is never an even surface.")
    return sample, counts


def _region_of(cell: tuple[slice, slice], edges: Image) -> NDArray[np.bool_]:
    _, labels = cv2.connectedComponents(cv2.bitwise_not(cv2.dilate(edges, np.ones((3, 3), np.uint8))), connectivity=4)
    return np.asarray(labels == np.bincount(labels[cell].ravel().astype(np.intp), minlength=2)[1:].argmax() + 1)


def _corner_points(road: NDArray[np.bool_], mirror: bool) -> tuple[Point, Point, Point]:
    height, width = road.shape
    # The tip is the narrowest row above the road cell. Once the road is narrow, whatever widens it again is a
    # grey wall or sky; lower down it may be a pit lane.
    widths = np.where(road.any(axis=1), width - road.argmax(axis=1) - road[:, ::-1].argmax(axis=1), 0)
    start = top_row = round(0.8 * height)
    for row in range(start, -1, -1):
        narrowest = widths[top_row]
        if widths[row] == 0 or (narrowest < 0.25 * width and widths[row] > narrowest + 0.1 * width):
            break
        top_row = row if widths[row] < narrowest else top_row
    if not (0.15 * height < top_row < 0.7 * height and widths[top_row] < 0.6 * widths[start]):
        raise NoRoadError(
            "No road was found: what lies at the bottom middle of the frames does not narrow towards a horizon. "
            "Record whole laps, with the car on the road."
        )
    top = ((width - 1) / 2 if mirror else float(np.flatnonzero(road[top_row]).mean()), float(top_row))
    rows, columns = np.nonzero(road[top_row:])
    # A road wider than the view ends where its edge leaves the frame.
    left, right = (
        (float(column), float(top_row + rows[columns == column].min())) for column in (columns.min(), columns.max())
    )
    return left, top, (width - 1 - left[0], left[1]) if mirror else right


def _strip(top: Point, bottom: Point, settings: LaneSettings) -> Area:
    length = math.dist(top, bottom)
    along = np.subtract(bottom, top) / length
    x, y = top + along * (length - settings.overshoot_px) / 2
    size_wh = (float(settings.strip_width_px), round(length + settings.overshoot_px, 2))
    angle_deg = round(math.degrees(math.atan2(*along)), 2)
    return Area((round(float(x), 2), round(float(y), 2)), size_wh, angle_deg, settings.taper)
