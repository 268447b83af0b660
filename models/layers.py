"""The project's own Keras layers. Importing this module lets Keras load our models in safe mode."""

import math
from typing import Any

import keras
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


class ChannelSum(keras.layers.Layer):
    def call(self, maps: Tensor) -> Tensor:
        return ops.sum(maps, axis=-1, keepdims=True)


class Standardise(keras.layers.Layer):
    """Gives each image about zero mean and unit spread, so that a dark track looks like a bright one."""

    def call(self, images: Tensor) -> Tensor:
        sample = ops.cast(images[:, 4::8, 4::8], "float32")
        mean = ops.mean(sample, axis=(1, 2, 3), keepdims=True)
        gain = 1 / (ops.mean(ops.abs(sample - mean), axis=(1, 2, 3), keepdims=True) + 6)
        # In two axes: TensorFlow broadcasts over four much more slowly.
        mean, gain = (ops.cast(each[:, 0, 0], images.dtype) for each in (mean, gain))
        flat = ops.reshape(images, (-1, math.prod(images.shape[1:])))
        return ops.reshape((flat - mean) * gain, (-1, *images.shape[1:]))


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


for layer in (WeightedGlobalPooling, PositionGain, ChannelSum, Standardise, Governor):
    register(layer)
