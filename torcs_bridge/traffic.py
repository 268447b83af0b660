"""Seeded cars in the driver's lane that cruise, dawdle, brake and stop."""

import math
import random
from collections.abc import Iterator
from typing import NamedTuple

from torcs_bridge.pilot import following_pace_mps, gap_ahead_m, pilot_for
from torcs_bridge.state import Controls, Observation, Telemetry
from tracks import Road

FIRST_GAP_M = 45.0
SPACING_M = 90.0
CORNERING_SHARE = 0.8
STANDING_MPS = 0.5
STOP_S = (3.0, 8.0)


class Order(NamedTuple):
    controls: Controls
    put_back_at: tuple[float, float] | None  # station and offset


class Act(NamedTuple):
    pace_mps: float
    hardest_brake: float
    hold_s: float  # counted from when the car has slowed to the pace


class Script:
    """One car's endless sequence of acts, with a cruise between each two hazards."""

    def __init__(self, seed: int, place: int) -> None:
        self._acts = self._write(random.Random(f"{seed}/{place}"), place)
        self._act, self._until_s = next(self._acts), math.inf

    def act(self, car: Telemetry) -> Act:
        if car.time_s >= self._until_s:
            self._act, self._until_s = next(self._acts), math.inf
        slowed_mps = self._act.pace_mps * 1.1 + STANDING_MPS
        if self._until_s == math.inf and car.speed_mps <= slowed_mps:
            self._until_s = car.time_s + self._act.hold_s
        return self._act

    @staticmethod
    def _write(chance: random.Random, place: int) -> Iterator[Act]:
        while True:
            slow = Act(chance.uniform(7, 13), 0.1, chance.uniform(3, 7))
            braking = Act(chance.uniform(3, 8), 0.5, 0.5)
            stopped = Act(0, chance.uniform(0.15, 0.4), chance.uniform(*STOP_S))
            for hazard in chance.sample([slow, braking, stopped], 3):
                # Cars further up the road cruise for longer, or the whole queue would hardly move.
                yield Act(chance.uniform(22, 30), 1, chance.uniform(10, 20) * place**2)
                yield hazard


class Traffic:
    def __init__(self, road: Road, count: int, seed: int, start_m: float) -> None:
        self._road, self._start_m = road, start_m
        if count:  # an empty track needs no racing line
            self._pilot = pilot_for(road)
        self._scripts = [Script(seed, place) for place in range(1, count + 1)]

    def grid(self) -> list[tuple[float, float]]:
        count = len(self._scripts)
        spacing_m = min(SPACING_M, (self._road.length_m - 2 * FIRST_GAP_M) / max(count, 1))
        return [self._in_lane(self._start_m + FIRST_GAP_M + index * spacing_m) for index in range(count)]

    def drive(self, observation: Observation) -> Iterator[Order]:
        pilot, everyone = self._pilot, (observation.car, *observation.others)
        for car, script in zip(observation.others, self._scripts, strict=True):
            act = script.act(car)
            safe_mps = min(
                CORNERING_SHARE * pilot.road_pace_mps(car), following_pace_mps(gap_ahead_m(self._road, car, everyone))
            )
            steering, safe_throttle = pilot.controls(car, safe_mps)
            wish = math.tanh(act.pace_mps - car.speed_mps) if act.pace_mps else -1.0
            throttle = min(safe_throttle, max(wish, -act.hardest_brake), 0.6)
            lost = car.wrecked or abs(car.offset_m) > self._road.width_m / 2 or abs(car.angle_rad) > 1
            yield Order(Controls(steering, throttle), self._in_lane(car.station_m + 10) if lost else None)

    def _in_lane(self, station_m: float) -> tuple[float, float]:
        return station_m, float(self._pilot.offsets_m[self._road.index(station_m)])
