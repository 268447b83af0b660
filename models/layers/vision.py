"""The project's own Keras layers. Importing this module lets Keras load our models in safe mode."""

import math
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import ops

Tensor = Any
register = keras.saving.register_keras_serializable(package="torcs_agent")

PACE_SCALE_MPS = 10.0
THROTTLE_PER_MPS = 0.3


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

    def call(self, images: Tensor) -> Tensor:
        # In two axes: TensorFlow slices and broadcasts over four much more slowly.
        shape = images.shape[1:]
        flat = ops.reshape(images, (-1, math.prod(shape)))
        places = np.arange(math.prod(shape), dtype=np.int32).reshape(shape)[4::8, 4::8].ravel()
        sample = ops.cast(tf.gather(flat, places, axis=1), "float32")
        mean = ops.mean(sample, axis=1, keepdims=True)
        gain = 1 / (ops.mean(ops.abs(sample - mean), axis=1, keepdims=True) + 6)
        return ops.reshape((flat - ops.cast(mean, flat.dtype)) * ops.cast(gain, flat.dtype), (-1, *shape))


class PatchConv2D(keras.layers.Conv2D):
    """A convolution whose stride is its size. With each patch gathered into channels, it trains twice as fast."""

    def convolution_op(self, images: Tensor, kernel: Tensor) -> Tensor:
        size, _, channels, filters = kernel.shape
        rows, columns = images.shape[1] // size, images.shape[2] // size
        patches = ops.transpose(ops.reshape(images, (-1, size, columns, size * channels)), (0, 2, 1, 3))
        patches = ops.reshape(patches, (-1, rows, columns, size * size * channels))
        return ops.conv(patches, ops.reshape(kernel, (1, 1, -1, filters)))


class CarGate(keras.layers.Layer):
    """Lifts the log pace that the car ahead allows out of reach, unless that car is more likely there than not."""

    def call(self, inputs: list[Tensor]) -> Tensor:
        log_paces, car_logit = inputs
        return log_paces + ops.relu(-car_logit) * ops.convert_to_tensor([0.0, 2.0])


class Governor(keras.layers.Layer):
    """Controls from a steering signal, the log paces that the road and the car ahead allow, and the speed.

    The throttle closes the gap between the lower pace and the speed, so the network cannot merely copy its speed.
    Steering is scaled down with speed, as a tenth of the lock is gentle in a hairpin and a spin on a straight.
    """

    def call(self, inputs: list[Tensor]) -> Tensor:
        signal, log_paces, speed_mps = inputs
        steering = signal * 10 / (10 + ops.abs(speed_mps))
        pace_mps = PACE_SCALE_MPS * (ops.exp(ops.min(log_paces, axis=-1, keepdims=True)) - 1)
        throttle = THROTTLE_PER_MPS * (pace_mps - speed_mps)
        return ops.tanh(ops.concatenate([steering, throttle], axis=-1))


for layer in (WeightedGlobalPooling, PositionGain, Anywhere, ChannelSum, Standardise, PatchConv2D, CarGate, Governor):
    register(layer)
