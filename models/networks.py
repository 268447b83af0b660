"""The networks. Each takes an image (200×200×3, 0 to 255) and the speed in m/s, and nothing else.

Outputs are named: `controls` always; `attention` and `branch` with an attention branch; `log_paces` and `car_logit`
with a governor.
"""

import keras
from keras import layers

from models.blocks import attend, convolve, dense, dense_layers, detect_car
from models.card import ModelError
from models.config import NetworkConfig
from models.layers import CarGate, Governor, PatchConv2D, Standardise, Tensor
from models.plugins import is_plugin, load_plugin
from models.racer import race_outputs
from preprocessing.inputs import SIDE


def build(config: NetworkConfig, for_training: bool = False) -> keras.Model:
    # Our own networks turn bytes into numbers as they standardise them, which saves training a pass.
    takes_bytes = for_training and not is_plugin(config.name)
    dtype = "uint8" if takes_bytes else keras.config.dtype_policy().compute_dtype
    image = keras.Input((SIDE, SIDE, 3), dtype=dtype, name="image")
    speed = keras.Input((1,), name="speed")
    if is_plugin(config.name):
        controls = load_plugin(config.name)(image, speed)
        if getattr(controls, "shape", None) != (None, 2):
            raise ModelError(f"{config.name} must return a Keras tensor of shape (None, 2): steering and throttle.")
        return keras.Model([image, speed], {"controls": layers.Identity(dtype="float32")(controls)})

    if config.races:
        return keras.Model([image, speed], race_outputs(image, speed, config, mirror=not for_training))
    pixels = Standardise()(image)
    outputs: dict[str, Tensor] = {}
    if config.name == "crop-merge":
        features, widths = _crop_merge_features(pixels), [100, 50]  # the paper gives no widths
    else:
        features = _pilotnet_features(pixels) if config.paper_sizes else _compact_features(pixels)
        if config.name.startswith("attention"):
            features = attend(features, config.paper_sizes, outputs)
        if config.name == "attention-pace":
            outputs["car_logit"] = detect_car(features)
        if not config.paper_sizes:
            features = convolve(features, 64, 3, 2, "same")
        widths = [1000, 100, 50] if config.paper_sizes else [96, 64, 64]  # the paper gives no third width

    hidden = dense_layers(layers.Flatten()(features), speed, widths, config)
    if config.name == "attention-pace":
        outputs["log_paces"] = dense(dense(hidden[0], 64), 2, activation=None, start=1.6)
        signal = dense(hidden[-1], 1, activation=None, start=0)
        gated = CarGate(dtype="float32")([outputs["log_paces"], outputs["car_logit"]])
        outputs["controls"] = Governor(dtype="float32")([signal, gated, speed])
    else:
        outputs["controls"] = dense(hidden[-1], 2, activation="tanh", start=0)
    return keras.Model([image, speed], outputs)


def _crop_merge_features(x: Tensor) -> Tensor:
    for channels, kernel, stride, pooled in ((24, 5, 2, 1), (36, 5, 2, 1), (48, 5, 2, 0), (64, 3, 2, 0), (64, 3, 1, 1)):
        x = convolve(x, channels, kernel, stride)
        if pooled:
            x = layers.MaxPooling2D(3, strides=1, padding="same")(x)
    return x


def _pilotnet_features(x: Tensor) -> Tensor:
    for channels, kernel, stride in ((24, 5, 2), (36, 5, 2), (48, 5, 2), (64, 3, 1), (64, 3, 1)):
        x = convolve(x, channels, kernel, stride)
    return x


def _compact_features(x: Tensor) -> Tensor:
    """A third of PilotNet's arithmetic, in channel counts that suit vector units."""
    x = PatchConv2D(32, 4, 4, activation="relu", kernel_initializer="he_normal")(x)
    for channels, kernel, stride in ((48, 3, 2), (64, 3, 2), (64, 3, 1)):
        x = convolve(x, channels, kernel, stride, "same")
    return x
