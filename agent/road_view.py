"""Where the road lies in a step's frame, from the track's geometry. Training uses it as a side target."""

import math

import cv2
import numpy as np

from agent.runs.format import Step
from preprocessing.inputs import Image
from torcs_bridge import Camera
from tracks import Road

SAMPLES_AHEAD = np.r_[1:20, 20:110:2]  # about 2 m each
FAR_FROM = 17
RIDE_HEIGHT_M = 0.1
NEAREST_M = 0.3
FRACTION_BITS = 2


class RoadView:
    def __init__(self, road: Road, camera: Camera) -> None:
        self._road, self._camera = road, camera
        rise_m = np.tan(road.bank_rad) * road.width_m / 2
        left, right = np.c_[road.left_xy, road.height_m + rise_m], np.c_[road.right_xy, road.height_m - rise_m]
        self._edges = np.stack([left, right], axis=1)

    def __call__(self, step: Step) -> Image:
        """A frame that is red on the next 220 m of road, and also green beyond 35 m. Nothing hides the road."""
        road, camera = self._road, self._camera
        index = road.index(step.station_m)
        # Runs hold no pitch or roll, so the car is taken to lie flat on the road.
        along, across = road.slope[index], math.tan(road.bank_rad[index])
        sin, cos = math.sin(step.heading_rad + step.angle_rad), math.cos(step.heading_rad + step.angle_rad)
        up = np.array([across * sin - along * cos, -across * cos - along * sin, 1])
        ahead = np.array([math.cos(step.heading_rad), math.sin(step.heading_rad), 0])
        ahead[2] = -ahead @ up
        up, ahead = up / np.linalg.norm(up), ahead / np.linalg.norm(ahead)
        ground = np.array([step.x_m, step.y_m, road.surface_height_m(step.station_m, step.offset_m)])
        eye = ground + (camera.height_m + RIDE_HEIGHT_M) * up

        seen = (self._edges[(index + SAMPLES_AHEAD) % len(self._edges)] - eye) @ np.c_[np.cross(ahead, up), -up, ahead]
        centre = (camera.width - 1) / 2, (camera.height - 1) / 2
        xy = centre + camera.focal_px * seen[..., :2] / np.maximum(seen[..., 2:], NEAREST_M)
        points = (xy.clip(-3e4, 3e4) * 2**FRACTION_BITS).astype(np.int32)
        slabs = np.hstack([points[:-1], points[1:, ::-1]])
        frame = np.zeros((camera.height, camera.width, 3), np.uint8)
        for number in np.flatnonzero((seen[:-1, :, 2] > NEAREST_M).any(axis=1))[::-1].tolist():
            cv2.fillConvexPoly(frame, slabs[number], (255, 255 * (number >= FAR_FROM), 0), shift=FRACTION_BITS)
        return frame
