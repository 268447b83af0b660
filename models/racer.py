"""The `attention-race` network. Its `ladder` output holds the logit that the road allows each of 32 speeds."""

from keras import layers

from models.blocks import attend, convolve, dense, dense_layers, detect_car
from models.config import NetworkConfig
from models.layers import (
    CarGate,
    Fold,
    Governor,
    MirrorMean,
    PatchConv2D,
    RoadPace,
    Standardise,
    SteeringCap,
    SureLimit,
    Tensor,
    Unfold,
    WithMirror,
)
from models.layers.governors import LADDER
from preprocessing.inputs import SIDE

PATCH_PX = 8
DROPOUT = 0.1
TYPICAL_WIDTH_M = 13.0
# The rest were chosen on tracks outside `paper-test`, which the model card lists.
SURE_LOGIT = 1.0
# At even odds, boards and kerbs pass for a car several times a lap.
CAR_LOGIT = 2.0
# The pace for each predicted limit. Most is held back from 65 to 79 m/s: such a view can hide a slow bend, for which
# the car cannot brake any harder. Wide roads keep more of their pace, as their long bends need it.
LIMITS_MPS = [15.0, 25.0, 35.0, 50.0, 65.0, 79.0, 87.0]
NARROW_MPS = [16.5, 27.0, 36.0, 44.0, 50.0, 56.0, 100.0]
WIDE_MPS = [16.5, 27.0, 36.0, 45.0, 56.0, 76.0, 100.0]
NARROW_TO_WIDE_M = [13.5, 14.5]
EAGERNESS = 5.0
# A wider road leaves more room for error, so each metre raises the log pace by this much.
ROOM_PER_M = 0.012
STEERING_CAP = (1.0, 1.2, 76.0)


def race_outputs(image: Tensor, speed: Tensor, config: NetworkConfig, mirror: bool) -> dict[str, Tensor]:
    """Outside training, every output is the mean of the answers for the image and for its mirror image."""
    # Half a patch past the middle, so that patches tile each half.
    halves = Standardise()(Fold((SIDE + PATCH_PX) // 2, axis=0)(image))
    x = PatchConv2D(48, PATCH_PX, PATCH_PX, activation="relu", kernel_initializer="he_normal")(halves)
    x = convolve(convolve(x, 32, 3, 1, "same"), 64, 3, 2, "same")
    x = convolve(x, 64, 3, 1, "same", name="features")
    rows, columns = x.shape[1:3]
    outputs: dict[str, Tensor] = {}
    x = attend(WithMirror(mirror)(Unfold(rows)(x)), False, outputs)
    outputs["car_logit"] = detect_car(x)
    # Folded into channels, so that a filter sees both edges of the road at one distance.
    x = layers.Flatten()(convolve(convolve(Fold(columns, axis=-1)(x), 96, 3, 2, "same"), 64, 3, 1, "same"))
    hidden = dense_layers(layers.Dropout(DROPOUT)(x), WithMirror(mirror, dtype="float32")(speed), [128, 96, 64], config)
    paces = dense(hidden[0], 96)
    outputs["ladder"], outputs["car"] = dense(paces, len(LADDER), None, start=0), dense(paces, 1, None, start=1.6)
    outputs["width"] = dense(hidden[0], 1, activation=None, start=0)
    outputs["signal"] = dense(hidden[-1], 1, activation=None, start=0)

    signs = {"signal": [-1.0], "branch": [-1.0, 1.0]}
    outputs = {name: MirrorMean(mirror, signs.get(name, [1.0]), dtype="float32")(x) for name, x in outputs.items()}
    outputs["width_m"] = layers.Rescaling(2, TYPICAL_WIDTH_M, dtype="float32")(outputs.pop("width"))
    limit, car = SureLimit(SURE_LOGIT, dtype="float32")(outputs["ladder"]), outputs.pop("car")
    outputs["log_paces"] = layers.Concatenate(dtype="float32")([limit, car])

    room = layers.Rescaling(ROOM_PER_M, -ROOM_PER_M * TYPICAL_WIDTH_M, dtype="float32")(outputs["width_m"])
    limit = layers.Add(dtype="float32")([limit, room])
    pace_of = RoadPace(LIMITS_MPS, NARROW_MPS, WIDE_MPS, NARROW_TO_WIDE_M, EAGERNESS, dtype="float32")
    paces = layers.Concatenate(dtype="float32")([pace_of([limit, outputs["width_m"], speed]), car])
    gated = CarGate(CAR_LOGIT, dtype="float32")([paces, outputs["car_logit"]])
    controls = Governor(dtype="float32")([outputs.pop("signal"), gated, speed])
    return {**outputs, "controls": SteeringCap(*STEERING_CAP, dtype="float32")([controls, limit, speed])}
