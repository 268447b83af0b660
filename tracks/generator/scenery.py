"""What lies beyond the barriers: terrain, trees, buildings, backdrop and light."""

from pathlib import Path

import numpy as np

from tracks.generator import textures
from tracks.params import Params
from tracks.road import Floats, Road, direction

TERRAIN_MARGIN_M = 120.0
MAP_SIDE = 256
BUILDINGS = ["building1", "building2", "stadium1", "ad1"]
# The object map's red and green pixels are trees, and its blue ones buildings.
OBJECT_ODDS, OBJECT_RADII_M = (0.46, 0.46, 0.08), (8, 8, 22)


def objects(chance: np.random.Generator) -> Params:
    names = [str(chance.choice(BUILDINGS)), *(f"tree{number}" for number in chance.integers(1, 18, 2))]
    return {
        f"object{shade}": {"object": f"{name}.ac", "color": 0xFF << 8 * shade, "orientation type": "random"}
        for shade, name in enumerate(names)
    }


def graphic(chance: np.random.Generator, folder: Path, road: Road, reaches_m: list[Floats], ground: str) -> Params:
    """`reaches_m` holds the distances from the centre line to the left and the right barrier."""
    textures.save(folder / "background.png", textures.backdrop(chance))
    textures.save(folder / "objects.png", _object_map(chance, road, reaches_m))
    light = {
        "background": chance.uniform(0.5, 0.9),
        "ambient": chance.uniform(0.3, 1.7),
        "diffuse": chance.uniform(0.6, 1),
    }
    return {
        "3d description": f"{folder.name}.ac",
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
            "surface": ground,
            "Object Maps": {"objects": {"object map": "objects.png"}},
        },
    }


def _object_map(chance: np.random.Generator, road: Road, reaches_m: list[Floats]) -> Floats:
    """One pixel an object, over the terrain's extent."""
    picture = np.zeros((MAP_SIDE, MAP_SIDE, 3))
    barriers_xy = np.vstack([road.beside(reaches_m[0]), road.beside(-reaches_m[1])])
    low = barriers_xy.min(axis=0) - TERRAIN_MARGIN_M
    cell_m = (barriers_xy.max(axis=0) + TERRAIN_MARGIN_M - low) / MAP_SIDE
    # The strip between the barriers, as a row of discs.
    middles_xy, radii_m = road.beside((reaches_m[0] - reaches_m[1]) / 2), (reaches_m[0] + reaches_m[1]) / 2
    count = chance.choice([40, 300, 700])
    spots = chance.choice(barriers_xy, count) + direction(chance.uniform(0, 7, count)) * chance.uniform(
        8, 45, (count, 1)
    )
    for cell in ((spots - low) // cell_m).astype(int):
        shade = chance.choice(3, p=OBJECT_ODDS)
        if (np.hypot(*(middles_xy - low - cell * cell_m).T) - radii_m).min() > OBJECT_RADII_M[shade]:
            picture[-1 - cell[1], cell[0], shade] = 255
    return picture
