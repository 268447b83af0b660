"""The project's own Keras layers. Importing this module lets Keras load our models in safe mode."""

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


class ChannelSum(keras.layers.Layer):
    def call(self, maps: Tensor) -> Tensor:
        return ops.sum(maps, axis=-1, keepdims=True)


class Governor(keras.layers.Layer):
    """Controls from a steering signal, the logarithm of the pace that the picture allows, and the speed.

    The throttle closes the gap between pace and speed, so the network cannot learn merely to copy its speed.
    Steering is scaled down with speed, as a tenth of the lock is gentle in a hairpin and a spin on a straight.
    """

    def call(self, inputs: list[Tensor]) -> Tensor:
        signal, log_pace, speed_mps = inputs
        steering = signal * 10 / (10 + ops.abs(speed_mps))
        throttle = THROTTLE_PER_MPS * (PACE_SCALE_MPS * (ops.exp(log_pace) - 1) - speed_mps)
        return ops.tanh(ops.concatenate([steering, throttle], axis=-1))


for layer in (WeightedGlobalPooling, ChannelSum, Governor):
    register(layer)
