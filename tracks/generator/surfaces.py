"""A circuit's roads, verges, borders and barriers: some painted here, some from TORCS's shared textures."""

from pathlib import Path
from typing import NamedTuple

from numpy.random import Generator

from tracks.generator import textures
from tracks.params import Params
from tracks.road import Floats

STOCK_GROUNDS = ["grassg1", "grassg2", "grassg3", "rock3", "tr-dirt", "tr-gravel", "tr-snow", "tr-sand", "tr-sand2",
                 "tr-sand3", "tr-grass", "tr-grass2", "tr-grass3", "tr-grass5", "tr-grass6", "tr-grass7"]  # fmt: skip
STOCK_LOW_BARRIERS = ["tr-barrier", "tr-bar", "tr-bar-turn1", "tr-stone-wall", "tr-stone-wall2", "tr-tirewall",
                      "tr-wall", "torcsad1", "torcsad2", "pylon3", "concrete", "concrete2"]  # fmt: skip
STOCK_TALL_BARRIERS = ["arbor2_n", "tr-bar-gr", "tr-bar-gr_n", "forest1", "forest2", "forest3", "rock2", "rock3",
                       "people1", "logo", "building1"]  # fmt: skip
# Each pavement with the roads, the shoulders and the lined borders that match it.
STOCK_PAVEMENTS = {
    "tr-asphalt": (
        ["tr-asphalt", "tr-asphalt-l", "tr-asphalt-both"],
        ["tr-b-asphalt-grass6-l1", "tr-b-asphalt-grass7-l1", "tr-b-asphalt-sand3-l1", "tr-b-asphalt-grass7"],
        ["tr-b-asphalt-l1", "tr-b-asphalt-l1p"],
    ),
    "tr-road1": (
        ["tr-road1", "tr-concrete"],
        ["tr-b-road1-grass6-l2", "tr-b-road1-gravel-l2", "tr-b-road1-sand3-l2", "tr-b-road1-grass6"],
        ["tr-b-road1-l2", "tr-b-road1-l2p"],
    ),
}
VERGE_FRICTION = 0.6


class Pavement(NamedTuple):
    roads: list[str]  # the usual one first
    run_off: str
    shoulder: str | None  # a border that fades from the road into the ground
    lined: list[str]  # borders that mark the edge where both sides of it are paved


class Surfaces:
    """Paints its textures into the track's folder. `params` describes them all in TORCS's terms."""

    def __init__(self, chance: Generator, folder: Path) -> None:
        self._chance, self._folder = chance, folder
        self.params: dict[str, Params] = {}
        self._friction = chance.uniform(1.1, 1.25)
        ground = textures.ground(chance)
        self.grounds = [
            self._add(self._stock_or(each, STOCK_GROUNDS), VERGE_FRICTION, chance.uniform(4, 14))
            for each in (ground, textures.ground(chance), textures.ground(chance))
        ]
        self.pavement = self._stock_pavement() if chance.random() < 0.2 else self._painted_pavement(ground)
        self.kerb = self._add(self._stock_or(textures.striped(chance), ["tr-curb-l"]), 1.1, chance.uniform(2, 6))
        self.low_barriers, self.tall_barriers = (
            [self._add(self._stock_or(textures.barrier(chance), stock), 0.05, chance.uniform(4, 14)) for _ in "abc"]
            for stock in (STOCK_LOW_BARRIERS, STOCK_TALL_BARRIERS)
        )

    def _painted_pavement(self, ground: Floats) -> Pavement:
        chance = self._chance
        colour, lines = textures.asphalt_colour(chance), textures.markings(chance)
        usual = textures.road(chance, colour, lines)
        roads = usual, textures.road(chance, colour * chance.uniform(0.65, 1.35), lines), textures.shaded(chance, usual)
        run_off = textures.mottled(chance, colour * chance.choice([1, chance.uniform(0.75, 1.4)]), 0.05)
        has_edge_lines = any(place < 0.1 for place, *_ in lines)
        shoulder = textures.border(chance, run_off, ground, 0 if has_edge_lines else int(chance.choice([0, 1, 1])))
        lined = [textures.border(chance, run_off, run_off, 0 if has_edge_lines else share) for share in (1, 0.5)]
        return Pavement(
            [self._add(picture, self._friction, 32, "discrete") for picture in roads],
            self._add(run_off, 1.1, 8),
            self._add(shoulder, 1.1, 8, "discrete") if chance.random() < 0.5 else None,
            [self._add(picture, 1.1, 6, "discrete") for picture in lined],
        )

    def _stock_pavement(self) -> Pavement:
        chance = self._chance
        plain = str(chance.choice(list(STOCK_PAVEMENTS)))
        roads, shoulders, lined = STOCK_PAVEMENTS[plain]
        return Pavement(
            [self._add(str(chance.choice(roads)), self._friction, 32, "discrete")] * 3,
            self._add(plain, 1.1, 8),
            self._add(str(chance.choice(shoulders)), 1.1, 8, "discrete") if chance.random() < 0.8 else None,
            [self._add(name, 1.1, 8, "discrete") for name in lined],
        )

    def _stock_or(self, painted: Floats, names: list[str]) -> Floats | str:
        return str(self._chance.choice(names)) if self._chance.random() < 0.55 else painted

    def _add(self, texture: Floats | str, friction: float, size_m: float, kind: str = "continuous") -> str:
        name = f"surface{len(self.params)}"
        if isinstance(texture, str):
            file = f"{texture}.rgb"
        else:
            # TORCS skips mipmaps for names that end in _n, as many of its own tracks ask it to.
            file = f"{name}{self._chance.choice(['', '_n'])}.png"
            textures.save(self._folder / file, texture)
        self.params[name] = {
            "texture name": file,
            "texture type": kind,
            "texture size": size_m,
            "texture link with previous": "yes",
            "friction": friction,
            "rolling resistance": 0.001 if friction > 1 else 0.03,
        }
        return name
