"""An offline page with a time slider."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from agent import pages
from agent.replay.scene import Car
from agent.runs.reliving import can_relive, frames
from preprocessing import jpeg

# Over all runs, about 30 MB. Longer replays keep every step of the traces and thin out the camera.
MAX_PICTURES = 3000
PICTURE_WIDTH = 400


def save_page(cars: Sequence[Car], path: Path) -> None:
    every = math.ceil(sum(len(car.run.steps) for car in cars if not car.is_reference) / MAX_PICTURES)
    road = cars[0].run.road
    edges = [edge[::2].round(1).tolist() for edge in (road.left_xy, road.right_xy)]
    data = {"edges": edges, "cars": [_describe(car, every) for car in cars]}
    pages.render("replay.html", path, title=cars[0].run.header.track_title, data=data)


def _describe(car: Car, every: int) -> dict[str, Any]:
    run, views = car.run, []
    if not car.is_reference and (run.header.frames or can_relive(run)):
        for frame in frames(run, range(0, len(run.steps), every)):
            scale = PICTURE_WIDTH / frame.shape[1]
            small = np.asarray(cv2.resize(frame, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), np.uint8)
            views.append(pages.data_url(jpeg.encode(small, 60), "jpeg"))
    return {
        "label": car.label,
        "colour": car.css_colour,
        "rate": run.header.kept_hz,
        "views": views,
        "stepsPerView": every,
        "failures": [[step.x_m, step.y_m, f"{step.failure} at {step.time_s:.1f} s"] for step in car.failures],
        **{name: run.column(name).round(3).tolist() for name in ("x_m", "y_m", "distance_m", "speed_mps", "steering")},
    }
