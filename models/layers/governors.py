"""The layers that turn a network's steering signal and paces into controls."""

from typing import Any

import keras
from keras import ops

from models.layers.vision import Tensor

PACE_SCALE_MPS = 10.0
THROTTLE_PER_MPS = 0.3


class CarGate(keras.layers.Layer):
    """Lifts the last log pace, that of the car ahead, out of reach unless that car is more likely there than not."""

    def call(self, inputs: list[Tensor]) -> Tensor:
        log_paces, car_logit = inputs
        return ops.concatenate([log_paces[:, :-1], log_paces[:, -1:] + 2 * ops.relu(-car_logit)], axis=-1)


class Governor(keras.layers.Layer):
    """Controls from a steering signal, the log paces that the road and the car ahead allow, and the speed.

    The throttle closes the gap between the lower pace and the speed, so the network cannot merely copy its speed.
    Steering is scaled down with speed, as a tenth of the lock is gentle in a hairpin and a spin on a straight.
    """

    def call(self, inputs: list[Tensor]) -> Tensor:
        signal, log_paces, speed_mps = inputs
        steering = signal * 10 / (10 + ops.abs(speed_mps))
        throttles = self._throttles(PACE_SCALE_MPS * (ops.exp(log_paces) - 1), speed_mps)
        return ops.tanh(ops.concatenate([steering, ops.min(throttles, axis=-1, keepdims=True)], axis=-1))

    def _throttles(self, paces_mps: Tensor, speed_mps: Tensor) -> Tensor:
        return THROTTLE_PER_MPS * (paces_mps - speed_mps)


class RaceGovernor(Governor):
    """Aims for shares of the road's likely and safe limits, and brakes gently for a small excess over that.

    The car brakes ten times as hard as it accelerates, so one doubtful frame would otherwise cost a second.
    """

    def __init__(self, likely: float, safe: float, gentle: float, firm: float, **options: Any) -> None:
        super().__init__(**options)
        self._likely, self._safe, self._gentle, self._firm = likely, safe, gentle, firm

    def _throttles(self, paces_mps: Tensor, speed_mps: Tensor) -> Tensor:
        road_mps = self._likely * paces_mps[:, :1] + self._safe * paces_mps[:, 1:2]
        excess = ops.relu(speed_mps - road_mps) / ops.maximum(speed_mps, 10.0)
        road = THROTTLE_PER_MPS * ops.relu(road_mps - speed_mps) - excess * (self._gentle + self._firm * excess)
        return ops.concatenate([road, super()._throttles(paces_mps[:, 2:], speed_mps)], axis=-1)
