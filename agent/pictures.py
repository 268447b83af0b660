"""Small drawing helpers for dashboards, sheets and videos."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np

from preprocessing.inputs import Floats, Image
from tracks import Road

Colour = tuple[int, int, int]
BACKGROUND: Colour = (24, 26, 30)
WHITE: Colour = (235, 235, 235)
GREY: Colour = (110, 114, 122)
FAILURE: Colour = (230, 50, 50)
RUN_COLOURS: list[Colour] = [(0, 114, 178), (230, 159, 0), (0, 158, 115), (204, 121, 167), (86, 180, 233), (213, 94, 0)]


def blank(width: int, height: int) -> Image:
    return np.full((height, width, 3), BACKGROUND, np.uint8)


def write(picture: Image, text: str, x: int, y: int, colour: Colour = WHITE) -> None:
    cv2.putText(picture, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, 0.45, colour, 1, cv2.LINE_AA)


def with_heat(picture: Image, heat: Floats) -> Image:
    """Tint a picture where a map from 0 to 1 is high."""
    colours = cv2.cvtColor(cv2.applyColorMap((heat * 255).astype(np.uint8), cv2.COLORMAP_TURBO), cv2.COLOR_BGR2RGB)
    opacity = (0.7 * heat**1.5).astype(np.float32)
    return np.asarray(cv2.blendLinear(colours, picture, opacity, 1 - opacity))


def controls_bar(width: int, steering: float, throttle: float, speed_mps: float) -> Image:
    bar = blank(width, 40)
    # Positive steering is to the left, so its bar grows that way.
    for x, name, value, sign, colour in (
        (10, "steering", steering, -1, RUN_COLOURS[4]),
        (230, "throttle", throttle, 1, RUN_COLOURS[2] if throttle >= 0 else FAILURE),
    ):
        write(bar, f"{name} {value:+.2f}", x, 16)
        cv2.rectangle(bar, (x, 23), (x + 200, 33), GREY, 1)
        cv2.rectangle(bar, (x + 100, 23), (x + 100 + round(100 * sign * min(max(value, -1), 1)), 33), colour, -1)
    write(bar, f"{speed_mps:.1f} m/s ({speed_mps * 3.6:.0f} km/h)", 450, 28)
    return bar


class Minimap:
    def __init__(self, road: Road, width: int, height: int) -> None:
        low, high = road.centre_xy.min(axis=0), road.centre_xy.max(axis=0)
        self._scale = float(((np.array([width, height]) - 24) / (high - low)).min()) * np.array([1, -1])
        self._shift = np.array([width, height]) / 2 - (low + high) / 2 * self._scale
        self.picture = blank(width, height)
        cv2.polylines(
            self.picture, [(road.centre_xy * self._scale + self._shift).astype(np.int32)], True, GREY, 2, cv2.LINE_AA
        )

    def pixel(self, x_m: float, y_m: float) -> tuple[int, int]:
        x, y = (x_m, y_m) * self._scale + self._shift
        return round(x), round(y)

    def with_cars(self, cars: Iterable[tuple[float, float, Colour]]) -> Image:
        picture = self.picture.copy()
        for x_m, y_m, colour in cars:
            cv2.circle(picture, self.pixel(x_m, y_m), 5, colour, -1, cv2.LINE_AA)
        return picture


def sheet(pictures: Sequence[Image], columns: int) -> Image:
    cells = [np.pad(picture, ((2, 2), (2, 2), (0, 0))) for picture in pictures]
    cells += [np.zeros_like(cells[0])] * (-len(cells) % columns)
    return np.vstack([np.hstack(cells[start : start + columns]) for start in range(0, len(cells), columns)])


def save_picture(picture: Image, path: Path) -> None:
    path.write_bytes(cv2.imencode(path.suffix, cv2.cvtColor(picture, cv2.COLOR_RGB2BGR))[1].tobytes())


def save_video(pictures: Iterable[Image], path: Path, rate_hz: float) -> None:
    import av

    with av.open(str(path), "w", format="mp4") as container:
        stream = container.add_stream("libx264", Fraction(rate_hz).limit_denominator(), options={"preset": "veryfast"})
        for number, picture in enumerate(pictures):
            if number == 0:
                stream.cctx.height, stream.cctx.width = (side + side % 2 for side in picture.shape[:2])
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
        container.mux(stream.encode())


def require_suffix(path: Path, *suffixes: str) -> str:
    if path.suffix.lower() not in suffixes:
        raise ValueError(f"{path} must end in {', '.join(suffixes)}.")
    return path.suffix.lower()
