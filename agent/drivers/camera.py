"""Drivers that are given the frame and the speed, and nothing else."""

from collections.abc import Callable
from pathlib import Path

from agent.drivers.base import Driver
from models.policy import Policy
from preprocessing.inputs import Image
from torcs_bridge import Camera, Controls, Observation
from torcs_bridge.pilot import pilot_for
from tracks import Road

HELD_SPEED_MPS = 30.0


class FunctionDriver(Driver):
    """Wraps `function(frame, speed_mps) -> (steering, throttle)`."""

    def __init__(self, function: Callable[[Image, float], tuple[float, float]], name: str) -> None:
        self._function, self.name = function, name

    def __call__(self, observation: Observation) -> Controls:
        assert observation.frame is not None
        answer = self._function(observation.frame, observation.car.speed_mps)
        try:
            steering, throttle = answer
            return Controls(float(steering), float(throttle))
        except (TypeError, ValueError) as error:
            raise ValueError(f"{self.name} must return two numbers, steering and throttle, not {answer!r}.") from error


class ModelDriver(FunctionDriver):
    def __init__(self, model: str | Path) -> None:
        self.policy = Policy(model)
        super().__init__(self.policy, self.policy.name)
        self.model = self.policy.locator
        card = self.policy.card
        self.camera, self.rate_hz = Camera(**card.camera), card.rate_hz  # type: ignore[arg-type]
        self.wanted_pixels = card.input.wanted_pixels()

    def start(self, road: Road) -> None:
        self._pilot = pilot_for(road)

    def __call__(self, observation: Observation) -> Controls:
        controls = super().__call__(observation)
        if self.policy.card.training.steering_only:
            # The crop-and-merge paper's model has no throttle, so its speed is held for it.
            pilot, car = self._pilot, observation.car
            held = pilot.controls(car, min(HELD_SPEED_MPS, pilot.road_pace_mps(car)))
            return Controls(controls.steering, held.throttle)
        return controls
