"""Our own driver, which knows the track and can label any state."""

from typing import NamedTuple

from agent.drivers.base import Driver
from torcs_bridge import Controls, Observation
from torcs_bridge.pilot import following_pace_mps, gap_ahead_m, pilot_for
from tracks import Road


class Label(NamedTuple):
    controls: Controls
    pace_mps: float
    gap_m: float | None  # to the car ahead, when that sets the pace


class Teacher(Driver):
    name = "teacher"
    sees = False

    def start(self, road: Road) -> None:
        self._road, self._pilot = road, pilot_for(road)

    def label(self, observation: Observation) -> Label:
        car = observation.car
        gap_m = gap_ahead_m(self._road, car, observation.others)
        clear_mps = self._pilot.road_pace_mps(car)
        pace_mps = min(clear_mps, following_pace_mps(gap_m))
        return Label(self._pilot.controls(car, pace_mps), pace_mps, gap_m if pace_mps < clear_mps else None)

    def __call__(self, observation: Observation) -> Controls:
        return self.label(observation).controls
