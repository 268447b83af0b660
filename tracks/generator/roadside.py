"""What runs beside the road, stretch by stretch: verges, run-off, pit lanes, kerbs and barriers."""

from typing import NamedTuple

import numpy as np

from tracks.generator.surfaces import Surfaces
from tracks.generator.verges import fit_widths_m
from tracks.params import Params
from tracks.road import Floats, Road

PIT_MOUTH_M = 70.0


class Stretch(NamedTuple):
    start_m: float
    end_m: float
    width_m: float
    verge: str
    border: Params
    pit_wall: Params | None
    barrier: Params
    kerbs: bool


class Roadside:
    """One side of the road, for the whole lap."""

    def __init__(self, chance: np.random.Generator, surfaces: Surfaces, road: Road, width_m: float, side: str) -> None:
        self._chance, self._surfaces, self._side = chance, surfaces, side
        self._stations_m, self._length_m = road.stations_m, road.length_m
        self._width_odds, self._ground_odds = chance.dirichlet([1, 2, 1]), chance.dirichlet([1.5, 0.5, 0.5])
        self._tall_share, self._paved_share = chance.choice([0.05, 0.2, 0.7]), chance.choice([0.03, 0.1, 0.35])
        self._kerb_share, self._border_m = chance.choice([0, 0.5, 0.9]), chance.uniform(0.6, 1.5)
        self._stretches = [self._draw_stretch(0)]
        while self._stretches[-1].end_m < road.length_m:
            self._stretches.append(self._draw_stretch(self._stretches[-1].end_m))
        wished_m = np.array([self._stretch_at(station_m).width_m for station_m in road.stations_m])
        self.widths_m: Floats = fit_widths_m(
            road, width_m, 1 if side == "Left" else -1, wished_m, chance.uniform(0.1, 0.4)
        )

    def describe(self, start_m: float, end_m: float, curvature_per_m: float) -> Params:
        """This side's sections of one segment."""
        stretch = self._stretch_at(start_m)
        first_m, last_m = np.interp([start_m, end_m], self._stations_m, self.widths_m, period=self._length_m)
        border = stretch.border
        if stretch.pit_wall and stretch.start_m + PIT_MOUTH_M < start_m < stretch.end_m - PIT_MOUTH_M:
            border = stretch.pit_wall
        elif stretch.kerbs and abs(curvature_per_m) > 1 / 200:
            border = {**border, "surface": self._surfaces.kerb}
        return {
            f"{self._side} Side": {"surface": stretch.verge, "start width": first_m, "end width": last_m},
            f"{self._side} Border": border,
            f"{self._side} Barrier": stretch.barrier,
        }

    def _stretch_at(self, station_m: float) -> Stretch:
        return next(stretch for stretch in self._stretches if station_m < stretch.end_m)

    def _draw_stretch(self, start_m: float) -> Stretch:
        chance, surfaces = self._chance, self._surfaces
        width_m = chance.uniform(*[(0.3, 2.5), (3, 8), (8, 20)][chance.choice(3, p=self._width_odds)])
        verge = str(chance.choice(surfaces.grounds, p=self._ground_odds))
        edge, is_pit = surfaces.pavement.shoulder or verge, chance.random() < 0.08
        if is_pit or chance.random() < self._paved_share:
            verge, edge = surfaces.pavement.run_off, str(chance.choice(surfaces.pavement.lined))
        border: Params = {"style": "plan", "width": self._border_m, "height": 0, "surface": edge}
        wall = {
            "style": "wall",
            "height": chance.uniform(0.5, 1.3),
            "surface": str(chance.choice(surfaces.low_barriers)),
        }
        tall = chance.random() < self._tall_share
        barrier: Params = {
            "style": "fence",
            "height": chance.uniform(2, 9) if tall else chance.uniform(0.5, 1.4),
            "surface": str(chance.choice(surfaces.tall_barriers if tall else surfaces.low_barriers)),
        }
        return Stretch(
            start_m,
            start_m + chance.uniform(80, 450),
            chance.uniform(7, 16) if is_pit else width_m,
            verge,
            border,
            {**border, **wall} if is_pit else None,
            barrier,
            bool(chance.random() < self._kerb_share),
        )
