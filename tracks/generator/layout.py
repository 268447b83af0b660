"""The plan of a circuit: a random polygon with rounded corners, so that it closes exactly."""

import math
from typing import NamedTuple

import numpy as np

from tracks.road import Floats, Road, wrap

START_STRAIGHT_M = 160.0
LONGEST_PIECE_M = 30.0
TIGHTEST_RADIUS_M = 12.0


class Piece(NamedTuple):
    length_m: float
    curvature_per_m: float


def draw_layout(chance: np.random.Generator, clearance_m: float) -> list[Piece]:
    """Short straights and arcs that start on a straight, with no two parts closer than `clearance_m`."""
    while True:
        pieces = _round_corners(chance, _add_kinks(chance, _tour(chance)))
        if pieces and _keeps_clear(flat_road(pieces), clearance_m):
            return pieces


def flat_road(pieces: list[Piece]) -> Road:
    """The centre line as TORCS will lay it: from the origin, along x."""
    rows, station_m, heading_rad, place = [], 0.0, 0.0, 0j
    for length_m, curvature in pieces:
        rows.append([station_m, length_m, heading_rad, curvature, *[place.real, place.imag, 0] * 2, 1])
        turn_rad = length_m * curvature
        place += length_m * np.sinc(turn_rad / math.tau) * np.exp(1j * (heading_rad + turn_rad / 2))
        station_m, heading_rad = station_m + length_m, heading_rad + turn_rad
    return Road(np.array(rows))


def _tour(chance: np.random.Generator) -> Floats:
    """Random points in an order that 2-opt has freed of crossings."""
    count = int(chance.integers(7, 16))
    points = chance.uniform(0, 1, (count, 2)) * chance.uniform(130, 400, 2) * math.sqrt(count)
    improved = True
    while improved:
        improved = False
        for first in range(count - 2):
            for last in range(first + 2, count):
                a, b, c, d = points[[first, first + 1, last, (last + 1) % count]]
                if math.dist(a, c) + math.dist(b, d) < math.dist(a, b) + math.dist(c, d) - 1e-6:
                    points[first + 1 : last + 1] = points[first + 1 : last + 1][::-1].copy()
                    improved = True
    return points


def _add_kinks(chance: np.random.Generator, points: Floats) -> Floats:
    """Chicanes and gentle sweeps on some edges, and some corners split into two apexes."""
    corners = []
    for start, end in zip(points, np.roll(points, -1, axis=0), strict=True):
        edge, length_m = end - start, math.dist(start, end)
        along, across = edge / length_m, np.array([-edge[1], edge[0]]) / length_m * chance.choice([-1, 1])
        corners.append(start)
        kind = chance.random()
        if length_m > 220 and kind < 0.2:
            middle = start + edge * chance.uniform(0.35, 0.65)
            corners += [middle, middle + along * chance.uniform(20, 60) + across * chance.uniform(12, 40)]
        elif length_m > 150 and kind < 0.45:
            corners.append(start + edge * chance.uniform(0.3, 0.7) + across * length_m * chance.uniform(0.04, 0.2))
        elif length_m > 150 and kind < 0.65:
            corners.append(start + across * chance.uniform(30, 110))
    return np.array(corners)


def _round_corners(chance: np.random.Generator, corners: Floats) -> list[Piece]:
    edges = np.roll(corners, -1, axis=0) - corners
    lengths_m, headings_rad = np.hypot(*edges.T), np.arctan2(edges[:, 1], edges[:, 0])
    turns_rad = wrap(np.roll(headings_rad, -1) - headings_rad)  # at the end of each edge
    reach = np.tan(np.abs(turns_rad) / 2)
    room_m = 0.495 * np.minimum(lengths_m, np.roll(lengths_m, -1))
    wished_m = np.exp(chance.uniform(math.log(TIGHTEST_RADIUS_M), math.log(350), len(edges))) / np.minimum(reach * 2, 1)
    wished_m[chance.random(len(edges)) < 0.3] = 600  # sweeps that take all the room there is
    radii_m = np.minimum(wished_m, room_m / reach)
    straights_m = lengths_m - radii_m * reach - np.roll(radii_m * reach, 1)
    if radii_m.min() < TIGHTEST_RADIUS_M or straights_m.max() < START_STRAIGHT_M:
        return []
    first = int(straights_m.argmax())
    whole = []
    for index in np.roll(np.arange(len(edges)), -first):
        turn_rad, radius_m = turns_rad[index], radii_m[index]
        whole += [Piece(straights_m[index], 0), Piece(abs(turn_rad) * radius_m, np.sign(turn_rad) / radius_m)]
    whole[0] = Piece(straights_m[first] / 2, 0)
    whole.append(whole[0])
    counts = [math.ceil(piece.length_m / LONGEST_PIECE_M) for piece in whole]
    return [
        Piece(float(length_m / count), float(curvature))
        for (length_m, curvature), count in zip(whole, counts, strict=True)
        for _ in range(count)
    ]


def _keeps_clear(road: Road, clearance_m: float) -> bool:
    points, stations_m = road.centre_xy[::4], road.stations_m[::4]
    apart_m = np.hypot(*(points[:, None] - points).T)
    along_m = np.abs(stations_m[:, None] - stations_m)
    return bool((apart_m[np.minimum(along_m, road.length_m - along_m) > 2 * clearance_m] > clearance_m).all())
