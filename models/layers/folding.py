"""Folding an image down its middle, so that one set of filters reads both sides of the road."""

from typing import Any

import keras
import tensorflow as tf
from keras import ops

from models.layers.vision import Tensor


class Fold(keras.layers.Layer):
    """The leftmost `columns` and the mirror image of the rightmost, joined along `axis`. They may overlap."""

    def __init__(self, columns: int, axis: int, **options: Any) -> None:
        super().__init__(**options)
        self._columns, self._axis = columns, axis

    def call(self, maps: Tensor, training: bool = False) -> Tensor:
        return (_fold_fused if training else _fold)(maps, self._columns, self._axis)


def _fold(maps: Tensor, columns: int, axis: int) -> Tensor:
    return ops.concatenate([maps[:, :, :columns], ops.flip(maps[:, :, -columns:], 2)], axis)


_fold_fused = tf.function(_fold, jit_compile=True, autograph=False)


class Unfold(keras.layers.Layer):
    """Undoes a fold along the batch, giving maps of `width` columns. A middle column is the mean of its two."""

    def __init__(self, width: int, **options: Any) -> None:
        super().__init__(**options)
        self._width = width

    def call(self, halves: Tensor) -> Tensor:
        return unfold(halves, self._width)


def unfold(halves: Tensor, width: int) -> Tensor:
    # Split, not sliced: a slice's gradient is slow.
    (left, left_rest), (right, right_rest) = (tf.split(side, [width // 2, -1], 2) for side in tf.split(halves, 2))
    middle = [(left_rest + right_rest) / 2] if width % 2 else []
    return ops.concatenate([left, *middle, ops.flip(right, 2)], 2)
