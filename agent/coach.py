"""The labels that only `attention-race` learns from: the teacher's, with a safer line and no grip kept in hand."""

import math

import numpy as np

from models.examples import PREVIEW_M
from torcs_bridge.pilot import Pilot
from torcs_bridge.speed_plan import UTMOST
from tracks import Road
from tracks.racing_line import EDGE_MARGIN_M
from tracks.road import Floats, wrap

# On roads narrower than this, the line gives up a quarter of the difference at each edge.
ROOMY_M = 14.0
# A little more than the car has, so that no bend is taken to be out of its reach wrongly.
ACCELERATION_MPS2, DRAG_PER_M = 8.0, 0.0009
TYPICAL_RADIUS_M, TYPICAL_LIMIT_MPS = 70.0, 45.0


class Coach(Pilot):
    def __init__(self, road: Road) -> None:
        super().__init__(road, UTMOST, EDGE_MARGIN_M + max(ROOMY_M - road.width_m, 0) / 4)

    def _refine(self, planned_mps: Floats) -> Floats:
        return without_exits_mps(planned_mps, self._road.spacing_m)

    def preview(self, stations_m: Floats) -> Floats:
        """For each station, the bends and then the limits ahead, scaled to about unit size."""
        road, marks_m = self._road, np.array([0, *PREVIEW_M])
        ahead_m = stations_m[:, None] + marks_m
        headings_rad = road.poses(ahead_m.ravel())[1].reshape(ahead_m.shape)
        bends = 1.5 * np.tanh(TYPICAL_RADIUS_M * wrap(np.diff(headings_rad)) / np.diff(marks_m))
        limits_mps = np.interp(ahead_m[:, 1:], road.stations_m, self.speeds_mps, period=road.length_m)
        return np.hstack([bends, 2.5 * np.log(limits_mps / TYPICAL_LIMIT_MPS)])


def without_exits_mps(limits_mps: Floats, spacing_m: float) -> Floats:
    """Where the limit rises faster than the car can follow, the value that it rises to.

    At a bend's exit the camera sees only the straight. Labelled as slow, it would make every straight doubtful.
    """
    limits = np.roll(limits_mps, -(slowest := int(limits_mps.argmin()))).tolist()
    reached = [limits[0]]
    for limit in limits[1:]:
        gain = 2 * spacing_m * max(ACCELERATION_MPS2 - DRAG_PER_M * reached[-1] ** 2, 0)
        reached.append(min(limit, math.sqrt(reached[-1] ** 2 + gain)))
    freed = list(limits)
    for index in range(len(limits) - 2, -1, -1):
        if 1.05 * reached[index] < limits[index] <= limits[index + 1]:
            freed[index] = freed[index + 1]
    return np.roll(freed, slowest)
