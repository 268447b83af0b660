"""Whether the maps are true: does the output depend on what they mark, and do they mark the car ahead?"""

import re
from collections.abc import Sequence
from itertools import product
from statistics import fmean
from typing import Any

import numpy as np

from agent.batch import Progress, quiet
from agent.explain.captions import Captioner
from agent.explain.moments import Explainer, Moment, spread
from agent.scoring import FORCED_BRAKE
from models.policy import Policy
from preprocessing.inputs import SIDE, Floats
from torcs_bridge import Camera, Telemetry

BLANKED_SHARE = 0.1
BLANKED_FRAMES, RANDOM_PLACES, BRAKING_FRAMES, CAPTIONED_FRAMES = 150, 5, 100, 12
# From the centre of mass: the default car's box, and its camera's mast.
CAR_CORNERS_M = np.array(list(product((-2.26, 2.26), (-0.97, 0.97), (-0.25, 0.85))))
CAMERA_AHEAD_M, CENTRE_OF_MASS_HEIGHT_M = 0.8, 0.25
NEAR_PX = 15
NAMES_A_CAR = re.compile(r"\b(cars?|vehicles?|trucks?|vans?|automobiles?|taxis?|suv)\b", re.IGNORECASE)


def measure(
    explainers: Sequence[Explainer], captioner: Captioner | None = None, progress: Progress = quiet
) -> dict[str, Any]:
    changes, misses_px, named = [], [], []
    for done, explainer in enumerate(explainers, 1):
        steps, chance = explainer.run.steps, np.random.default_rng(0)
        blanked = spread(range(len(steps)), BLANKED_FRAMES)
        braking = spread(
            [
                n
                for n, s in enumerate(steps)
                if s.held_up and s.speed_mps > 1 and max(s.throttle, s.label_throttle) < FORCED_BRAKE
            ],
            BRAKING_FRAMES,
        )
        captioned = spread(braking, CAPTIONED_FRAMES)
        for moment in explainer.moments(blanked | braking):
            if moment.number in blanked:
                changes.append(blanking_changes(explainer.policy, moment, chance))
            if moment.number in braking and moment.observation:
                _, car, others = moment.observation
                ahead = min(others, key=lambda other: (other.station_m - car.station_m) % explainer.run.road.length_m)
                low, high = car_box(explainer.run.header.camera, car, ahead)
                misses_px.append(float(np.hypot(*(np.clip(moment.peak_xy, low, high) - moment.peak_xy))))
                if captioner and moment.number in captioned:
                    named.append(
                        (misses_px[-1] == 0, bool(NAMES_A_CAR.search(captioner(moment.frame, moment.peak_xy)[0])))
                    )
        progress("Measuring", done, len(explainers))
    attended, elsewhere = np.mean(changes, axis=0).tolist()
    return {
        "frames": len(changes),
        "attended_change": attended,
        "random_change": elsewhere,
        "blanking_ratio": attended / elsewhere if elsewhere else None,
        "braking_frames": len(misses_px),
        "peak_on_car": _share([miss == 0 for miss in misses_px]),
        "peak_near_car": _share([miss <= NEAR_PX for miss in misses_px]),
        "captioned_frames": len(named),
        "caption_names_car": _share([names for _, names in named]),
        "caption_names_car_when_peak_on_car": _share([names for on_car, names in named if on_car]),
    }


def blanking_changes(policy: Policy, moment: Moment, chance: np.random.Generator) -> tuple[float, float]:
    """|Δ steering| + |Δ throttle| from blanking the most attended tenth, and the same shape moved at random."""
    mask = np.zeros(SIDE * SIDE, bool)
    mask[np.argsort(moment.input_heat, axis=None)[-round(BLANKED_SHARE * SIDE * SIDE) :]] = True
    grey = moment.image.mean(axis=(0, 1)).astype(np.uint8)

    def change(shift: Sequence[int]) -> float:
        blanked = np.where(np.roll(mask.reshape(SIDE, SIDE, 1), shift, (0, 1)), grey, moment.image)
        return float(np.abs(np.subtract(policy.predict(blanked, moment.speed_mps), moment.controls)).sum())

    return change((0, 0)), fmean(change(shift) for shift in chance.integers(SIDE, size=(RANDOM_PLACES, 2)).tolist())


def car_box(camera: Camera, viewer: Telemetry, other: Telemetry) -> tuple[Floats, Floats]:
    """The top left and bottom right of another car in the frame, from the simulator's own poses."""
    world = CAR_CORNERS_M @ _axes(other) + (other.x_m - viewer.x_m, other.y_m - viewer.y_m, other.z_m - viewer.z_m)
    ahead, left, up = (world @ _axes(viewer).T - (CAMERA_AHEAD_M, 0, camera.height_m - CENTRE_OF_MASS_HEIGHT_M)).T
    pixels = (
        np.array([camera.width, camera.height]) / 2
        - camera.focal_px * np.column_stack([left, up]) / ahead.clip(0.1)[:, None]
    )
    return pixels.min(axis=0), pixels.max(axis=0)


def _axes(car: Telemetry) -> Floats:
    """The car's forward, left and up directions as rows."""
    cos, sin = np.cos(car.heading_rad), np.sin(car.heading_rad)
    tilted = np.array([[1, 0, -car.pitch_rad], [0, 1, car.roll_rad], [car.pitch_rad, -car.roll_rad, 1]])
    return np.asarray(tilted @ [[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])


def _share(flags: Sequence[bool]) -> float | None:
    return fmean(flags) if flags else None
