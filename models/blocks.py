"""The parts that the networks share."""

from collections.abc import Sequence

import keras
from keras import layers

from models.config import NetworkConfig
from models.layers import Anywhere, ChannelSum, PositionGain, Tensor, WeightedGlobalPooling

SPEED_SCALE_MPS = 30.0
BRANCH = "branch_"  # starts the names of the layers that make the attention map


def convolve(
    x: Tensor, channels: int, kernel: int, stride: int, padding: str = "valid", name: str | None = None
) -> Tensor:
    return layers.Conv2D(
        channels, kernel, stride, padding, activation="relu", kernel_initializer="he_normal", name=name
    )(x)


def dense(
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


def attend(features: Tensor, paper_sizes: bool, outputs: dict[str, Tensor]) -> Tensor:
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


def detect_car(features: Tensor) -> Tensor:
    """The same test at every position. A dense layer has to learn each apart, and takes scenery for cars."""
    logits = layers.Conv2D(1, 1, kernel_initializer="zeros")(convolve(features, 32, 1, 1))
    return Anywhere(dtype="float32")(logits)


def dense_layers(x: Tensor, speed: Tensor, widths: Sequence[int], config: NetworkConfig) -> list[Tensor]:
    """Each dense layer's output; the last entry is the output layer's input."""

    def joined(x: Tensor, place: str) -> Tensor:
        if config.speed_at != place:
            return x
        return layers.Concatenate(dtype="float32")(
            [x, layers.Rescaling(1 / SPEED_SCALE_MPS, -1, dtype="float32")(speed)]
        )

    hidden = []
    for number, width in enumerate(widths, 1):
        x = dense(joined(x, f"fc{number}"), width, name=f"fc{number}")
        hidden.append(x)
    return [*hidden, joined(x, "output")]
