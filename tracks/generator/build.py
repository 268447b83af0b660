"""From a seed to a track's folder."""

import math
import shutil
from pathlib import Path
from typing import Any

import numpy as np

from tracks.catalogue import Track, find
from tracks.generator.layout import Piece, draw_layout, flat_road
from tracks.generator.meshing import mesh
from tracks.generator.scenery import WIDEST_VERGE_M, Scenery
from tracks.installation import TrackError
from tracks.params import Params, write_params
from tracks.road import Floats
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
    half_width_m = width_m / 2 + WIDEST_VERGE_M + 1
    pieces = draw_layout(chance, clearance_m=2 * half_width_m + 6)
    scenery = Scenery(chance, folder)
    segments = _segments(chance, pieces, scenery)
    return {
        "Header": {"name": f"Generated {seed}", "category": "road", "version": 4, "author": "torcs-agent"},
        "Surfaces": scenery.surfaces,
        "Objects": scenery.objects(),
        "Graphic": {"3d description": f"{folder.name}.ac", **scenery.graphic(flat_road(pieces), half_width_m)},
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


def _segments(chance: np.random.Generator, pieces: list[Piece], scenery: Scenery) -> Params:
    ends_m = np.cumsum([0, *(piece.length_m for piece in pieces)])
    heights_m, slopes = _relief(chance, ends_m)
    road = flat_road(pieces)
    bends = np.convolve(np.tanh(road.curvature_per_m * 150), np.hanning(51) / 25, "same")
    banks_rad = -np.interp(ends_m, road.stations_m, bends) * chance.choice([0, 0, 0.04, 0.12])
    segments: dict[str, Params] = {}
    look: dict[str, Any] = {}
    verge_m, look_until_m = {"Left": 3.0, "Right": 3.0}, 0.0
    for index, (length_m, curvature) in enumerate(pieces):
        if ends_m[index] >= look_until_m:
            look, look_until_m = scenery.stretch(), ends_m[index] + chance.uniform(100, 500)
        segment: dict[str, Any] = {"type": "str", "lg": length_m}
        if curvature:
            segment = {"type": "lft" if curvature > 0 else "rgt", "radius": 1 / abs(curvature)}
            segment["arc"] = length_m * abs(curvature)
        segment |= {"surface": look["surface"], "profil": "spline"}
        for end, at in (("start", index), ("end", index + 1)):
            segment |= {f"z {end}": heights_m[at], f"profil {end} tangent": slopes[at], f"banking {end}": banks_rad[at]}
        for side, start_m in verge_m.items():
            verge = look[f"{side} Side"]
            verge_m[side] = start_m + np.clip(verge["width"] - start_m, -0.1 * length_m, 0.1 * length_m)
            segment[f"{side} Side"] = {"surface": verge["surface"], "start width": start_m, "end width": verge_m[side]}
            segment[f"{side} Border"] = scenery.border(look["kerbs"] and abs(curvature) > 1 / 200, verge["surface"])
            segment[f"{side} Barrier"] = look[f"{side} Barrier"]
        segments[f"s{index}"] = segment
    return segments
