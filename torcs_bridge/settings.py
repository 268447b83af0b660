"""What a race is made of. Each class refuses values that TORCS cannot take."""

import math
from dataclasses import dataclass, field
from numbers import Integral

PHYSICS_HZ = 500
MAX_OPPONENTS = 20
MAX_LAPS = 1000
MAX_FRAME_SIDE = 4096
VERTICAL_FOV_DEG = 67.5  # of TORCS's road view, whatever the frame's size
DEFAULT_CAR = "car1-trb1"
REFERENCE_ROBOT = "berniw"
# The index at which each of TORCS's robots has the default car.
ROBOTS = {"berniw": 3, "bt": 2, "inferno": 3, "lliaw": 3, "olethros": 2, "tita": 3}


def require_whole(name: str, value: int, lowest: int, highest: int) -> None:
    if not isinstance(value, Integral) or not lowest <= value <= highest:
        raise ValueError(f"{name} must be a whole number from {lowest} to {highest}, not {value!r}.")


@dataclass(frozen=True)
class Camera:
    """A level, forward camera fixed to the car, which itself is not drawn. The default is on a roof mast."""

    width: int = 640
    height: int = 370
    height_m: float = 2.2

    def __post_init__(self) -> None:
        require_whole("The frame's width", self.width, 8, MAX_FRAME_SIDE)
        require_whole("The frame's height", self.height, 8, MAX_FRAME_SIDE)
        if not 0.3 <= self.height_m <= 10:
            raise ValueError(f"A camera must be 0.3 to 10 m high, not {self.height_m}.")

    @property
    def focal_px(self) -> float:
        return self.height / 2 / math.tan(math.radians(VERTICAL_FOV_DEG) / 2)


@dataclass(frozen=True)
class Settings:
    camera: Camera | None = field(default_factory=Camera)  # None runs without frames
    rate_hz: float = 10.0
    laps: int = 1
    opponents: int = 0
    robot: str | None = None  # lets this TORCS robot drive
    car: str = DEFAULT_CAR
    tuned: bool = True  # False draws with TORCS's renderer as it is

    def __post_init__(self) -> None:
        require_whole("Laps", self.laps, 1, MAX_LAPS)
        require_whole("Opponents", self.opponents, 0, MAX_OPPONENTS)
        if not (1 <= self.rate_hz <= PHYSICS_HZ and math.isclose(self.physics_steps * self.rate_hz, PHYSICS_HZ)):
            raise ValueError(
                f"The control rate must divide the physics' {PHYSICS_HZ} Hz and be at least 1 Hz, "
                f"as 5, 10, 20 and 50 do; {self.rate_hz} does not."
            )
        if self.robot is not None and self.robot not in ROBOTS:
            raise ValueError(f"No robot is called {self.robot!r}; TORCS has {', '.join(ROBOTS)}.")
        if self.robot is not None and self.car != DEFAULT_CAR:
            raise ValueError(f"Robots drive {DEFAULT_CAR}, not {self.car}.")

    @property
    def physics_steps(self) -> int:
        return round(PHYSICS_HZ / self.rate_hz)
