"""Noticing failures, and choosing where the car goes back on the road."""

from collections import deque

from torcs_bridge import Simulator
from torcs_bridge.pilot import CAR_LENGTH_M, gap_ahead_m, pilot_for

STEERING_FAILURES = ("off-road", "wrong-way", "wrecked")
THROTTLE_FAILURES = ("too-fast", "collision", "standstill")

STANDING_MPS = 0.5
STANDSTILL_AFTER_S = 3.0
CLEAR_ROAD_M = 20.0
# The teacher keeps about this much in hand, so above it the teacher could not have made the bend either.
TOO_FAST_SHARE = 1.15
TOO_FAST_MEMORY_S = 1.5
RESTART_MPS = 8.0
RESTART_GAP_M = 15.0

Placement = tuple[float, float, float, float]


class Referee:
    def __init__(self, simulator: Simulator) -> None:
        self._simulator, self._road, self._pilot = simulator, simulator.road, pilot_for(simulator.road)
        self._too_fast: deque[bool] = deque(maxlen=round(TOO_FAST_MEMORY_S * simulator.settings.rate_hz) + 1)
        self._ongoing: set[str] = set()
        self._moved_s = 0.0
        self.times_off_road = 0

    def judge(self) -> str | None:
        """The failure that began in the last step, if any."""
        simulator = self._simulator
        _, car, others = simulator.observation
        planned_mps = self._pilot.speeds_mps[self._road.index(car.station_m)]
        self._too_fast.append(car.speed_mps > TOO_FAST_SHARE * planned_mps)
        gap_m = gap_ahead_m(self._road, car, others)
        if abs(car.speed_mps) > STANDING_MPS or gap_m < CLEAR_ROAD_M:
            self._moved_s = car.time_s
        checks = {
            "off-road": simulator.off_road,
            "collision": car.touched_car and gap_m < CAR_LENGTH_M,
            "wrong-way": simulator.end == "wrong-way",
            "wrecked": simulator.end == "wrecked",
            "standstill": simulator.end == "stuck" or car.time_s - self._moved_s >= STANDSTILL_AFTER_S,
        }
        begun = next((name for name, holds in checks.items() if holds and name not in self._ongoing), None)
        self._ongoing = {name for name, holds in checks.items() if holds}
        if begun == "off-road":
            self.times_off_road += 1
            return "too-fast" if any(self._too_fast) else begun
        return begun

    def restart(self) -> Placement:
        """On the racing line and rolling, or at rest well behind a car that is in the way."""
        _, car, others = self._simulator.observation
        gap_m = gap_ahead_m(self._road, car, others)
        station_m = car.station_m - max(RESTART_GAP_M - gap_m, 0)
        self._ongoing, self._moved_s = set(), car.time_s
        self._too_fast.clear()
        offset_m = float(self._pilot.offsets_m[self._road.index(station_m)])
        return station_m, offset_m, 0.0, RESTART_MPS if gap_m > 2 * RESTART_GAP_M else 0.0
