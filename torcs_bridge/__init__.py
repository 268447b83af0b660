"""A lock-step bridge to the real TORCS. Importing it registers `TorcsAgent-v0` with Gymnasium."""

import gymnasium

from torcs_bridge.errors import SimulatorDied, SimulatorError, SimulatorHung
from torcs_bridge.settings import Camera, Settings
from torcs_bridge.simulator import Simulator, survey
from torcs_bridge.state import Controls, Observation, RawControls, Telemetry

__all__ = [
    "Camera",
    "Controls",
    "Observation",
    "RawControls",
    "Settings",
    "Simulator",
    "SimulatorDied",
    "SimulatorError",
    "SimulatorHung",
    "Telemetry",
    "survey",
]

gymnasium.register("TorcsAgent-v0", entry_point="torcs_bridge.environment:TorcsAgentEnv")
