"""A person, with the arrow keys or WASD, a gamepad or a wheel."""

from typing import Any

from agent.drivers.base import Driver
from agent.drivers.watched import Window
from torcs_bridge import Controls, Observation
from torcs_bridge.screen import pygame_module
from tracks import Road

TURN_PER_S, RETURN_PER_S = 1.5, 3.0
DEAD_ZONE = 0.05
# SDL's numbers for a gamepad's triggers. A wheel has its accelerator and brake on the axes after its first.
GAMEPAD_PEDALS, WHEEL_PEDALS = (5, 2), (1, 2)


class Human(Driver):
    name = "human"
    demonstrates = "applied"

    def __init__(self) -> None:
        self._window, self._pygame = Window(self.rate_hz), pygame_module()
        self._pygame.joystick.init()
        self._stick = Stick(self._pygame.joystick.Joystick(0)) if self._pygame.joystick.get_count() else None
        self._controls, self._key_steering = Controls(0, 0), 0.0

    def start(self, road: Road) -> None:
        self._window.start(road, self.camera.height)

    def __call__(self, observation: Observation) -> Controls:
        # Shown first, so that the controls answer this frame.
        self._window.show(observation, self._controls)
        down = self._pygame.key.get_pressed()
        left, right, forward, back = (
            any(down[self._pygame.key.key_code(name)] for name in names)
            for names in (("left", "a"), ("right", "d"), ("up", "w"), ("down", "s"))
        )
        wanted = left - right
        limit = (TURN_PER_S if wanted * self._key_steering >= 0 and wanted else RETURN_PER_S) / self.rate_hz
        self._key_steering += min(max(wanted - self._key_steering, -limit), limit)
        steering, throttle = self._stick.read() if self._stick else (0.0, 0.0)
        # A key is all or nothing, so it turns the wheels less as the car goes faster.
        steering += self._key_steering * 10 / (10 + abs(observation.car.speed_mps))
        self._controls = Controls(steering, -1.0 if back else 1.0 if forward else throttle)
        return self._controls

    def close(self) -> None:
        self._window.close()


class Stick:
    """A gamepad or a wheel. Its pedals must be released when driving starts."""

    def __init__(self, joystick: Any) -> None:
        self._joystick, axes = joystick, joystick.get_numaxes()
        self._pedals = GAMEPAD_PEDALS if axes >= 6 else WHEEL_PEDALS[: max(axes - 1, 0)]
        self._released: dict[int, float] = {}

    def read(self) -> Controls:
        accelerator, brake, *_ = *map(self._pressed, self._pedals), 0.0, 0.0
        turn = self._joystick.get_axis(0)
        return Controls(-turn if abs(turn) > DEAD_ZONE else 0.0, accelerator - brake)

    def _pressed(self, axis: int) -> float:
        """Devices rest at either end of an axis, and SDL reports 0 until it first hears from one."""
        value = self._joystick.get_axis(axis)
        if abs(value) > 0.9:
            self._released.setdefault(axis, value)
        travel = abs(value - self._released.get(axis, value)) / 2
        return float(travel) if travel > DEAD_ZONE else 0.0
