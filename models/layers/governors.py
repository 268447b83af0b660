"""The layers that turn a network's steering signal and paces into controls."""

from collections.abc import Callable
from typing import Any

import keras
import numpy as np
from keras import ops

from models.layers.vision import Tensor

PACE_SCALE_MPS = 10.0
THROTTLE_PER_MPS = 0.3
SLIP_STEERING = 0.025  # what the front tyres' slip takes at any speed
# Log paces of 8 to 92 m/s. For each, `attention-race` gives the odds that the road's limit is higher.
RUNG = 0.056
LADDER = (0.59 + RUNG * np.arange(32)).astype(np.float32)


class SureLimit(keras.layers.Layer):
    """The log pace at which the ladder's logits fall to `logit`: the limit is that likely to be higher."""

    def __init__(self, logit: float, **options: Any) -> None:
        super().__init__(**options)
        self._logit = logit

    def call(self, logits: Tensor) -> Tensor:
        rungs = ops.sum(ops.sigmoid(2 * (logits - self._logit)), axis=-1, keepdims=True)
        return float(LADDER[0]) + RUNG * (rungs - 0.5)


class CarGate(keras.layers.Layer):
    """Lifts the last log pace, that of the car ahead, out of reach unless that car's logit is above `logit`."""

    def __init__(self, logit: float = 0.0, **options: Any) -> None:
        super().__init__(**options)
        self._logit = logit

    def call(self, inputs: list[Tensor]) -> Tensor:
        log_paces, car_logit = inputs
        return ops.concatenate([log_paces[:, :-1], log_paces[:, -1:] + 2 * ops.relu(self._logit - car_logit)], axis=-1)


class Governor(keras.layers.Layer):
    """Controls from a steering signal, the log paces that the road and the car ahead allow, and the speed.

    The throttle closes the gap between the lower pace and the speed, so the network cannot merely copy its speed.
    Steering is scaled down with speed, as a tenth of the lock is gentle in a hairpin and a spin on a straight.
    """

    def call(self, inputs: list[Tensor]) -> Tensor:
        signal, log_paces, speed_mps = inputs
        steering = signal * 10 / (10 + ops.abs(speed_mps))
        pace_mps = ops.min(self._aims_mps(_paces_mps(log_paces)), axis=-1, keepdims=True)
        return ops.tanh(ops.concatenate([steering, THROTTLE_PER_MPS * (pace_mps - speed_mps)], axis=-1))

    def _aims_mps(self, paces_mps: Tensor) -> Tensor:
        return paces_mps


class RaceGovernor(Governor):
    """Formats 2 to 4 hold this. Its first pace is the road's limit, of which it takes what one curve says."""

    def __init__(self, limits_mps: list[float], aims_mps: list[float], **options: Any) -> None:
        super().__init__(**options)
        self._curve = _curve(limits_mps, aims_mps)

    def _aims_mps(self, paces_mps: Tensor) -> Tensor:
        return ops.concatenate([self._curve(paces_mps[:, :1]), paces_mps[:, -1:]], axis=-1)


class RoadPace(keras.layers.Layer):
    """The log pace to aim for, from the road's log limit, its width and the speed."""

    def __init__(
        self,
        limits_mps: list[float],
        narrow_mps: list[float],
        wide_mps: list[float],
        widths_m: list[float],
        eagerness: float,
        **options: Any,
    ) -> None:
        """Between the two `widths_m` the narrow road's curve gives way to the wide one's.

        A shortfall in speed counts `eagerness` times, so that the throttle stays open until the pace is reached.
        """
        super().__init__(**options)
        self._narrow, self._wide = _curve(limits_mps, narrow_mps), _curve(limits_mps, wide_mps)
        (self._narrow_m, self._wide_m), self._eagerness = widths_m, eagerness

    def call(self, inputs: list[Tensor], training: bool = False) -> Tensor:
        log_limit, width_m, speed_mps = inputs
        limit_mps = _paces_mps(log_limit)
        wideness = ops.clip((width_m - self._narrow_m) / (self._wide_m - self._narrow_m), 0, 1)
        pace_mps = (1 - wideness) * self._narrow(limit_mps) + wideness * self._wide(limit_mps)
        if not training:  # a throttle that is wide open has no gradient
            pace_mps += (self._eagerness - 1) * ops.relu(pace_mps - speed_mps)
        return ops.log(1 + pace_mps / PACE_SCALE_MPS)


class SteeringCap(keras.layers.Layer):
    """Above the road's limit, keeps the steering to what the tyres can give while they brake.

    More lock only makes the car slide, and its stability control then lets go of the brake.
    """

    def __init__(self, from_share: float, to_share: float, steering_m2ps2: float, **options: Any) -> None:
        """The cap, `steering_m2ps2` over speed squared, eases in between those two shares of the limit."""
        super().__init__(**options)
        self._from, self._to, self._steering = from_share, to_share, steering_m2ps2

    def call(self, inputs: list[Tensor], training: bool = False) -> Tensor:
        controls, log_paces, speed_mps = inputs
        if training:  # the cap would hide the steering's errors from the loss
            return controls
        excess = (speed_mps / _paces_mps(log_paces[:, :1]) - self._from) / (self._to - self._from)
        steering, most = controls[:, :1], SLIP_STEERING + self._steering / ops.maximum(ops.square(speed_mps), 1)
        capped = ops.minimum(ops.maximum(steering, -most), most)
        return ops.concatenate([steering + ops.clip(excess, 0, 1) * (capped - steering), controls[:, 1:]], axis=-1)


def _curve(limits_mps: list[float], aims_mps: list[float]) -> Callable[[Tensor], Tensor]:
    """Straight lines from zero through these points, and on past the last."""
    slopes = np.diff(aims_mps, prepend=0) / np.diff(limits_mps, prepend=0)
    knees_mps, bends = np.array([[0, *limits_mps[:-1]], np.diff(slopes, prepend=0)], np.float32)
    return lambda limit_mps: ops.sum(ops.relu(limit_mps - knees_mps) * bends, axis=-1, keepdims=True)


def _paces_mps(log_paces: Tensor) -> Tensor:
    return PACE_SCALE_MPS * (ops.exp(log_paces) - 1)
