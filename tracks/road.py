"""The geometry of a closed road: centre line, edges, height and grip."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tracks.installation import TrackError

Floats = NDArray[np.floating[Any]]

SPACING_M = 2.0
SHORTEST_M, LONGEST_M = 100, 200_000
# A segment is a straight or an arc. Its edge points are those at its start.
STATION, LENGTH, HEADING, CURVATURE, FRICTION = 0, 1, 2, 3, 10
LEFT, RIGHT = slice(4, 7), slice(7, 10)
SEGMENT_COLUMNS = 11


class Road:
    """TORCS's segments, sampled at equal steps of about 2 m.

    A *station* is the distance along the centre line from the start line. Offsets and curvature are
    positive to the left.
    """

    def __init__(self, segments: Floats) -> None:
        self.segments = np.array(segments, dtype=np.float64)
        if self.segments.ndim != 2 or self.segments.shape[1] != SEGMENT_COLUMNS or not np.isfinite(self.segments).all():
            raise TrackError("The track's segments are not all numbers.")
        self.length_m = float(self.segments[-1, STATION] + self.segments[-1, LENGTH])
        if not SHORTEST_M <= self.length_m <= LONGEST_M:
            raise TrackError(f"The track is {self.length_m:g} m long; the limits are {SHORTEST_M} and {LONGEST_M} m.")
        self.width_m = math.dist(self.segments[0, LEFT][:2], self.segments[0, RIGHT][:2])
        count = round(self.length_m / SPACING_M)
        self.spacing_m = self.length_m / count
        self.stations_m = np.arange(count) * self.spacing_m
        self.centre_xy, self.heading_rad = self.poses(self.stations_m)
        self.friction = self.segments[self._segment_at(self.stations_m), FRICTION]
        left_m, right_m = (
            np.interp(self.stations_m, self.segments[:, STATION], self.segments[:, edge][:, 2], period=self.length_m)
            for edge in (LEFT, RIGHT)
        )
        self.height_m = (left_m + right_m) / 2
        self.bank_rad = np.arctan2(left_m - right_m, self.width_m)  # positive where the left edge is higher

    def poses(self, stations_m: Floats) -> tuple[Floats, Floats]:
        """The centre line's exact points and headings."""
        stations_m = stations_m % self.length_m
        rows = self.segments[self._segment_at(stations_m)]
        along_m = stations_m - rows[:, STATION]
        turn_rad = along_m * rows[:, CURVATURE]
        chord_m = along_m * np.sinc(turn_rad / (2 * np.pi))
        start_xy = (rows[:, LEFT][:, :2] + rows[:, RIGHT][:, :2]) / 2
        return start_xy + chord_m[:, None] * direction(rows[:, HEADING] + turn_rad / 2), rows[:, HEADING] + turn_rad

    def beside(self, offset_m: float | Floats) -> Floats:
        """The line at an offset from the centre, a point for each station."""
        return np.asarray(self.centre_xy + np.reshape(offset_m, (-1, 1)) * direction(self.heading_rad + np.pi / 2))

    @cached_property
    def left_xy(self) -> Floats:
        return self.beside(self.width_m / 2)

    @cached_property
    def right_xy(self) -> Floats:
        return self.beside(-self.width_m / 2)

    @cached_property
    def curvature_per_m(self) -> Floats:
        return wrap(np.roll(self.heading_rad, -1) - np.roll(self.heading_rad, 1)) / (2 * self.spacing_m)

    @cached_property
    def slope(self) -> Floats:
        return np.asarray((np.roll(self.height_m, -1) - np.roll(self.height_m, 1)) / (2 * self.spacing_m))

    def index(self, station_m: float) -> int:
        """The sample nearest to a station."""
        return round(station_m / self.spacing_m) % len(self.stations_m)

    def surface_height_m(self, station_m: float, offset_m: float) -> float:
        index = self.index(station_m)
        along_m = math.remainder(station_m - self.stations_m[index], self.length_m)
        return float(self.height_m[index] + along_m * self.slope[index] + offset_m * math.tan(self.bank_rad[index]))

    def _segment_at(self, stations_m: Floats) -> NDArray[np.intp]:
        return np.searchsorted(self.segments[:, STATION], stations_m, side="right") - 1


def direction(heading_rad: Floats) -> Floats:
    return np.stack([np.cos(heading_rad), np.sin(heading_rad)], axis=-1)


def wrap(angle_rad: Floats) -> Floats:
    return (angle_rad + np.pi) % (2 * np.pi) - np.pi
