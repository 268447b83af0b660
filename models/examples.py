"""Training examples: inputs compressed in a nameless file, so that memory does not grow with the data."""

import math
import os
import tempfile
import threading
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from preprocessing import jpeg
from preprocessing.augmentation import augment
from preprocessing.inputs import SIDE, Floats, Image

# The columns of a label. The paces are NaN unless the teacher labels, and the car's also with no car in range.
# For racing, the road's pace is its limit, with no grip kept in hand.
SPEED, STEERING, THROTTLE, ROAD_PACE, CAR_PACE = range(5)
# Training-only side targets, each of about unit size: the offset, the heading, how far the road has turned
# at three distances ahead, and the nearness of the car ahead.
SIDE_TARGETS = slice(5, 11)
MIRRORED_SIGNS = np.array([1, -1, 1, 1, 1, -1, -1, -1, -1, -1, 1], np.float32)
# A racer's labels go on: the bends and then the limits at these distances ahead, and the road's width in metres.
PREVIEW_M = (10, 20, 32, 45, 60, 78, 100, 130)
PREVIEW, WIDTH = slice(11, 27), 27
RACER_SIGNS = np.r_[MIRRORED_SIGNS, np.repeat(np.array([-1, 1], np.float32), (len(PREVIEW_M), len(PREVIEW_M) + 1))]
# In a batch they end with the road maps: the share of each cell that is road, and that is far road.
ROAD_MAP = slice(28, None)
MAP_CELL_PX, MAP_SHAPE = 8, (26, 26, 2)
JPEG_QUALITY = 92


class Examples:
    def __init__(self, racing: bool = False) -> None:
        """With `racing`, examples have a racer's labels and a road map."""
        self.racing, self._signs = racing, RACER_SIGNS if racing else MIRRORED_SIGNS
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115  (closed by `close`)
        self._lock = threading.Lock()
        self._parts = [(np.zeros((0, 2), np.int64), np.zeros((0, len(self._signs)), np.float32))]

    def __len__(self) -> int:
        return len(self._table()[0])

    def close(self) -> None:
        self._file.close()

    @staticmethod
    def compress(image: Image, road: Image | None = None) -> bytes:
        """`road` is the same input, made from a frame that is red on the road and also green on the far road."""
        picture = jpeg.encode(image, JPEG_QUALITY)
        if road is None:
            return picture
        margin = (MAP_SHAPE[0] * MAP_CELL_PX - SIDE) // 2
        padded = cv2.copyMakeBorder(road, margin, margin, margin, margin, cv2.BORDER_REPLICATE)
        return picture + cv2.resize(padded, MAP_SHAPE[:2], interpolation=cv2.INTER_AREA)[..., :2].tobytes()

    def extend(self, compressed: Sequence[bytes], labels: Floats) -> None:
        lengths = np.array([len(picture) for picture in compressed], np.int64)
        with self._lock:
            starts = self._file.tell() + np.cumsum(lengths) - lengths
            if self._file.write(b"".join(compressed)) != lengths.sum():
                raise OSError(f"The temporary folder {tempfile.gettempdir()} is full; free it or set TMPDIR.")
            self._parts.append((np.column_stack([lengths, starts]), labels.astype(np.float32)))

    def repeat(self, indices: NDArray[np.int64]) -> None:
        """Make these examples count once more each."""
        spans, labels = self._table()
        with self._lock:
            self._parts.append((spans[indices], labels[indices]))

    def batch(self, indices: NDArray[np.int64], chance: np.random.Generator | None = None) -> tuple[Image, Floats]:
        """Images and labels; with `chance`, mirrored and recoloured at random."""
        spans, labels = self._table()
        spans, labels = spans[indices], labels[indices]
        stored = [os.pread(self._file.fileno(), *span) for span in spans.tolist()]
        images, mirrored = np.empty((len(indices), SIDE, SIDE, 3), np.uint8), np.zeros(len(indices), bool)
        if chance is None:
            np.stack([jpeg.decode(each) for each in stored], out=images)
        else:
            mirrored = chance.random(len(indices)) < 0.5
            augment(map(jpeg.decode, stored), mirrored, chance, images)
            labels[mirrored] *= self._signs
        if self.racing:
            maps = np.stack([np.frombuffer(each[-math.prod(MAP_SHAPE) :], np.uint8) for each in stored])
            cells = maps.reshape(-1, *MAP_SHAPE)
            cells[mirrored] = cells[mirrored, :, ::-1]
            labels = np.hstack([labels, maps / np.float32(255)])
        return images, labels

    def _table(self) -> tuple[NDArray[np.int64], Floats]:
        """Each example's length and start in the file, and its label."""
        with self._lock:
            if len(self._parts) > 1:
                spans, labels = zip(*self._parts, strict=True)
                self._parts = [(np.vstack(spans), np.vstack(labels))]
            return self._parts[0]
