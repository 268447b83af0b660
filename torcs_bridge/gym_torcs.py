"""gym_torcs's interface, so that its scripts run after changing their import."""

import math
from collections import namedtuple
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.spaces import Box

from torcs_bridge.errors import SimulatorError
from torcs_bridge.scr.readings import VISION_CAMERA, Readings
from torcs_bridge.settings import Settings
from torcs_bridge.simulator import Simulator
from torcs_bridge.state import RawControls

RATE_HZ = 5
ANGLES_DEG = (-90, -75, -60, -45, -30, -20, -15, -10, -5, 0, 5, 10, 15, 20, 30, 45, 60, 75, 90)
FOCUS_DEG = -90  # the first of the five that its client sends

Observation = namedtuple("Observation", "focus speedX speedY speedZ opponents rpm track wheelSpinVel")
VisionObservation = namedtuple("VisionObservation", "focus speedX speedY speedZ opponents rpm track wheelSpinVel img")


class TorcsEnv:
    """An action is steering, then acceleration, then gear. One step is 0.2 simulated seconds.

    The reward is `speedX` in km/h times cos(angle), or -1 on new damage or off the track. An episode ends
    off the track, facing backwards, or on too little progress after step 500. `readings` holds every SCR sensor.
    """

    terminal_judge_start = 500
    termination_limit_progress = 5
    default_speed = 50

    def __init__(
        self, vision: bool = False, throttle: bool = False, gear_change: bool = False, track: str | Path = "g-track-1"
    ) -> None:
        self.vision, self.throttle, self.gear_change = vision, throttle, gear_change
        self.action_space = Box(-1.0, 1.0, (2 if throttle else 1,))
        # One bound a field of the tuple, as gym_torcs declares it.
        bounds = [(0, 1), *[(-np.inf, np.inf)] * 3, (0, 1), (-np.inf, np.inf), (0, 1), (-np.inf, np.inf)]
        self.observation_space = Box(*np.array(bounds + [(0, 255)] * bool(vision), np.float32).T)
        self._simulator = Simulator(track, Settings(VISION_CAMERA if vision else None, RATE_HZ))
        self.readings: dict[str, Any] = {}

    def reset(self, relaunch: bool = False) -> Observation | VisionObservation:
        if relaunch:
            self.reset_torcs()
        self._simulator.reset()
        self._read = Readings(self._simulator, ANGLES_DEG)
        self.readings, self.time_step, self._accelerator = self._read(), 0, 0.2
        return self.get_obs()

    def step(self, u: Sequence[float]) -> tuple[Observation | VisionObservation, float, bool, dict[str, Any]]:
        self._require_reset()
        action = np.asarray(u, float).ravel().tolist()
        needed = 3 if self.gear_change else 2 if self.throttle else 1
        if len(action) < needed or not all(map(math.isfinite, action)):
            raise ValueError(f"An action is {needed} finite numbers (steering, acceleration, gear), not {u!r}.")
        accelerator = action[1] if self.throttle else self._cruise(action[0])
        # Its client turns a gear that is not a whole number from -1 to 6 into neutral.
        gear = (int(action[2]) if action[2] in range(-1, 7) else 0) if self.gear_change else 1
        damage_before = self.readings["damage"]
        self._simulator.step(RawControls(action[0], accelerator, gear=gear))
        now = self.readings = self._read(FOCUS_DEG)

        facing = math.cos(now["angle"])
        progress, off_track = now["speedX"] * facing, self._simulator.off_road
        too_slow = self.time_step > self.terminal_judge_start and progress < self.termination_limit_progress
        self.time_step += 1
        reward = -1.0 if off_track or now["damage"] > damage_before else progress
        return self.get_obs(), reward, off_track or too_slow or facing < 0, {}

    def get_obs(self) -> Observation | VisionObservation:
        self._require_reset()
        scales = dict.fromkeys(("speedX", "speedY", "speedZ"), self.default_speed)
        scales |= dict.fromkeys(("focus", "opponents", "track"), 200)
        values = [np.array(self.readings[name], np.float32) / scales.get(name, 1) for name in Observation._fields]
        return (
            VisionObservation._make([*values, self.readings["img"].reshape(-1, 3)])
            if self.vision
            else Observation._make(values)
        )

    def reset_torcs(self) -> None:
        self._simulator.close()
        self._simulator.reset()

    def end(self) -> None:
        self._simulator.close()

    def _require_reset(self) -> None:
        if not self.readings:
            raise SimulatorError("Call reset() first.")

    def _cruise(self, steering: float) -> float:
        """gym_torcs's cruise control: nudges towards the default speed, and helps from a standstill."""
        speed_kmh, wheels = self.readings["speedX"], self.readings["wheelSpinVel"]
        nudge = 0.01 if speed_kmh < self.default_speed - 50 * steering else -0.01
        launch = 1 / (speed_kmh + 0.1 or 0.1) if speed_kmh < 10 else 0
        wheelspin = 0.2 if wheels[2:].sum() - wheels[:2].sum() > 5 else 0
        self._accelerator = min(max(min(self._accelerator + nudge, 0.2) + launch - wheelspin, 0), 1)
        return float(self._accelerator)
