"""How wrong a batch of predictions is, for each example."""

import tensorflow as tf
from keras import ops

from models import examples
from models.config import TrainingConfig
from models.layers import Tensor
from models.layers.folding import unfold
from models.layers.governors import LADDER, PACE_SCALE_MPS, RUNG

MAP_EXAMPLES = 16  # of each batch, to save time
LADDER_WEIGHT = 0.15
ROAD_MAP_WEIGHTS = (3.0, 9.0)  # the far road covers few cells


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
    if "car_logit" in outputs:
        throttle = ops.where(
            ops.isnan(labels[:, examples.ROAD_PACE]), throttle, _pace_loss(outputs, labels, config.caution)
        )
    total += used[1] * throttle
    if "side" in outputs:
        total += 0.5 * ops.mean(_soft_size(outputs["side"] - labels[:, examples.SIDE_TARGETS]), axis=-1)
    if "preview" in outputs:
        total += 1.2 * ops.mean(_soft_size(outputs["preview"] - labels[:, examples.PREVIEW]), axis=-1)
        total += 0.05 * _soft_size(outputs["width_m"][:, 0] - labels[:, examples.WIDTH])
    if "road_map" in outputs:
        logits = unfold(tf.nn.depth_to_space(ops.cast(outputs["road_map"], "float32"), 2), examples.MAP_SHAPE[1])
        shares = ops.reshape(labels[:, examples.ROAD_MAP], (-1, *examples.MAP_SHAPE))
        total += ops.mean(tf.nn.sigmoid_cross_entropy_with_logits(shares, logits) * ROAD_MAP_WEIGHTS, axis=(1, 2, 3))
    return total


def map_loss(attention: Tensor, first_layer: Tensor, gradient: Tensor, folded: bool) -> Tensor:
    """How far the attention map is from where the loss depends on the first layer's activations.

    Left alone, the map settles on the featureless middle of the road, where blanking changes nothing.
    """

    def some(maps: Tensor) -> Tensor:
        if not folded:
            return maps[:MAP_EXAMPLES]
        count = tf.shape(maps)[0] // 2
        lefts = tf.range(tf.minimum(count, MAP_EXAMPLES))
        return unfold(tf.gather(maps, tf.concat([lefts, count + lefts], 0)), maps.shape[1])

    attention, first_layer, gradient = attention[:MAP_EXAMPLES], some(first_layer), some(gradient)
    dependence = ops.abs(ops.sum(ops.cast(first_layer * gradient, "float32"), axis=-1, keepdims=True))
    wanted = ops.stop_gradient(_shares(tf.image.resize(dependence, attention.shape[1:3], "area") + 1e-12))
    shown = _shares(ops.abs(ops.cast(attention, "float32")) + 0.02)
    return -ops.mean(ops.sum(wanted * ops.log(shown), axis=(1, 2, 3)))


def _shares(maps: Tensor) -> Tensor:
    return maps / ops.sum(maps, axis=(1, 2, 3), keepdims=True)


def _pace_loss(outputs: dict[str, Tensor], labels: Tensor, caution: float) -> Tensor:
    def wanted(column: int) -> Tensor:
        return ops.log1p(ops.where(ops.isnan(labels[:, column]), 0.0, labels[:, column]) / PACE_SCALE_MPS)

    road, car = ops.unstack(outputs["log_paces"], axis=1)
    if "ladder" in outputs:
        allowed = ops.sigmoid((wanted(examples.ROAD_PACE)[:, None] - LADDER) / (RUNG / 3))
        too_slow, too_fast = ops.softplus(-outputs["ladder"]), caution * ops.softplus(outputs["ladder"])
        of_road = LADDER_WEIGHT * ops.sum(allowed * too_slow + (1 - allowed) * too_fast, axis=-1)
    else:
        of_road = 1.3 * _wary(road - wanted(examples.ROAD_PACE), caution)
    logit = outputs["car_logit"][:, 0]
    of_car = 0.5 * ops.softplus(-logit) + _wary(car - wanted(examples.CAR_PACE), caution)
    return of_road + ops.where(ops.isnan(labels[:, examples.CAR_PACE]), 0.5 * ops.softplus(logit), of_car)


def _soft_size(error: Tensor) -> Tensor:
    return ops.sqrt(ops.square(error) + 0.02**2) - 0.02


def _wary(error: Tensor, caution: float) -> Tensor:
    return _soft_size(error) * ops.where(error > 0, caution, 1.0)
