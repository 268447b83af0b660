from agent.drivers.base import Driver
from torcs_bridge import Controls, Observation


class Robot(Driver):
    """One of TORCS's robots. It drives inside TORCS at 50 Hz; this reports its latest controls."""

    sees = False
    demonstrates = "applied"

    def __init__(self, name: str) -> None:
        self.name = self.robot = name

    def __call__(self, observation: Observation) -> Controls:
        return Controls(observation.car.steering, observation.car.throttle)
