"""The networks. Each takes an image (200×200×3, 0 to 255) and the speed in m/s, and nothing else.

Outputs are named: `controls` always; `attention` and `branch` with an attention branch; `log_paces` and `car_logit`
with a governor. For `log_paces`, `attention-race` has `log_limits`: the road's likely limit, a warier one that is
only a side target, and the car's.
"""

from collections.abc import Sequence

import keras
from keras import layers

from models.card import ModelError
from models.config import NetworkConfig
from models.layers import (
    Anywhere,
    CarGate,
    ChannelSum,
    Governor,
    MirrorMean,
    PatchConv2D,
    PositionGain,
    RaceGovernor,
    Standardise,
    Tensor,
    WeightedGlobalPooling,
    WithMirror,
)
from models.plugins import is_plugin, load_plugin
from preprocessing.inputs import SIDE

SPEED_SCALE_MPS = 30.0
BRANCH = "branch_"  # starts the names of the layers that make the attention map
# The pace for each predicted limit, chosen on `validation` and generated tracks. Most is held back around 65 m/s:
# a slow bend 100 m off is a few pixels, and often looks like a fast one.
RACE_LIMITS_MPS = [15.0, 25.0, 35.0, 50.0, 65.0, 78.0, 88.0]
RACE_AIMS_MPS = [15.0, 24.5, 33.5, 42.5, 48.0, 72.0, 91.0]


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

    pixels = Standardise()(image)
    if config.races:
        return keras.Model([image, speed], _race(pixels, speed, config, mirror=not for_training))
    outputs: dict[str, Tensor] = {}
    if config.name == "crop-merge":
        features, widths = _crop_merge_features(pixels), [100, 50]  # the paper gives no widths
    else:
        features = _pilotnet_features(pixels) if config.paper_sizes else _compact_features(pixels)
        if config.name.startswith("attention"):
            features = _attend(features, config.paper_sizes, outputs)
        if config.name == "attention-pace":
            outputs["car_logit"] = _detect_car(features)
        if not config.paper_sizes:
            features = _convolve(features, 64, 3, 2, "same")
        widths = [1000, 100, 50] if config.paper_sizes else [96, 64, 64]  # the paper gives no third width

    hidden = _dense_layers(layers.Flatten()(features), speed, widths, config)
    if config.name == "attention-pace":
        outputs["log_paces"] = _dense(_dense(hidden[0], 64), 2, activation=None, start=1.6)
        signal = _dense(hidden[-1], 1, activation=None, start=0)
        gated = CarGate(dtype="float32")([outputs["log_paces"], outputs["car_logit"]])
        outputs["controls"] = Governor(dtype="float32")([signal, gated, speed])
    else:
        outputs["controls"] = _dense(hidden[-1], 2, activation="tanh", start=0)
    return keras.Model([image, speed], outputs)


def _race(pixels: Tensor, speed: Tensor, config: NetworkConfig, mirror: bool) -> dict[str, Tensor]:
    """Outside training, every output is the mean of the answers for the image and for its mirror image."""
    x = PatchConv2D(32, 4, 4, activation="relu", kernel_initializer="he_normal")(WithMirror(mirror)(pixels))
    for channels, kernel, stride in ((32, 2, 2), (32, 3, 1), (64, 3, 2)):
        x = _convolve(x, channels, kernel, stride, "same")
    outputs: dict[str, Tensor] = {}
    x = _attend(_convolve(x, 64, 3, 1, "same", name="features"), False, outputs)
    outputs["car_logit"] = _detect_car(x)
    x = layers.Flatten()(_convolve(_convolve(x, 64, 3, 2, "same"), 64, 3, 1, "same"))
    hidden = _dense_layers(x, WithMirror(mirror, dtype="float32")(speed), [96, 64, 64], config)
    outputs["log_limits"] = _dense(_dense(hidden[0], 64), 3, activation=None, start=1.6)
    outputs["signal"] = _dense(hidden[-1], 1, activation=None, start=0)

    signs = {"signal": [-1.0], "branch": [-1.0, 1.0]}
    outputs = {name: MirrorMean(mirror, signs.get(name, [1.0]), dtype="float32")(x) for name, x in outputs.items()}
    gated = CarGate(dtype="float32")([outputs["log_limits"], outputs["car_logit"]])
    controls = RaceGovernor(RACE_LIMITS_MPS, RACE_AIMS_MPS, dtype="float32")([outputs.pop("signal"), gated, speed])
    return {**outputs, "controls": controls}


def _convolve(
    x: Tensor, channels: int, kernel: int, stride: int, padding: str = "valid", name: str | None = None
) -> Tensor:
    return layers.Conv2D(
        channels, kernel, stride, padding, activation="relu", kernel_initializer="he_normal", name=name
    )(x)


def _dense(
    x: Tensor, width: int, activation: str | None = "relu", start: float | None = None, name: str | None = None
) -> Tensor:
    """`start` makes an output layer, which begins at that constant."""
    return layers.Dense(
        width,
        activation,
        kernel_initializer="he_normal" if start is None else keras.initializers.RandomNormal(stddev=0.01),
        bias_initializer=keras.initializers.Constant(start or 0),
        dtype=None if name == "fc1" else "float32",  # bfloat16 is too coarse for steering
        name=name,
    )(x)


def _crop_merge_features(x: Tensor) -> Tensor:
    for channels, kernel, stride, pooled in ((24, 5, 2, 1), (36, 5, 2, 1), (48, 5, 2, 0), (64, 3, 2, 0), (64, 3, 1, 1)):
        x = _convolve(x, channels, kernel, stride)
        if pooled:
            x = layers.MaxPooling2D(3, strides=1, padding="same")(x)
    return x


def _pilotnet_features(x: Tensor) -> Tensor:
    for channels, kernel, stride in ((24, 5, 2), (36, 5, 2), (48, 5, 2), (64, 3, 1), (64, 3, 1)):
        x = _convolve(x, channels, kernel, stride)
    return x


def _compact_features(x: Tensor) -> Tensor:
    """A third of PilotNet's arithmetic, in channel counts that suit vector units."""
    x = PatchConv2D(32, 4, 4, activation="relu", kernel_initializer="he_normal")(x)
    for channels, kernel, stride in ((48, 3, 2), (64, 3, 2), (64, 3, 1)):
        x = _convolve(x, channels, kernel, stride, "same")
    return x


def _attend(features: Tensor, paper_sizes: bool, outputs: dict[str, Tensor]) -> Tensor:
    x = features
    for number, width in enumerate((1000, 100) if paper_sizes else (48, 24)):
        x = layers.Conv2D(width, 1, activation="leaky_relu", name=f"{BRANCH}{number}")(x)
    # Starts as a map of ones, which passes the features unchanged.
    half = keras.initializers.Constant(0.5)
    maps = layers.Conv2D(
        2, 1, activation="leaky_relu", kernel_initializer="zeros", bias_initializer=half, name=f"{BRANCH}maps"
    )(x)
    if not paper_sizes:
        maps = PositionGain(name=f"{BRANCH}gain")(maps)
    outputs["branch"] = layers.Activation("tanh", dtype="float32")(WeightedGlobalPooling(dtype="float32")(maps))
    outputs["attention"] = ChannelSum(name="attention")(maps)
    # The original attention branch network multiplies by 1 + map. Without the 1, what the map leaves dark
    # cannot reach the controls.
    return layers.Multiply()([features, outputs["attention"]])


def _detect_car(features: Tensor) -> Tensor:
    """The same test at every position. A dense layer has to learn each apart, and takes scenery for cars."""
    logits = layers.Conv2D(1, 1, kernel_initializer="zeros")(_convolve(features, 32, 1, 1))
    return Anywhere(dtype="float32")(logits)


def _dense_layers(x: Tensor, speed: Tensor, widths: Sequence[int], config: NetworkConfig) -> list[Tensor]:
    """Each dense layer's output; the last entry is the output layer's input."""

    def joined(x: Tensor, place: str) -> Tensor:
        if config.speed_at != place:
            return x
        return layers.Concatenate(dtype="float32")(
            [x, layers.Rescaling(1 / SPEED_SCALE_MPS, -1, dtype="float32")(speed)]
        )

    hidden = []
    for number, width in enumerate(widths, 1):
        x = _dense(joined(x, f"fc{number}"), width, name=f"fc{number}")
        hidden.append(x)
    return [*hidden, joined(x, "output")]
