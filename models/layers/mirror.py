"""Showing a network each image and its mirror image, and averaging its two answers."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import ops

from models.layers.vision import Tensor


class WithMirror(keras.layers.Layer):
    """Appends the batch's mirror images to it. Speeds are merely repeated."""

    def __init__(self, active: bool, **options: Any) -> None:
        super().__init__(**options)
        self._active = active

    def call(self, batch: Tensor) -> Tensor:
        return ops.concatenate([batch, _mirrored(batch)]) if self._active else batch


class MirrorMean(keras.layers.Layer):
    """Undoes `WithMirror` by averaging each pair of answers. `signs` is -1 for what a mirror negates."""

    def __init__(self, active: bool, signs: list[float], **options: Any) -> None:
        super().__init__(**options)
        self._active, self._signs = active, np.array(signs, np.float32)

    def call(self, batch: Tensor) -> Tensor:
        if not self._active:
            return batch
        plain, mirrored = tf.split(batch, 2)
        return (plain + self._signs * _mirrored(mirrored)) / 2


def _mirrored(batch: Tensor) -> Tensor:
    return ops.flip(batch, 2) if len(batch.shape) == 4 else batch
