"""Pushing a driver into states that it must recover from. The label stays clean."""

import math
import random

from agent.referee import Placement
from torcs_bridge import Controls, Observation
from torcs_bridge.pilot import (
    LOOK_AHEAD_M,
    LOOK_AHEAD_S,
    STEERING_LOCK_RAD,
    WHEELBASE_M,
    following_pace_mps,
    gap_ahead_m,
    pilot_for,
)
from tracks import Road

EDGE_CLEARANCE_M = 1.6
EASING_S = 0.6


class Disturbance:
    def __init__(self, road: Road, seed: int, noise: float, scatter_s: float | None) -> None:
        self._road, self._pilot, self._chance = road, pilot_for(road), random.Random(seed)
        self._noise, self._scatter_s = noise, scatter_s
        self._wanted_m = self._push_m = self._pushed_s = self._push_until_s = self._scattered_s = 0.0

    def apply(self, controls: Controls, observation: Observation) -> Controls:
        """Add bursts of steering, sized to move the car a few metres sideways at any speed."""
        if not self._noise:
            return controls
        car, chance = observation.car, self._chance
        if car.time_s >= self._push_until_s:
            self._wanted_m = self._noise * chance.choice([0, chance.gauss(0, self._road.width_m / 5)])
            self._push_until_s = car.time_s + chance.uniform(0.6, 2.0)
        line_m = self._pilot.offsets_m[self._road.index(car.station_m)]
        room_m = self._road.width_m / 2 - EDGE_CLEARANCE_M
        # Eased in: a sudden push at racing speed spins the car.
        self._push_m += (self._wanted_m - self._push_m) * (1 - math.exp((self._pushed_s - car.time_s) / EASING_S))
        self._pushed_s = car.time_s
        push_m = min(max(self._push_m, -room_m - line_m), room_m - line_m)
        reach_m = LOOK_AHEAD_M + LOOK_AHEAD_S * abs(car.speed_mps)
        push = 2 * WHEELBASE_M * float(push_m) / reach_m**2 / STEERING_LOCK_RAD
        return Controls(min(max(controls.steering + min(max(push, -0.4), 0.4), -1), 1), controls.throttle)

    def scatter(self, observation: Observation) -> Placement | None:
        """Now and then, a random start across the road, at a random heading and speed."""
        _, car, others = observation
        if self._scatter_s is None or car.time_s < self._scattered_s + self._scatter_s:
            return None
        self._scattered_s = car.time_s
        chance, road = self._chance, self._road
        gap_m = gap_ahead_m(road, car, others)
        new_gap_m = max(math.exp(chance.uniform(0.5, 4.5)), gap_m - 40)
        shift_m = max(gap_m - new_gap_m, -30) if gap_m < 200 else 0
        station_m = car.station_m + shift_m
        pace_mps = min(self._pilot.speeds_mps[road.index(station_m)], following_pace_mps(gap_m - shift_m))
        speed_mps = max(float(pace_mps), 0) * chance.choice([0.05, 0.5, 0.7, 0.85, 1, 1])
        offset_m = chance.uniform(-1, 1) * (road.width_m / 2 - 0.6)
        angle_rad = chance.gauss(0, 3 / (speed_mps + 8))
        return station_m, offset_m, angle_rad, speed_mps
