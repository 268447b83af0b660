"""The one simulator object behind the drive loop, Gymnasium, gym_torcs and the SCR server."""

import math
from pathlib import Path
from typing import Self

import cv2
import numpy as np

import tracks
from torcs_bridge.drawing import Mask, plan_drawing
from torcs_bridge.endings import Endings
from torcs_bridge.errors import SimulatorError
from torcs_bridge.process import TorcsProcess
from torcs_bridge.settings import Settings
from torcs_bridge.state import Controls, Frame, Observation, RawControls, Telemetry
from torcs_bridge.traffic import Traffic
from tracks import Road, Track

MAX_PLACED_SPEED_MPS = 150
HALF_WIDTH_M, HALF_LENGTH_M = 1.05, 2.3


class Simulator:
    """A private TORCS that advances only when `step` is called.

    `reset` starts it, and starts it again after a `SimulatorError`. Every observation owns its memory.
    """

    road: Road
    observation: Observation

    def __init__(
        self, track: str | Path | Track, settings: Settings | None = None, wanted_pixels: Mask | None = None
    ) -> None:
        """Pixels outside `wanted_pixels`, a mask the size of the frame, may be left undrawn to save time."""
        self.track = tracks.find(track)
        self.settings = settings or Settings()
        self._rows, self._blocked = plan_drawing(self.settings.camera, wanted_pixels)
        self.drawing = True  # turn it off to pass quickly over steps whose frames are not needed
        self._torcs: TorcsProcess | None = None

    def reset(self, seed: int = 0, track: str | Path | Track | None = None) -> Observation:
        """Go back to the standing start. The seed decides what the traffic does."""
        wanted = self.track if track is None else tracks.find(track)
        # A robot keeps plans of its own, which only a new process forgets.
        if wanted != self.track or self.settings.robot or not (self._torcs and self._torcs.alive):
            self._start(wanted)
        self._repaired_damage = 0.0
        self._traffic = Traffic(self.road, self.settings.opponents, seed, self._grid.station_m)
        self._endings = Endings(self.road, self.settings.laps)
        if not self.settings.robot:
            self._place(0, self._grid.station_m, self._grid.offset_m)
        for index, (station_m, offset_m) in enumerate(self._traffic.grid(), 1):
            self._place(index, station_m, offset_m)
        return self._exchange(physics_steps=0, rewind=True)

    def step(self, controls: Controls | RawControls | None = None) -> Observation:
        """Advance by one control period. Controls are clipped to their ranges; a robot needs none."""
        commands = self.process.channel.commands
        if not self.settings.robot:
            commands[0] = _command(controls)
        if self.settings.opponents:
            for index, order in enumerate(self._traffic.drive(self.observation), 1):
                commands[index] = _command(order.controls)
                if order.put_back_at:
                    self._place(index, *order.put_back_at)
        self._exchange(self.settings.physics_steps)
        self._endings.update(self.observation)
        return self.observation

    def put_back(
        self, station_m: float | None = None, offset_m: float = 0, angle_rad: float = 0, speed_mps: float = 0
    ) -> Observation:
        """Set the car on the road, repaired, with no time passing. Its damage points stay on the count.

        The default is the centre line where it is now, at rest. The angle turns it to the left of the road.
        An offset is reduced until the whole car is on the road.
        """
        car = self.observation.car
        station_m = car.station_m if station_m is None else station_m
        if not (math.isfinite(station_m + offset_m + angle_rad) and 0 <= speed_mps <= MAX_PLACED_SPEED_MPS):
            raise ValueError(f"Cannot put the car at {station_m=}, {offset_m=}, {angle_rad=}, {speed_mps=}.")
        room_m = max(self.road.width_m / 2 - HALF_WIDTH_M - HALF_LENGTH_M * abs(math.sin(angle_rad)), 0)
        offset_m = min(max(offset_m, -room_m), room_m)
        self._repaired_damage = car.damage
        self._place(0, station_m, offset_m, angle_rad, speed_mps)
        self._endings.forgive()
        return self._exchange(physics_steps=0)

    @property
    def end(self) -> str | None:
        """Why the race is over: finished, stuck, wrong-way, wrecked or time-limit. Stepping may go on."""
        return self._endings.reason

    @property
    def off_road(self) -> bool:
        return abs(self.observation.car.offset_m) > self.road.width_m / 2

    @property
    def process(self) -> TorcsProcess:
        if self._torcs is None or not self._torcs.close.alive:
            raise SimulatorError("TORCS is not running; call reset() first.")
        return self._torcs

    @property
    def renderer(self) -> str:
        return str(self.process.channel.header.renderer.decode())

    def close(self) -> None:
        if self._torcs:
            self._torcs.close()
        self._torcs = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _start(self, track: Track) -> None:
        self.close()
        self._torcs = TorcsProcess(track, self.settings)
        channel = self._torcs.channel
        channel.header.first_row = self._rows.start
        channel.header.blocked_count = len(self._blocked)
        channel.blocked[: len(self._blocked)] = self._blocked
        self.track = track
        self.road = Road(channel.segments[: channel.header.segment_count])
        self._grid = Telemetry._make(channel.telemetry[0].tolist())

    def _place(self, index: int, station_m: float, offset_m: float, angle_rad: float = 0, speed_mps: float = 0) -> None:
        road = self.road
        station_m %= road.length_m
        ((x_m, y_m),), (heading_rad,) = road.poses(np.array([station_m]))
        sample = road.index(station_m)
        self.process.channel.placements[index] = (
            True,
            station_m,
            x_m - offset_m * math.sin(heading_rad),
            y_m + offset_m * math.cos(heading_rad),
            math.remainder(heading_rad + angle_rad, math.tau),
            -math.atan(road.slope[sample]),
            road.bank_rad[sample],
            speed_mps,
        )

    def _exchange(self, physics_steps: int, rewind: bool = False) -> Observation:
        torcs = self.process
        header = torcs.channel.header
        header.rewind, header.physics_steps = rewind, physics_steps
        header.row_count = len(self._rows) if self.drawing else 0
        torcs.exchange()
        car, *others = map(Telemetry._make, torcs.channel.telemetry[: self.settings.opponents + 1].tolist())
        if not math.isfinite(car.x_m + car.speed_mps):
            self.close()
            raise SimulatorError(f"TORCS's physics lost the car on {self.track.name}: its position is not a number.")
        if self._repaired_damage:
            car = car._replace(damage=car.damage + self._repaired_damage)
        self.observation = Observation(self._read_frame() if header.row_count else None, car, tuple(others))
        return self.observation

    def _read_frame(self) -> Frame:
        pixels = self.process.channel.pixels
        frame = np.empty((*pixels.shape[:2], 3), np.uint8)
        frame[: self._rows.start] = frame[self._rows.stop :] = 0
        drawn = frame[self._rows.start : self._rows.stop]
        cv2.cvtColor(pixels[: len(drawn)], cv2.COLOR_BGRA2RGB, dst=drawn)
        if not self.process.channel.header.top_row_first:
            cv2.flip(drawn, 0, dst=drawn)
        return frame


def survey(track: str | Path | Track) -> Road:
    """A track's centre line and edges, exactly as TORCS builds them."""
    with Simulator(track, Settings(camera=None)) as simulator:
        simulator.reset()
        return simulator.road


def _command(controls: Controls | RawControls | None) -> tuple[float, ...]:
    if not isinstance(controls, Controls | RawControls):
        raise ValueError(f"A step needs Controls(steering, throttle), not {controls!r}.")
    for name, value in zip(controls._fields, controls, strict=True):
        if not isinstance(value, float | int | np.floating | np.integer) or not math.isfinite(value):
            raise ValueError(f"The {name} control must be a finite number, not {value!r}.")
    if isinstance(controls, Controls):
        steering, throttle = (min(max(value, -1), 1) for value in controls)
        return steering, max(throttle, 0), max(-throttle, 0), 0, 0, True
    steering, *pedals, gear = controls
    return min(max(steering, -1), 1), *(min(max(pedal, 0), 1) for pedal in pedals), min(max(gear, -1), 7), False
