"""Painted surfaces. In each picture x runs along the road and y across it, or up a barrier."""

from pathlib import Path

import cv2
import numpy as np

from tracks.road import Floats

SIDE = 256
WHITE, YELLOW = (225, 225, 220), (215, 180, 40)
GROUNDS = {
    "grass": (70, 105, 40),
    "dry grass": (135, 130, 70),
    "dark grass": (40, 65, 30),
    "sand": (190, 165, 115),
    "earth": (115, 90, 60),
    "gravel": (150, 145, 135),
    "snow": (225, 230, 240),
    "concrete": (165, 165, 160),
}


def save(path: Path, picture: Floats) -> None:
    path.write_bytes(cv2.imencode(".png", picture.clip(0, 255).astype(np.uint8)[..., ::-1])[1].tobytes())


def mottled(chance: np.random.Generator, colour: Floats, roughness: float, size: int = SIDE) -> Floats:
    """A colour with tiling noise at every scale."""
    frequency = np.hypot(np.fft.fftfreq(size)[:, None], np.fft.rfftfreq(size)) + 0.01
    spectrum = np.fft.rfft2(chance.normal(size=(size, size))) / frequency ** chance.uniform(0.5, 1.4)
    noise = np.fft.irfft2(spectrum)
    return np.asarray(colour * (1 + roughness * (noise - noise.mean()) / noise.std())[..., None])


def asphalt_colour(chance: np.random.Generator) -> Floats:
    return np.asarray(chance.uniform(45, 165) * chance.uniform(0.95, 1.05, 3))


def ground_colour(chance: np.random.Generator) -> Floats:
    colour = list(GROUNDS.values())[chance.integers(len(GROUNDS))]
    return np.asarray(colour * chance.uniform(0.88, 1.1, 3) * chance.uniform(0.8, 1.1))


def ground(chance: np.random.Generator) -> Floats:
    return mottled(chance, ground_colour(chance), chance.uniform(0.04, 0.2))


def border(chance: np.random.Generator, inner: Floats, outer: Floats, painted_share: float) -> Floats:
    """From one surface at the bottom, which is the road's side, to another at the top, with or without a line."""
    across = np.linspace(1, 0, SIDE)[:, None, None]
    edge = mottled(chance, np.ones(1), 0.1) * chance.uniform(0.5, 0.8)
    picture = np.where(across < edge, inner, outer)
    line = np.abs(across[:, 0, 0] - 0.2) < chance.uniform(0.06, 0.18)
    picture[line, : round(painted_share * SIDE)] = np.multiply(WHITE, chance.uniform(0.85, 1.1))
    return picture


def markings(chance: np.random.Generator) -> list[tuple[float, float, float, tuple[int, int, int]]]:
    """Lines as (place across the road, width, painted share of the length, colour). There may be none."""
    lines = []
    if chance.random() < 0.55:
        inset, width = chance.uniform(0.008, 0.06), chance.uniform(0.008, 0.025)
        colour = YELLOW if chance.random() < 0.25 else WHITE
        lines += [(place, width, 1.0, colour) for place in (inset, 1 - inset)]
    lanes = int(chance.choice([1, 2, 3], p=[0.5, 0.38, 0.12]))
    share, colour = float(chance.choice([0.25, 0.5, 1.0])), YELLOW if chance.random() < 0.15 else WHITE
    return lines + [(lane / lanes, 0.012, share, colour) for lane in range(1, lanes)]


def road(
    chance: np.random.Generator, colour: Floats, lines: list[tuple[float, float, float, tuple[int, int, int]]]
) -> Floats:
    size = 2 * SIDE
    picture = mottled(chance, colour, chance.uniform(0.02, 0.12), size)
    across = np.linspace(0, 1, size)
    for _ in range(chance.integers(0, 5)):  # rubber laid down by tyres
        band = np.exp(-(((across - chance.uniform(0.15, 0.85)) / chance.uniform(0.01, 0.15)) ** 2))
        picture *= (1 - chance.uniform(0.05, 0.3) * band)[:, None, None]
    for place, width, share, paint in lines:
        painted = np.ix_(np.abs(across - place) < width / 2, (across * 2) % 1 <= share)
        picture[painted] += chance.uniform(0.55, 1) * (paint - picture[painted])
    return picture


def shaded(chance: np.random.Generator, picture: Floats) -> Floats:
    """The same surface under the shadows of trees or buildings."""
    blobs = cv2.resize(chance.random((4, 6)), picture.shape[:2], interpolation=cv2.INTER_CUBIC)
    return np.asarray(picture * (1 - chance.uniform(0.3, 0.6) * np.clip((blobs - 0.4) * 8, 0, 1))[..., None])


def striped(chance: np.random.Generator) -> Floats:
    """A kerb, or a painted wall."""
    picture = mottled(chance, np.array(WHITE, float), 0.05)
    picture[:, : SIDE // 2] *= [(0.85, 0.12, 0.12), (0.15, 0.25, 0.75), (0.9, 0.75, 0.1), (0.1, 0.5, 0.2)][
        chance.integers(4)
    ]
    return picture


def barrier(chance: np.random.Generator) -> Floats:
    kind = chance.choice(["rail", "rail", "plain", "rock", "striped", "boards"])
    if kind == "striped":
        return striped(chance)
    if kind == "boards":
        boards = chance.uniform(10, 240, (chance.integers(1, 4), chance.integers(2, 9), 3))
        return np.asarray(cv2.resize(boards, (SIDE, SIDE), interpolation=cv2.INTER_NEAREST), float)
    colour = ground_colour(chance) * 0.4 + chance.uniform(20, 130)
    picture = mottled(chance, colour, 0.3 if kind == "rock" else 0.07)
    if kind == "rail":
        picture *= (0.8 + 0.35 * np.sin(np.linspace(0, chance.integers(2, 7) * 2 * np.pi, SIDE)))[:, None, None]
    return picture


def backdrop(chance: np.random.Generator) -> Floats:
    """Sky over ranges of hills. The horizon is the middle row."""
    size = 2 * SIDE
    haze = chance.uniform(170, 235) * chance.uniform(0.93, 1.05, 3)
    zenith = haze + chance.uniform(0, 1) * ((60, 120, 205) - haze)
    height = np.linspace(1, -1, size)[:, None, None]
    picture = mottled(chance, np.ones(3), chance.uniform(0.01, 0.08), size) * (haze + (zenith - haze) * height.clip(0))
    for nearness in np.sort(chance.uniform(0.2, 0.9, chance.integers(1, 4))):
        ridge = mottled(chance, np.ones(1), 0.35, size)[0] * chance.uniform(0.02, 0.35) * (1 - nearness)
        hills = mottled(chance, haze + nearness * (ground_colour(chance) - haze), 0.12, size)
        picture = np.where(height < cv2.blur(ridge, (1, 7)), hills, picture)
    return np.asarray(picture)
