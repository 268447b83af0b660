"""The simulator's state under SCR's names and units."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from torcs_bridge.sensors import RangeFinder, opponent_ranges_m
from torcs_bridge.settings import Camera
from torcs_bridge.simulator import Simulator

KMH_PER_MPS = 3.6
FOCUS_EVERY_S = 1.0
# TORCS's own road view, at gym_torcs's size.
VISION_CAMERA = Camera(64, 64, height_m=0.95)


class Readings:
    """Make one after each reset."""

    def __init__(self, simulator: Simulator, angles_deg: Sequence[float]) -> None:
        self._simulator, self._angles_deg = simulator, tuple(angles_deg)
        self._track, self._focus = RangeFinder(simulator.road), RangeFinder(simulator.road)
        self._start_m = simulator.observation.car.distance_m
        self._focused_s = -FOCUS_EVERY_S

    def __call__(self, focus_deg: float | None = None) -> dict[str, Any]:
        observation, road = self._simulator.observation, self._simulator.road
        frame, car, _ = observation
        focus = np.full(5, -1.0)
        if focus_deg is not None and abs(focus_deg) <= 90 and car.time_s >= self._focused_s + FOCUS_EVERY_S - 1e-6:
            focus, self._focused_s = self._focus(car, [focus_deg + step for step in range(-2, 3)]), car.time_s
        readings = {
            "angle": car.angle_rad,
            "curLapTime": car.lap_time_s,
            "damage": car.damage,
            "distFromStart": car.station_m,
            "distRaced": car.distance_m - self._start_m,
            "fuel": car.fuel_l,
            "gear": car.gear,
            "lastLapTime": car.last_lap_time_s,
            "opponents": opponent_ranges_m(observation),
            "racePos": car.rank,
            "rpm": car.engine_radps * 10,
            "speedX": car.speed_mps * KMH_PER_MPS,
            "speedY": car.side_speed_mps * KMH_PER_MPS,
            "speedZ": car.vertical_speed_mps * KMH_PER_MPS,
            "track": self._track(car, self._angles_deg),
            "trackPos": 2 * car.offset_m / road.width_m,
            "wheelSpinVel": np.array(car[-4:]),
            "z": car.z_m - road.surface_height_m(car.station_m, car.offset_m),
            "focus": focus,
            "lap": car.laps + 1,
        }
        return readings if frame is None else {**readings, "img": frame[::-1].reshape(-1)}
