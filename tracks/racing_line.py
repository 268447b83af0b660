"""A line that straightens the bends and keeps clear of the edges."""

import numpy as np

from tracks.road import Floats, Road

EDGE_MARGIN_M = 3.0
# How far before a bend the line starts to prepare for it. Short enough for a camera to see why.
REACH_M = 45.0
ITERATIONS = 120


def racing_offsets_m(road: Road, margin_m: float = EDGE_MARGIN_M) -> Floats:
    """The offset at each station that minimises squared curvature plus a pull to the centre.

    An offset n changes the curvature by about n'', which is diagonal in Fourier space. ADMM alternates
    that exact solution with clipping to the road.
    """
    count = len(road.stations_m)
    limit_m = max(road.width_m / 2 - margin_m, 0.0)
    second_derivative = -((2 * np.sin(np.pi * np.fft.rfftfreq(count)) / road.spacing_m) ** 2)
    pull, coupling = REACH_M**-4, 14.0**-4
    bends = -second_derivative * np.fft.rfft(road.curvature_per_m)
    stiffness = second_derivative**2 + pull + coupling
    clipped = excess = free = np.zeros(count)
    for _ in range(ITERATIONS):
        free = np.fft.irfft((bends + coupling * np.fft.rfft(clipped - excess)) / stiffness, count)
        clipped = np.clip(free + excess, -limit_m, limit_m)
        excess = excess + free - clipped
    return free


def curvature_per_m(line_xy: Floats) -> Floats:
    """The curvature of a closed line, from the circle through each point and two of its neighbours."""
    behind, ahead = line_xy - np.roll(line_xy, 3, axis=0), np.roll(line_xy, -3, axis=0) - line_xy
    cross = behind[:, 0] * ahead[:, 1] - behind[:, 1] * ahead[:, 0]
    sides = np.hypot(*behind.T) * np.hypot(*ahead.T) * np.hypot(*(behind + ahead).T)
    return np.asarray(2 * cross / sides)
