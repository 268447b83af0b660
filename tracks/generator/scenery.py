"""How a circuit looks: its surfaces, verges, barriers, light and trees."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np

from tracks.generator import textures
from tracks.params import Params
from tracks.road import Floats, Road

WIDEST_VERGE_M = 7.0
TERRAIN_MARGIN_M = 120.0
TREE_MAP_SIDE = 256


class Scenery:
    """Paints its textures into the track's folder, and describes them in TORCS's terms."""

    def __init__(self, chance: np.random.Generator, folder: Path) -> None:
        self._chance, self._folder = chance, folder
        self.surfaces: dict[str, Params] = {}
        colour, lines = textures.asphalt_colour(chance), textures.markings(chance)
        usual = textures.road(chance, colour, lines)
        repaved = textures.road(chance, colour * chance.uniform(0.65, 1.35), lines)
        friction = chance.uniform(1.08, 1.25)
        self._roads = [
            self._surface(picture, friction, size_m=32, kind="discrete")
            for picture in (usual, repaved, textures.shaded(chance, usual))
        ]
        grounds = [textures.mottled(chance, textures.ground_colour(chance), chance.uniform(0.04, 0.2)) for _ in "ab"]
        run_off = textures.mottled(chance, colour * chance.uniform(0.8, 1.3), 0.06)
        # Where nothing is painted, paved run-off would leave no visible edge.
        verges = [*grounds, run_off if any(place < 0.1 for place, *_ in lines) else grounds[0]]
        self._verges = [self._surface(picture, 0.6, size_m=8) for picture in verges]
        self._barriers = [self._surface(textures.barrier(chance), 0.05, size_m=chance.uniform(4, 14)) for _ in "abc"]
        self._kerb = self._surface(textures.striped(chance), friction, size_m=4)
        self._kerb_share = chance.choice([0, 0.5, 0.9])
        self._verge_odds = chance.dirichlet([1, 0.5, 0.5])

    def stretch(self) -> dict[str, Any]:
        """The look of the next few hundred metres."""
        chance = self._chance
        look: dict[str, Any] = {"surface": str(chance.choice(self._roads, p=[0.72, 0.18, 0.1]))}
        for side in ("Left", "Right"):
            width_m = chance.uniform(0.5, 2.5) if chance.random() < 0.35 else chance.uniform(3, WIDEST_VERGE_M)
            height_m = chance.uniform(2, 7) if chance.random() < 0.2 else chance.uniform(0.5, 1.4)
            look[f"{side} Side"] = {"width": width_m, "surface": str(chance.choice(self._verges, p=self._verge_odds))}
            look[f"{side} Barrier"] = {
                "style": "fence",
                "height": height_m,
                "surface": str(chance.choice(self._barriers)),
            }
        look["kerbs"] = chance.random() < self._kerb_share
        return look

    def border(self, kerb: bool, verge: str) -> Params:
        return {"style": "plan", "width": 0.9, "height": 0, "surface": self._kerb if kerb else verge}

    def graphic(self, road: Road, half_width_m: float) -> Params:
        chance = self._chance
        self._save("background.png", textures.backdrop(chance))
        self._save("trees.png", self._tree_map(road, half_width_m))
        light = {
            "background": chance.uniform(0.5, 0.9),
            "ambient": chance.uniform(0.2, 1.3),
            "diffuse": chance.uniform(0.6, 1),
        }
        return {
            "background image": "background.png",
            "background type": 4,
            **{f"{kind} color {channel}": level for kind, level in light.items() for channel in "RGB"},
            **{f"light position {axis}": chance.uniform(-9000, 9000) for axis in "xy"},
            "light position z": chance.uniform(5000, 12000),
            "Terrain Generation": {
                "track step": 25,
                "border margin": TERRAIN_MARGIN_M,
                "border step": 70,
                "border height": chance.uniform(0, 45),
                "group size": 250,
                "orientation": "clockwise" if road.curvature_per_m.sum() < 0 else "counter-clockwise",
                "surface": self._verges[0],
                "Object Maps": {"trees": {"object map": "trees.png"}},
            },
        }

    def objects(self) -> Params:
        return {
            f"tree{shade}": {"object": f"tree{self._chance.integers(1, 18)}.ac", "color": 0xFF << 8 * shade}
            for shade in range(3)
        }

    def _tree_map(self, road: Road, half_width_m: float) -> Floats:
        """One pure red, green or blue pixel a tree, over the terrain's extent."""
        chance, picture = self._chance, np.zeros((TREE_MAP_SIDE, TREE_MAP_SIDE, 3))
        low = road.centre_xy.min(axis=0) - half_width_m - TERRAIN_MARGIN_M
        cell_m = (road.centre_xy.max(axis=0) + half_width_m + TERRAIN_MARGIN_M - low) / TREE_MAP_SIDE
        spots = chance.choice(road.centre_xy, chance.choice([30, 300, 700]))
        for cell in ((spots + chance.normal(0, 25, spots.shape) - low) // cell_m).astype(int) % TREE_MAP_SIDE:
            if np.hypot(*(road.centre_xy - low - cell * cell_m).T).min() > half_width_m + 8:
                picture[-1 - cell[1], cell[0]] = np.eye(3)[chance.integers(3)] * 255
        return picture

    def _surface(self, picture: Floats, friction: float, size_m: float, kind: str = "continuous") -> str:
        name = f"surface{len(self.surfaces)}"
        # TORCS skips mipmaps for names that end in _n, as many of its own tracks ask it to.
        file = f"{name}{self._chance.choice(['', '_n'])}.png"
        self._save(file, picture)
        self.surfaces[name] = {
            "texture name": file,
            "texture type": kind,
            "texture size": size_m,
            "texture link with previous": "yes",
            "friction": friction,
            "rolling resistance": 0.001 if friction > 1 else 0.03,
        }
        return name

    def _save(self, name: str, picture: Floats) -> None:
        encoded = cv2.imencode(".png", picture.clip(0, 255).astype(np.uint8)[..., ::-1])[1]
        (self._folder / name).write_bytes(encoded.tobytes())
