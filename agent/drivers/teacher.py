"""Our own driver, which knows the track and can label any state."""

import math
from typing import NamedTuple

from agent.drivers.base import Driver
from torcs_bridge import Controls, Observation
from torcs_bridge.pilot import following_pace_mps, gap_ahead_m, pilot_for
from tracks import Road


class Label(NamedTuple):
    controls: Controls
    road_pace_mps: float
    car_pace_mps: float | None  # None with no car in range
    gap_m: float | None


class Teacher(Driver):
    name = "teacher"
    sees = False

    def start(self, road: Road) -> None:
        self._road, self._pilot = road, pilot_for(road)

    def label(self, observation: Observation) -> Label:
        car = observation.car
        gap_m = gap_ahead_m(self._road, car, observation.others)
        road_mps, car_mps = self._pilot.road_pace_mps(car), following_pace_mps(gap_m)
        controls = self._pilot.controls(car, min(road_mps, car_mps))
        return Label(controls, road_mps, *((car_mps, gap_m) if math.isfinite(car_mps) else (None, None)))

    def __call__(self, observation: Observation) -> Controls:
        return self.label(observation).controls
