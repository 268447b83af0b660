"""Layers that work on images and feature maps."""

import math
from typing import Any

import keras
import tensorflow as tf
from keras import ops

Tensor = Any


class WeightedGlobalPooling(keras.layers.Layer):
    """Sums each channel over the map, with a learned weight for every position."""

    def build(self, input_shape: tuple[int, ...]) -> None:
        self.position_weights = self.add_weight(shape=input_shape[1:], initializer="zeros", name="position_weights")

    def call(self, maps: Tensor) -> Tensor:
        return ops.sum(maps * self.position_weights, axis=(1, 2))


class PositionGain(keras.layers.Layer):
    """A learned factor for each position: 1×1 convolutions cannot tell where in the picture they are."""

    def build(self, input_shape: tuple[int, ...]) -> None:
        self.log_gain = self.add_weight(shape=(*input_shape[1:3], 1), initializer="zeros", name="log_gain")

    def call(self, maps: Tensor) -> Tensor:
        return maps * ops.exp(self.log_gain)


class Anywhere(keras.layers.Layer):
    """From a logit for each position, with a learned prior, the logit that something is at any of them."""

    def build(self, input_shape: tuple[int, ...]) -> None:
        positions = math.prod(input_shape[1:])
        self.prior = self.add_weight(
            shape=(positions,), initializer=keras.initializers.Constant(-2 - math.log(positions)), name="prior"
        )

    def call(self, logits: Tensor) -> Tensor:
        return ops.logsumexp(ops.reshape(logits, (-1, self.prior.shape[0])) + self.prior, axis=1, keepdims=True)


class ChannelSum(keras.layers.Layer):
    def call(self, maps: Tensor) -> Tensor:
        return ops.sum(maps, axis=-1, keepdims=True)


class Standardise(keras.layers.Layer):
    """Gives each image about zero mean and unit spread, so that a dark track looks like a bright one."""

    def call(self, images: Tensor, training: bool = False) -> Tensor:
        # XLA makes it one pass, which is five times as fast. The exported copy cannot hold XLA.
        return (_standardise_fused if training else _standardise)(images, self.compute_dtype)


def _standardise(images: Tensor, dtype: str) -> Tensor:
    sample = ops.cast(images[:, 4::8, 4::8], "float32")
    mean = ops.mean(sample, axis=(1, 2, 3), keepdims=True)
    gain = 1 / (ops.mean(ops.abs(sample - mean), axis=(1, 2, 3), keepdims=True) + 6)
    return ops.cast((ops.cast(images, "float32") - mean) * gain, dtype)


_standardise_fused = tf.function(_standardise, jit_compile=True, autograph=False)


class PatchConv2D(keras.layers.Conv2D):
    """A convolution whose stride is its size. With each patch gathered into channels, it trains twice as fast."""

    def convolution_op(self, images: Tensor, kernel: Tensor) -> Tensor:
        size, _, channels, filters = kernel.shape
        rows, columns = images.shape[1] // size, images.shape[2] // size
        patches = ops.transpose(ops.reshape(images, (-1, size, columns, size * channels)), (0, 2, 1, 3))
        patches = ops.reshape(patches, (-1, rows, columns, size * size * channels))
        return ops.conv(patches, ops.reshape(kernel, (1, 1, -1, filters)))
