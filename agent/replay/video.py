"""The first run's camera, beside every car on the map."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from agent import pictures
from agent.replay.scene import Car
from agent.runs.reliving import frames
from preprocessing.inputs import Image

MAP_WIDTH = 340


def save_replay_video(cars: Sequence[Car], path: Path) -> None:
    pictures.save_video(_pictures(cars), path, cars[0].run.header.kept_hz)


def _pictures(cars: Sequence[Car]) -> Iterator[Image]:
    run = cars[0].run
    legend = pictures.blank(MAP_WIDTH, min(18 * len(cars) + 8, run.header.camera.height // 2))
    minimap = pictures.Minimap(run.road, MAP_WIDTH, run.header.camera.height + 40 - len(legend))
    for row, car in enumerate(cars):
        pictures.write(legend, car.label, 8, 18 * row + 16, car.colour)
        for failure in car.failures:
            cv2.drawMarker(
                minimap.picture,
                minimap.pixel(failure.x_m, failure.y_m),
                pictures.FAILURE,
                cv2.MARKER_TILTED_CROSS,
                10,
                2,
            )
    for step, frame in zip(run.steps, frames(run, range(len(run.steps))), strict=False):
        places = [(car.at(step.time_s).x_m, car.at(step.time_s).y_m, car.colour) for car in reversed(cars)]
        view = np.vstack([frame, pictures.controls_bar(frame.shape[1], step.steering, step.throttle, step.speed_mps)])
        yield np.hstack([view, np.vstack([minimap.with_cars(places), legend])])
