"""How wrong a batch of predictions is, for each example."""

import tensorflow as tf
from keras import ops

from models import examples
from models.config import TrainingConfig
from models.layers import PACE_SCALE_MPS, Tensor

MAP_EXAMPLES = 16  # of each batch, to save time


def loss(outputs: dict[str, Tensor], labels: Tensor, config: TrainingConfig) -> Tensor:
    wanted = labels[:, examples.STEERING : examples.THROTTLE + 1]
    used = ops.convert_to_tensor([1.0, 0.0 if config.steering_only else 1.0])

    def squared(name: str) -> Tensor:
        return ops.sum(ops.square(outputs[name] - wanted) * used, axis=-1) if name in outputs else 0.0

    if config.loss == "squared":
        return squared("controls") + squared("branch")

    error = outputs["controls"] - wanted
    total = _soft_size(error[:, 0] * (10 + ops.abs(labels[:, examples.SPEED])) / 4) + 0.1 * squared("branch")
    throttle = 0.3 * _wary(error[:, 1], config.caution)
    if "log_paces" in outputs:
        throttle = ops.where(
            ops.isnan(labels[:, examples.ROAD_PACE]), throttle, _pace_loss(outputs, labels, config.caution)
        )
    total += used[1] * throttle
    if "side" in outputs:
        total += 0.5 * ops.mean(_soft_size(outputs["side"] - labels[:, examples.SIDE_TARGETS]), axis=-1)
    return total


def map_loss(attention: Tensor, first_layer: Tensor, gradient: Tensor) -> Tensor:
    """How far the attention map is from where the loss depends on the first layer's activations.

    Left alone, the map settles on the featureless middle of the road, where blanking changes nothing.
    """
    attention, first_layer, gradient = (each[:MAP_EXAMPLES] for each in (attention, first_layer, gradient))
    dependence = ops.abs(ops.sum(ops.cast(first_layer * gradient, "float32"), axis=-1, keepdims=True))
    wanted = ops.stop_gradient(_shares(tf.image.resize(dependence, attention.shape[1:3], "area") + 1e-12))
    shown = _shares(ops.abs(ops.cast(attention, "float32")) + 0.02)
    return -ops.mean(ops.sum(wanted * ops.log(shown), axis=(1, 2, 3)))


def _shares(maps: Tensor) -> Tensor:
    return maps / ops.sum(maps, axis=(1, 2, 3), keepdims=True)


def _pace_loss(outputs: dict[str, Tensor], labels: Tensor, caution: float) -> Tensor:
    paces_mps = labels[:, examples.ROAD_PACE : examples.CAR_PACE + 1]
    error = outputs["log_paces"] - ops.log1p(ops.where(ops.isnan(paces_mps), 0.0, paces_mps) / PACE_SCALE_MPS)
    no_car, logit = ops.isnan(paces_mps[:, 1]), outputs["car_logit"][:, 0]
    of_car = ops.where(no_car, 0.5 * ops.softplus(logit), 0.5 * ops.softplus(-logit) + _wary(error[:, 1], caution))
    return 1.3 * _wary(error[:, 0], caution) + of_car


def _soft_size(error: Tensor) -> Tensor:
    return ops.sqrt(ops.square(error) + 0.02**2) - 0.02


def _wary(error: Tensor, caution: float) -> Tensor:
    return _soft_size(error) * ops.where(error > 0, caution, 1.0)
