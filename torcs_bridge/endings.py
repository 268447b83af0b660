"""When a race is over."""

import math

from torcs_bridge.pilot import gap_ahead_m
from torcs_bridge.state import Observation
from tracks import Road

STUCK_AFTER_S = 8.0
PROGRESS_M = 2.0
QUEUE_GAP_M = 20.0
WRONG_WAY_AFTER_S = 2.0
SLOWEST_AVERAGE_MPS = 3.0
GRACE_S = 60.0


class Endings:
    def __init__(self, road: Road, laps: int) -> None:
        self._road, self._laps = road, laps
        self._time_limit_s = GRACE_S + laps * road.length_m / SLOWEST_AVERAGE_MPS
        self._now_s = 0.0
        self.reason: str | None = None
        self.forgive()

    def forgive(self) -> None:
        """Forget that the car was stuck or turned round."""
        self._furthest_m = -math.inf
        self._progressed_s = self._faced_forward_s = self._now_s
        if self.reason not in ("finished", "time-limit"):
            self.reason = None

    def update(self, observation: Observation) -> None:
        car = observation.car
        self._now_s = car.time_s
        queueing = gap_ahead_m(self._road, car, observation.others) < QUEUE_GAP_M
        if car.distance_m > self._furthest_m + PROGRESS_M or queueing:
            self._furthest_m, self._progressed_s = car.distance_m, car.time_s
        if abs(car.angle_rad) < math.pi / 2:
            self._faced_forward_s = car.time_s

        if car.laps >= self._laps:
            self.reason = "finished"
        elif car.time_s >= self._time_limit_s:
            self.reason = "time-limit"
        elif car.wrecked:
            self.reason = "wrecked"
        elif car.time_s - self._faced_forward_s >= WRONG_WAY_AFTER_S:
            self.reason = "wrong-way"
        elif car.time_s - self._progressed_s >= STUCK_AFTER_S:
            self.reason = "stuck"
        else:
            self.reason = None
