"""The Gymnasium environment `TorcsAgent-v0`."""

from pathlib import Path
from typing import Any, Literal, cast

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict, Space
from numpy.typing import NDArray

from torcs_bridge.screen import Screen
from torcs_bridge.sensors import DEFAULT_ANGLES_DEG, RANGE_M, SECTORS, RangeFinder, opponent_ranges_m
from torcs_bridge.settings import DEFAULT_CAR, Camera, Settings
from torcs_bridge.simulator import Simulator
from torcs_bridge.state import Controls, Frame

Arrays = dict[str, NDArray[Any]]

# Each sensor's length and bounds. A crash can pass them, so values are clipped.
SENSORS = {
    "speed_mps": (1, -200, 200),
    "side_speed_mps": (1, -200, 200),
    "offset_m": (1, -500, 500),
    "angle_rad": (1, -np.pi, np.pi),
    "engine_radps": (1, 0, 3000),
    "gear": (1, -1, 8),
    "wheel_radps": (4, -1000, 1000),
    "edge_ranges_m": (len(DEFAULT_ANGLES_DEG), -1, RANGE_M),
    "opponent_ranges_m": (SECTORS, 0, RANGE_M),
}


class TorcsAgentEnv(gymnasium.Env[Arrays, NDArray[np.float32]]):
    """Drive laps of a track in the real TORCS.

    Action: steering (+1 is left) and throttle (below 0 brakes), both in [-1, 1].

    Observation: a dictionary. "camera" gives `frame` (RGB, top row first) and `speed_mps`; "sensors" gives
    `SENSORS`; "both" gives both.

    Reward: metres gained along the road.

    Endings, named in `info["end"]`: `finished`, `off-road` (unless `end_off_road=False`), `stuck`, `wrong-way`
    and `wrecked` terminate; `time-limit` truncates. `reset(options={"track": …})` changes the track.
    """

    metadata = {"render_modes": ["rgb_array", "human"], "render_fps": 10}  # noqa: RUF012

    def __init__(
        self,
        track: str | Path = "g-track-1",
        observation: Literal["camera", "sensors", "both"] = "camera",
        frame_size: tuple[int, int] = (640, 370),
        rate_hz: float = 10,
        car: str = DEFAULT_CAR,
        opponents: int = 0,
        laps: int = 1,
        end_off_road: bool = True,
        render_mode: str | None = None,
    ) -> None:
        if observation not in ("camera", "sensors", "both"):
            raise ValueError(f"The observation must be camera, sensors or both, not {observation!r}.")
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise ValueError(f"The render mode must be rgb_array, human or None, not {render_mode!r}.")
        camera = Camera(*frame_size)
        self._sees, self._senses, self._end_off_road = observation != "sensors", observation != "camera", end_off_road
        self.simulator = Simulator(
            track, Settings(camera if self._sees or render_mode else None, rate_hz, laps, opponents, car=car)
        )
        self.render_mode, self.metadata = render_mode, {**self.metadata, "render_fps": rate_hz}
        self._screen = Screen(rate_hz) if render_mode == "human" else None

        names = list(SENSORS) if self._senses else ["speed_mps"]
        spaces = {name: Box(*SENSORS[name][1:], SENSORS[name][:1], np.float32) for name in names}
        self._low, self._high = (
            np.concatenate([getattr(box, side) for box in spaces.values()]) for side in ("low", "high")
        )
        stops = np.cumsum([SENSORS[name][0] for name in names]).tolist()
        self._slices = {name: slice(stop - SENSORS[name][0], stop) for name, stop in zip(names, stops, strict=True)}
        frame = {"frame": Box(0, 255, (camera.height, camera.width, 3), np.uint8)} if self._sees else {}
        self.observation_space = cast(Space[Arrays], Dict({**spaces, **frame}))
        self.action_space = Box(-1, 1, (2,), np.float32)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Arrays, dict[str, Any]]:
        super().reset(seed=seed)
        if unknown := set(options or ()) - {"track"}:
            raise ValueError(f"The only reset option is 'track', not {sorted(unknown)}.")
        self.simulator.reset(int(self.np_random.integers(2**31)), (options or {}).get("track"))
        self._distance_m = self.simulator.observation.car.distance_m
        self._range_finder = RangeFinder(self.simulator.road)
        return self._observe(), self._info(None)

    def step(self, action: NDArray[np.float32]) -> tuple[Arrays, float, bool, bool, dict[str, Any]]:
        values = np.asarray(action, float)
        if values.shape != (2,):
            raise ValueError(f"An action is steering and throttle, of shape (2,), not {values.shape}.")
        simulator = self.simulator
        distance_m = simulator.step(Controls(*values.tolist())).car.distance_m
        gained_m, self._distance_m = distance_m - self._distance_m, distance_m
        end = simulator.end or ("off-road" if self._end_off_road and simulator.off_road else None)
        return self._observe(), gained_m, end not in (None, "time-limit"), end == "time-limit", self._info(end)

    def render(self) -> Frame | None:
        frame = self.simulator.observation.frame
        return frame.copy() if frame is not None and self.render_mode == "rgb_array" else None

    def close(self) -> None:
        self.simulator.close()
        if self._screen:
            self._screen.close()

    def _observe(self) -> Arrays:
        observation = self.simulator.observation
        frame, car, _ = observation
        parts: list[Any] = [[car.speed_mps]]
        if self._senses:
            scalars = [
                car.speed_mps,
                car.side_speed_mps,
                car.offset_m,
                car.angle_rad,
                car.engine_radps,
                car.gear,
                *car[-4:],
            ]
            parts = [scalars, self._range_finder(car, DEFAULT_ANGLES_DEG), opponent_ranges_m(observation)]
        values = np.minimum(np.maximum(np.concatenate(parts, dtype=np.float32), self._low), self._high)
        arrays: Arrays = {name: values[place] for name, place in self._slices.items()}
        if self._screen and frame is not None:
            self._screen.show(frame)
        return {**arrays, "frame": frame} if self._sees and frame is not None else arrays

    def _info(self, end: str | None) -> dict[str, Any]:
        car = self.simulator.observation.car
        names = ("time_s", "x_m", "y_m", "heading_rad", "distance_m", "laps", "last_lap_time_s", "damage")
        return {"end": end or "", "track": self.simulator.track.name, **{name: getattr(car, name) for name in names}}
