"""How fast the default car may go along a line."""

from typing import NamedTuple

import numpy as np

from tracks.road import Floats, Road

GRAVITY_MPS2 = 9.81
TOP_SPEED_MPS = 88.0
# Grip above this cannot be told from a picture of asphalt, so it is not used.
TRUSTED_FRICTION = 1.15
EYE_HEIGHT_M = 2.2
SIGHT_M = 240.0
UNSEEN_BEND_MPS = 30.0


class Grip(NamedTuple):
    """What a plan asks of the car."""

    cornering: float
    braking: float
    downforce_per_m: float  # acceleration over speed squared
    shared_below_mps: float  # in bends slower than this, turning takes grip from braking
    sharing: float  # 0.5 is the friction circle; the car's stability control takes more


# The teacher's and the traffic's. Stored runs repeat only while this stays as it is.
COMFORTABLE = Grip(1.15, 0.75, 0.0011, 50, 0.5)
# About the most with which the teacher's steering still holds the road. It laps as fast as berniw.
UTMOST = Grip(1.4, 1.35, 0.0018, TOP_SPEED_MPS, 1.5)


def plan_speeds_mps(road: Road, line_xy: Floats, curvature_per_m: Floats, asked: Grip) -> Floats:
    """The fastest speed at each station that grip, downforce, braking and the view over crests allow."""
    friction = np.minimum(road.friction, TRUSTED_FRICTION)
    grip = asked.cornering * friction
    crest_per_m = np.maximum(np.roll(road.slope, 4) - np.roll(road.slope, -4), 0) / (8 * road.spacing_m)
    # In a bend, speed² × curvature ≤ grip × load + the banking's share of gravity.
    lift_per_m = crest_per_m - asked.downforce_per_m
    banking = -np.sign(curvature_per_m) * np.tan(road.bank_rad)
    held_mps2 = GRAVITY_MPS2 * np.maximum(grip + banking, 0.2)
    needed_per_m = np.maximum(np.abs(curvature_per_m) + grip * lift_per_m, 1e-6)
    squared = np.minimum(held_mps2 / needed_per_m, TOP_SPEED_MPS**2)

    braking_mps2 = GRAVITY_MPS2 * np.maximum(asked.braking * friction + road.slope, 0.2)
    squared = np.minimum(squared, UNSEEN_BEND_MPS**2 + 2 * 1.4 * braking_mps2 * sight_distance_m(road))

    steps_m = np.hypot(*(np.roll(line_xy, -1, axis=0) - line_xy).T)
    rows = np.column_stack([steps_m, braking_mps2, lift_per_m * asked.braking * friction, squared]).tolist()
    planned, following = squared.tolist(), TOP_SPEED_MPS**2
    # Backwards, and on past the start line so that the lap closes.
    for index in range(len(rows) - 1, -min(len(rows), 400), -1):
        step_m, brake_mps2, lift, limit = rows[index]
        turning = (following / limit) ** 2 if limit < asked.shared_below_mps**2 else 0.0
        spare = max(1 - turning, 0.05) ** asked.sharing
        following = planned[index] = min(limit, following + 2 * step_m * spare * max(brake_mps2 - lift * following, 1))
    return np.sqrt(np.array(planned, dtype=np.float64))


def sight_distance_m(road: Road) -> Floats:
    """How far the road's surface stays in view before a crest hides it."""
    ahead = np.arange(2, round(SIGHT_M / road.spacing_m), 2)
    distance_m = ahead * road.spacing_m
    heights_m = road.height_m[(np.arange(len(road.height_m))[:, None] + ahead) % len(road.height_m)]
    elevation = (heights_m - road.height_m[:, None] - EYE_HEIGHT_M) / distance_m
    # Barriers a metre high still show where a road just out of sight is going.
    hidden = elevation + 1.0 / distance_m < np.maximum.accumulate(elevation, axis=1)
    return np.where(hidden.any(axis=1), distance_m[hidden.argmax(axis=1)], np.inf)
