"""What goes to a car and what comes back."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Frame = NDArray[np.uint8]


class Controls(NamedTuple):
    """Both in [-1, 1]. Steering is +1 left; throttle below 0 brakes. The car changes gear and limits slip."""

    steering: float
    throttle: float


class RawControls(NamedTuple):
    """TORCS's own pedals and gear lever, with no help from the car."""

    steering: float = 0.0
    accelerator: float = 0.0
    brake: float = 0.0
    clutch: float = 0.0
    gear: int = 1


class Telemetry(NamedTuple):
    time_s: float
    x_m: float
    y_m: float
    z_m: float
    heading_rad: float
    pitch_rad: float  # positive with the nose down
    roll_rad: float  # positive with the left side up
    speed_mps: float
    side_speed_mps: float
    vertical_speed_mps: float
    offset_m: float  # from the centre line, positive to the left
    angle_rad: float  # the road's heading minus the car's
    station_m: float  # along the centre line from the start line
    distance_m: float  # the same, counted over laps; negative on the grid
    laps: float
    lap_time_s: float
    last_lap_time_s: float
    rank: float
    damage: float
    wrecked: float
    touched_car: float  # during the last step
    steering: float  # as the car last applied it
    throttle: float
    gear: float
    engine_radps: float
    fuel_l: float
    skill: float
    front_right_radps: float
    front_left_radps: float
    rear_right_radps: float
    rear_left_radps: float


class Observation(NamedTuple):
    frame: Frame | None  # RGB, top row first
    car: Telemetry
    others: tuple[Telemetry, ...]
