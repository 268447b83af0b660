"""What the loop needs of a driver."""

from abc import ABC, abstractmethod
from typing import Literal

from torcs_bridge import Camera, Controls, Observation
from torcs_bridge.drawing import Mask
from tracks import Road


class Driver(ABC):
    """Maps an observation to controls. Subclass it and pass an instance to `agent.loop.drive`."""

    name: str
    sees = True  # whether it needs frames
    wanted_pixels: Mask | None = None
    camera = Camera()
    rate_hz = 10.0
    robot: str | None = None
    model: str | None = None
    demonstrates: Literal["applied", "label"] = "label"

    def start(self, road: Road) -> None:  # noqa: B027  (optional)
        """Called before the first step."""

    def close(self) -> None:  # noqa: B027  (optional)
        """Called after the last."""

    def stand_in_for(self, driver: Driver) -> None:
        """Take another driver's identity, to wrap it."""
        self.name, self.robot, self.model = driver.name, driver.robot, driver.model
        self.camera, self.rate_hz, self.demonstrates = driver.camera, driver.rate_hz, driver.demonstrates

    @abstractmethod
    def __call__(self, observation: Observation) -> Controls: ...
