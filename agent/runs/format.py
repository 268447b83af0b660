"""What a run holds. docs/formats.md describes the container."""

import struct
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict

from preprocessing.conditions import Condition
from torcs_bridge import Camera

FORMAT_VERSION = 1
SUFFIX = ".mcap"
HEADER, ROAD, ENDING = "torcs-agent/header", "torcs-agent/road", "torcs-agent/ending"
STEP_TOPIC, CAMERA_TOPIC = "/step", "/camera"
JPEG_QUALITY = 80

# ROS 1's standard message, which MCAP viewers show as video.
IMAGE_SCHEMA_NAME = "sensor_msgs/CompressedImage"
IMAGE_SCHEMA = (
    "std_msgs/Header header\nstring format\nuint8[] data\n"
    + "=" * 80
    + "\nMSG: std_msgs/Header\nuint32 seq\ntime stamp\nstring frame_id\n"
)
# Sequence, seconds, nanoseconds, an empty frame id, the format, and the picture's length.
IMAGE_PREFIX = struct.Struct("<IIIII4sI")


class RunError(ValueError):
    """A file is not a run that this version can read."""


class Header(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    format_version: int = FORMAT_VERSION
    track: str
    track_title: str
    track_locator: str  # the name of an installed track, or a folder
    driver: str
    robot: str | None
    model: str | None  # a bundled model's input kind, or a path
    # A robot or a person demonstrates its own controls. Any other run teaches the teacher's label.
    demonstrates: Literal["applied", "label"]
    car: str
    skill: int
    fuel_l: float
    camera: Camera
    rate_hz: float
    seed: int
    laps: int
    opponents: int
    condition: Condition
    frames: bool
    keep_every: int  # above 1, the steps between those in the file were not kept

    @property
    def kept_hz(self) -> float:
        return self.rate_hz / self.keep_every


class Step(NamedTuple):
    """One observation, and the controls chosen on seeing it."""

    time_s: float
    lap: int  # from 1
    x_m: float
    y_m: float
    z_m: float
    heading_rad: float
    speed_mps: float
    offset_m: float
    angle_rad: float
    station_m: float
    distance_m: float
    damage: float
    steering: float
    throttle: float
    label_steering: float
    label_throttle: float
    road_pace_mps: float  # the teacher aims for the lower of these two
    car_pace_mps: float | None  # None with no car in range
    gap_m: float | None  # to that car
    failure: str | None  # what went wrong just before this observation
    placed: tuple[float, float, float, float] | None  # the arguments of `put_back`, if it led to this observation

    @property
    def held_up(self) -> bool:
        """Whether the car ahead sets the teacher's pace."""
        return self.car_pace_mps is not None and self.car_pace_mps < self.road_pace_mps


class Ending(BaseModel):
    """Written last. A run without it was cut short."""

    end: str
    lap_times_s: list[float]
    damage: float
    off_road: int
    steps_per_s: float
