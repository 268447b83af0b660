"""What to train and how. Both classes check themselves and are saved with the model."""

from typing import Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, model_validator

from models.plugins import is_plugin

SpeedAt = Literal["none", "fc1", "fc2", "fc3", "output"]
SPEED_PLACES: tuple[SpeedAt, ...] = get_args(SpeedAt)
NETWORKS = ("attention-pace", "attention-race", "attention", "pilotnet", "crop-merge")


class NetworkConfig(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str = "attention-pace"  # one of NETWORKS, or FILE.py:NAME
    speed_at: SpeedAt = "fc2"  # the dense layer whose input the speed joins
    paper_sizes: bool = False  # crop-merge always has its paper's sizes

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.name not in NETWORKS and not is_plugin(self.name):
            raise ValueError(f"no network is called {self.name!r}; use {', '.join(NETWORKS)} or FILE.py:NAME")
        if self.name in ("attention-pace", "attention-race") and self.speed_at == "none":
            raise ValueError(f"{self.name} needs the speed; use the network attention to go without")
        if self.name == "crop-merge" and self.speed_at == "fc3":
            raise ValueError("crop-merge has two dense layers, so the speed cannot join fc3")
        if self.races and self.paper_sizes:
            raise ValueError("attention-race is in no paper, so it has no paper sizes")
        return self

    @property
    def races(self) -> bool:
        return self.name == "attention-race"


class TrainingConfig(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    steps: int = Field(default=2000, ge=1, le=10**8)
    batch_size: int = Field(default=64, ge=1, le=4096)
    optimiser: Literal["muon", "adam", "rmsprop"] = "muon"  # rmsprop is the attention paper's
    learning_rate: float | None = Field(default=None, gt=0, le=1)  # None takes the optimiser's own
    # Both papers use squared error. "driving" is absolute error that weighs steering by speed.
    loss: Literal["driving", "squared"] = "driving"
    # Going too fast costs this many times what going too slowly does, so an unclear view means less pace.
    caution: float = Field(default=2.5, ge=1, le=100)
    augment: bool = True
    steering_only: bool = False
    seed: int = Field(default=0, ge=0, lt=2**31)
