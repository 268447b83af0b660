"""The labels that only `attention-race` learns from: the teacher's, with a safer line and no grip kept in hand."""

import math

import numpy as np

from torcs_bridge.pilot import Pilot
from torcs_bridge.speed_plan import UTMOST
from tracks import Road
from tracks.racing_line import EDGE_MARGIN_M
from tracks.road import Floats

# On roads narrower than this, the line gives up a quarter of the difference at each edge.
ROOMY_M = 14.0
# A little more than the car has, so that no bend is taken to be out of its reach wrongly.
ACCELERATION_MPS2, DRAG_PER_M = 8.0, 0.0009


class Coach(Pilot):
    def __init__(self, road: Road) -> None:
        super().__init__(road, UTMOST, EDGE_MARGIN_M + max(ROOMY_M - road.width_m, 0) / 4)
        self._speeds = without_exits_mps(self.speeds_mps, road.spacing_m).tolist()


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
