"""Driving in real time, in a window."""

import cv2
import numpy as np

from agent import pictures
from agent.drivers.base import Driver
from agent.drivers.camera import ModelDriver
from models.policy import Policy
from preprocessing.inputs import SIDE
from torcs_bridge import Controls, Observation
from torcs_bridge.screen import Screen
from tracks import Road

LAMP = (255, 210, 60)


class Window:
    """The camera and the controls, beside the model's input and a map."""

    def __init__(self, rate_hz: float, policy: Policy | None = None) -> None:
        self._screen, self._policy = Screen(rate_hz), policy
        self.close = self._screen.close

    def start(self, road: Road, frame_height: int) -> None:
        self._map = pictures.Minimap(road, SIDE, max(frame_height + 40 - SIDE, SIDE))

    def show(self, observation: Observation, controls: Controls) -> None:
        frame, car, others = observation
        assert frame is not None
        corner = self._policy.card.input(frame) if self._policy else pictures.blank(SIDE, SIDE)
        if self._policy and self._policy.card.attention_grid:
            frame = pictures.with_heat(frame, self._policy.card.input.spread_over_frame(self._policy.attention()))
        view = np.vstack([frame, pictures.controls_bar(frame.shape[1], *controls, car.speed_mps)])
        side = np.vstack(
            [corner, self._map.with_cars([*((c.x_m, c.y_m, pictures.WHITE) for c in others), (car.x_m, car.y_m, LAMP)])]
        )
        pictures.write(side, f"lap {car.laps + 1:.0f}   {car.lap_time_s:.1f} s", 8, SIDE + 16)
        self._screen.show(np.hstack([view, cv2.resize(side, (SIDE, len(view)))]))


class Watched(Driver):
    """Another driver, shown as it drives."""

    def __init__(self, driver: Driver) -> None:
        self.stand_in_for(driver)
        self._driver = driver
        self._window = Window(driver.rate_hz, driver.policy if isinstance(driver, ModelDriver) else None)

    def start(self, road: Road) -> None:
        self._driver.start(road)
        self._window.start(road, self.camera.height)

    def __call__(self, observation: Observation) -> Controls:
        controls = self._driver(observation)
        self._window.show(observation, controls)
        return controls

    def close(self) -> None:
        self._window.close()
