"""Driving from the track's geometry. The teacher and the traffic both use it.

Its controls depend on the car's pose, its speed and the gap ahead, and on nothing that a camera cannot
tell: no history, no slip, no other car's speed.
"""

import math
from collections.abc import Iterable
from typing import Protocol
from weakref import WeakValueDictionary

from torcs_bridge.speed_plan import COMFORTABLE, Grip, plan_speeds_mps
from torcs_bridge.state import Controls, Telemetry
from tracks import Road
from tracks.racing_line import EDGE_MARGIN_M, curvature_per_m, racing_offsets_m
from tracks.road import Floats

WHEELBASE_M = 2.64
STEERING_LOCK_RAD = math.radians(21)
CAR_LENGTH_M = 4.6
LOOK_AHEAD_M, LOOK_AHEAD_S = 5.0, 0.3
UNDERSTEER_S2_PER_M = 0.0008
THROTTLE_PER_MPS = 0.3
STANDING_GAP_M = 8.0
FOLLOWING_BRAKE_MPS2 = 10.0
FOLLOWING_DELAY_S = 0.5
FOLLOWING_RANGE_M = 70.0  # further off, a car is under eight pixels wide


class Pose(Protocol):
    """What a pilot reads of the car: its telemetry, or a stored step."""

    @property
    def x_m(self) -> float: ...
    @property
    def y_m(self) -> float: ...
    @property
    def heading_rad(self) -> float: ...
    @property
    def speed_mps(self) -> float: ...
    @property
    def station_m(self) -> float: ...
    @property
    def offset_m(self) -> float: ...
    @property
    def angle_rad(self) -> float: ...


class Pilot:
    def __init__(self, road: Road, grip: Grip = COMFORTABLE, margin_m: float = EDGE_MARGIN_M) -> None:
        self._road = road
        self.offsets_m = racing_offsets_m(road, margin_m)
        line_xy = road.beside(self.offsets_m)
        curvature = curvature_per_m(line_xy)
        self.speeds_mps = self._refine(plan_speeds_mps(road, line_xy, curvature, grip))
        # Plain lists: indexing them is several times faster than indexing arrays.
        self._line_xy, self._normal_rad = line_xy.tolist(), (road.heading_rad + math.pi / 2).tolist()
        self._curvature, self._speeds, self._offsets = (
            values.tolist() for values in (curvature, self.speeds_mps, self.offsets_m)
        )

    def _refine(self, planned_mps: Floats) -> Floats:
        return planned_mps

    def controls(self, car: Pose, pace_mps: float, shift_m: float = 0) -> Controls:
        """Pursue the racing line, moved left by `shift_m`, at the given pace."""
        road, speed_mps = self._road, max(car.speed_mps, 0)
        position = (car.station_m + LOOK_AHEAD_M + LOOK_AHEAD_S * speed_mps) / road.spacing_m
        index, share = int(position) % len(self._line_xy), position % 1
        (x0, y0), (x1, y1) = self._line_xy[index], self._line_xy[(index + 1) % len(self._line_xy)]
        dx = x0 + share * (x1 - x0) + shift_m * math.cos(self._normal_rad[index]) - car.x_m
        dy = y0 + share * (y1 - y0) + shift_m * math.sin(self._normal_rad[index]) - car.y_m
        leftward_m = dy * math.cos(car.heading_rad) - dx * math.sin(car.heading_rad)
        pursuit_per_m = 2 * leftward_m / (dx * dx + dy * dy)
        # The nose points into a fast bend, which hides part of the turn from the pursuit.
        bend_per_m = self._curvature[road.index(car.station_m + 0.2 * speed_mps)]
        wheel_rad = math.atan(WHEELBASE_M * pursuit_per_m) + UNDERSTEER_S2_PER_M * speed_mps**2 * bend_per_m
        steering = min(max(wheel_rad / STEERING_LOCK_RAD, -1.0), 1.0)
        return Controls(steering, math.tanh(THROTTLE_PER_MPS * (pace_mps - car.speed_mps)))

    def road_pace_mps(self, car: Pose) -> float:
        """The speed to aim for on a clear road: the plan's, less when the car is out of place."""
        index = self._road.index(car.station_m)
        planned_mps: float = self._speeds[index]
        ahead = (index + 2) % len(self._offsets)
        line_angle_rad = (self._offsets[ahead] - self._offsets[index]) / (2 * self._road.spacing_m)
        astray_m = abs(car.offset_m - self._offsets[index])
        askew_rad = abs(car.angle_rad + line_angle_rad)
        caution = 1 + 0.04 * max(astray_m - 1, 0) + 2.0 * max(askew_rad - 0.1, 0)
        return planned_mps / caution


_pilots: WeakValueDictionary[Road, Pilot] = WeakValueDictionary()


def pilot_for(road: Road) -> Pilot:
    """The road's pilot, shared for as long as anyone keeps it."""
    return _pilots.get(road) or _pilots.setdefault(road, Pilot(road))


def gap_ahead_m(road: Road, car: Telemetry, others: Iterable[Telemetry]) -> float:
    """Bumper to bumper along the road, to the nearest car ahead."""
    ahead_m = ((other.station_m - car.station_m) % road.length_m for other in others if other is not car)
    return min(ahead_m, default=math.inf) - CAR_LENGTH_M


def following_pace_mps(gap_m: float) -> float:
    """The speed from which the car can stop short of the one ahead, even if that one is standing."""
    if gap_m > FOLLOWING_RANGE_M:
        return math.inf
    lag_mps = FOLLOWING_BRAKE_MPS2 * FOLLOWING_DELAY_S
    return math.sqrt(max(lag_mps**2 + 2 * FOLLOWING_BRAKE_MPS2 * (gap_m - STANDING_GAP_M), 0)) - lag_mps
