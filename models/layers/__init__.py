"""The project's own Keras layers. Importing this package lets Keras load our models in safe mode."""

import keras

from models.layers.folding import Fold, Unfold
from models.layers.governors import CarGate, Governor, RaceGovernor, RoadPace, SteeringCap, SureLimit
from models.layers.mirror import MirrorMean, WithMirror
from models.layers.vision import (
    Anywhere,
    ChannelSum,
    PatchConv2D,
    PositionGain,
    Standardise,
    Tensor,
    WeightedGlobalPooling,
)

__all__ = [
    "Anywhere", "CarGate", "ChannelSum", "Fold", "Governor", "MirrorMean", "PatchConv2D", "PositionGain",
    "RaceGovernor", "RoadPace", "Standardise", "SteeringCap", "SureLimit", "Tensor", "Unfold",
    "WeightedGlobalPooling", "WithMirror",
]  # fmt: skip

for name in set(__all__) - {"Tensor"}:
    keras.saving.register_keras_serializable(package="torcs_agent")(globals()[name])
