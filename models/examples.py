"""Training examples: inputs compressed in a nameless file, so that memory does not grow with the data."""

import os
import tempfile
import threading
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from preprocessing import jpeg
from preprocessing.augmentation import augment
from preprocessing.inputs import SIDE, Floats, Image

# The columns of a label. Both paces are NaN unless the teacher labels, and the car's also with no car in range.
SPEED, STEERING, THROTTLE, ROAD_PACE, CAR_PACE = range(5)
# Training-only side targets, each of about unit size: the offset, the heading, how far the road has turned
# at three distances ahead, and the nearness of the car ahead.
SIDE_TARGETS = slice(5, 11)
MIRRORED_SIGNS = np.array([1, -1, 1, 1, 1, -1, -1, -1, -1, -1, 1], np.float32)
JPEG_QUALITY = 92


class Examples:
    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115  (closed by `close`)
        self._lock = threading.Lock()
        self._spans = np.zeros((0, 2), np.int64)
        self._labels = np.zeros((0, len(MIRRORED_SIGNS)), np.float32)
        self._unjoined: list[tuple[NDArray[np.int64], Floats]] = []
        self._count = 0

    def __len__(self) -> int:
        return self._count

    def close(self) -> None:
        self._file.close()

    @staticmethod
    def compress(image: Image) -> bytes:
        return jpeg.encode(image, JPEG_QUALITY)

    def extend(self, compressed: Sequence[bytes], labels: Floats) -> None:
        lengths = np.array([len(picture) for picture in compressed], np.int64)
        with self._lock:
            starts = self._file.tell() + np.cumsum(lengths) - lengths
            if self._file.write(b"".join(compressed)) != lengths.sum():
                raise OSError(f"The temporary folder {tempfile.gettempdir()} is full; free it or set TMPDIR.")
            self._unjoined.append((np.column_stack([lengths, starts]), labels.astype(np.float32)))
            self._count += len(lengths)

    def batch(self, indices: NDArray[np.int64], chance: np.random.Generator | None = None) -> tuple[Image, Floats]:
        """Images and labels; with `chance`, mirrored and recoloured at random."""
        with self._lock:
            if self._unjoined:
                spans, labels = zip(*self._unjoined, strict=True)
                self._spans, self._labels = np.vstack([self._spans, *spans]), np.vstack([self._labels, *labels])
                self._unjoined = []
        images = np.empty((len(indices), SIDE, SIDE, 3), np.uint8)
        pictures = (jpeg.decode(os.pread(self._file.fileno(), *span)) for span in self._spans[indices].tolist())
        if chance is None:
            return np.stack(list(pictures), out=images), self._labels[indices]
        mirrored = chance.random(len(indices)) < 0.5
        augment(pictures, mirrored, chance, images)
        return images, self._labels[indices] * np.where(mirrored[:, None], MIRRORED_SIGNS, np.float32(1))
