"""How much room there is beside a circuit, and verges that fit in it."""

import numpy as np

from tracks.road import Floats, Road, direction

NARROWEST_M = 0.3
# Left free between two verges, or trackgen cannot lay the terrain there. It includes the borders.
SPARE_M = 5.0


def room_m(road: Road, leftward: int) -> Floats:
    """At each station, the radius of the largest circle on that side that crosses no part of the centre line."""
    normal = leftward * direction(road.heading_rad + np.pi / 2)
    apart = road.centre_xy[None, ::3] - road.centre_xy[:, None]
    towards_m = np.einsum("ijk,ik->ij", apart, normal)
    return np.asarray(((np.square(apart).sum(axis=2) + 1e-3) / (2 * np.maximum(towards_m, 1e-9))).min(axis=1))


def fit_widths_m(road: Road, width_m: float, leftward: int, wished_m: Floats, taper: float) -> Floats:
    """The widest verge, up to the wish at each station, that has room and changes by at most `taper` a metre."""
    limit_m = np.minimum(wished_m, room_m(road, leftward) - width_m / 2 - SPARE_M).clip(NARROWEST_M)
    along_m = np.abs(road.stations_m[:, None] - road.stations_m)
    return np.asarray((limit_m + taper * np.minimum(along_m, road.length_m - along_m)).min(axis=1))
