"""From a seed to a track's folder."""

import math
import shutil
from pathlib import Path
from typing import Any

import numpy as np

from tracks.catalogue import Track, find
from tracks.generator import scenery
from tracks.generator.layout import Piece, draw_layout, flat_road
from tracks.generator.meshing import mesh
from tracks.generator.roadside import Roadside
from tracks.generator.surfaces import Surfaces
from tracks.generator.verges import SPARE_M
from tracks.installation import TrackError
from tracks.params import Params, write_params
from tracks.road import Floats, Road
from tracks.scratch import scratch_folder

STEEPEST_SLOPE = 0.12
ATTEMPTS = 4


def generate(seed: int, parent: Path) -> Track:
    """Make the circuit of this seed in `parent`/generated-SEED. The folder appears whole or not at all."""
    name = f"generated-{seed}"
    if (parent / name).exists():
        raise FileExistsError(f"{parent / name} already exists; choose another seed or folder.")
    parent.mkdir(parents=True, exist_ok=True)
    # trackgen's terrain mesher crashes on about one plan in a hundred; the seed then draws another.
    for attempt in range(ATTEMPTS):
        with scratch_folder() as root:
            folder = Path(root, "tracks", "road", name)
            folder.mkdir(parents=True)
            write_params(folder / f"{name}.xml", _describe(np.random.default_rng([seed, attempt]), seed, folder))
            if mesh(root, name):
                partial = shutil.copytree(folder, parent / f".{name}.partial", dirs_exist_ok=True)
                return find(partial.rename(parent / name))
    raise TrackError(f"TORCS's trackgen failed on {ATTEMPTS} plans for {name}; check that libglx-mesa0 is installed.")


def _describe(chance: np.random.Generator, seed: int, folder: Path) -> Params:
    width_m = float(chance.uniform(9.5, 16))
    pieces = draw_layout(chance, clearance_m=width_m + 2 * SPARE_M + 4)
    road, surfaces = flat_road(pieces), Surfaces(chance, folder)
    sides = [Roadside(chance, surfaces, road, width_m, side) for side in ("Left", "Right")]
    reaches_m = [width_m / 2 + 1 + side.widths_m for side in sides]
    segments = _segments(chance, pieces, road, surfaces.pavement.roads, sides)
    return {
        "Header": {"name": f"Generated {seed}", "category": "road", "version": 4, "author": "torcs-agent"},
        "Surfaces": surfaces.params,
        "Objects": scenery.objects(chance),
        "Graphic": scenery.graphic(chance, folder, road, reaches_m, surfaces.grounds[0]),
        "Main Track": {"width": width_m, "profil steps length": 5, "Track Segments": segments},
    }


def _relief(chance: np.random.Generator, ends_m: Floats) -> tuple[Floats, Floats]:
    """Heights and slopes from waves that fit the lap a whole number of times."""
    wavelengths_m = np.exp(chance.uniform(math.log(250), math.log(2500), 5))
    wave_per_m = math.tau * np.ceil(ends_m[-1] / wavelengths_m) / ends_m[-1]
    phase = ends_m[:, None] * wave_per_m + chance.uniform(0, math.tau, 5)
    weights = np.sqrt(wavelengths_m)
    weights *= chance.uniform(0, STEEPEST_SLOPE) / np.abs(np.cos(phase) @ weights).max()
    return np.sin(phase) @ (weights / wave_per_m), np.cos(phase) @ weights


def _segments(
    chance: np.random.Generator, pieces: list[Piece], road: Road, roads: list[str], sides: list[Roadside]
) -> Params:
    ends_m = np.cumsum([0, *(piece.length_m for piece in pieces)])
    heights_m, slopes = _relief(chance, ends_m)
    bends = np.convolve(np.tanh(road.curvature_per_m * 150), np.hanning(51) / 25, "same")
    banks_rad = -np.interp(ends_m, road.stations_m, bends) * chance.choice([0, 0, 0.04, 0.12])
    segments: dict[str, Params] = {}
    surface, repave_m = roads[0], 0.0
    for index, (length_m, curvature) in enumerate(pieces):
        if ends_m[index] >= repave_m:
            surface, repave_m = str(chance.choice(roads, p=[0.72, 0.16, 0.12])), ends_m[index] + chance.uniform(40, 400)
        segment: dict[str, Any] = {"type": "str", "lg": length_m}
        if curvature:
            segment = {"type": "lft" if curvature > 0 else "rgt", "radius": 1 / abs(curvature)}
            segment["arc"] = length_m * abs(curvature)
        segment |= {"surface": surface, "profil": "spline"}
        for end, at in (("start", index), ("end", index + 1)):
            segment |= {f"z {end}": heights_m[at], f"profil {end} tangent": slopes[at], f"banking {end}": banks_rad[at]}
        for side in sides:
            segment |= side.describe(ends_m[index], ends_m[index + 1], curvature)
        segments[f"s{index}"] = segment
    return segments
