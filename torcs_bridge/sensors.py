"""Range finders to the road's edges and to other cars, with SCR's conventions."""

import math
from collections.abc import Sequence

import numpy as np

from torcs_bridge.state import Observation, Telemetry
from tracks import Road
from tracks.road import Floats

RANGE_M = 200.0
SECTORS = 36
DEFAULT_ANGLES_DEG = tuple(range(-90, 91, 10))
# A ray of 200 m that cuts across bends passes a little more of the centre line than that.
WINDOW_M = 240.0


class RangeFinder:
    """Angles are in degrees, clockwise from straight ahead."""

    def __init__(self, road: Road) -> None:
        self._road = road
        self._reach = min(round(WINDOW_M / road.spacing_m), len(road.stations_m) // 2 + 1)
        edges = np.stack([road.left_xy @ (1, 1j), road.right_xy @ (1, 1j)], axis=1)
        # Padded, so that the stretch round any station is one slice. Only that stretch is looked at:
        # where a track crosses itself, the other level's edges are no obstacle.
        self._edges = np.pad(edges, ((self._reach, self._reach), (0, 0)), "wrap").ravel()
        self._angles_deg: Sequence[float] = ()
        self._rays = self._across = np.zeros(0)

    def __call__(self, car: Telemetry, angles_deg: Sequence[float]) -> Floats:
        """Metres to the edge, up to 200; -1 when the car is off the road."""
        if abs(car.offset_m) > self._road.width_m / 2:
            return np.full(len(angles_deg), -1.0)
        if angles_deg != self._angles_deg:
            self._angles_deg, self._rays = angles_deg, np.exp(1j * np.radians(angles_deg))
            self._across = np.column_stack([self._rays.imag, self._rays.real])
        first = 2 * self._road.index(car.station_m)
        heading = complex(math.cos(car.heading_rad), -math.sin(car.heading_rad))
        points = (self._edges[first : first + 4 * self._reach + 2] - complex(car.x_m, car.y_m)) * heading
        # A ray crosses an edge where consecutive points of it lie on opposite sides.
        left_of = (self._across @ points.view(np.float64).reshape(-1, 2).T > 0).view(np.uint8)
        ray, point = np.divmod(np.flatnonzero(left_of[:, :-2] != left_of[:, 2:]), len(points) - 2)
        near, far = points[point] * self._rays[ray], points[point + 2] * self._rays[ray]
        along_m = (far * near.conjugate()).imag / (far.imag - near.imag)
        distances_m = np.full(len(angles_deg), RANGE_M)
        np.minimum.at(distances_m, ray, np.where(along_m >= 0, along_m, RANGE_M))
        return distances_m


def opponent_ranges_m(observation: Observation) -> Floats:
    """To the nearest car in each 10° sector, clockwise from straight behind."""
    car, ranges_m = observation.car, np.full(SECTORS, RANGE_M)
    for other in observation.others:
        dx, dy = other.x_m - car.x_m, other.y_m - car.y_m
        clockwise_rad = (car.heading_rad - math.atan2(dy, dx) + math.pi) % math.tau
        sector = int(clockwise_rad / math.tau * SECTORS) % SECTORS
        ranges_m[sector] = min(ranges_m[sector], math.hypot(dx, dy))
    return ranges_m
