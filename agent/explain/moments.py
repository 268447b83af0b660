"""A model's prediction and map for chosen steps of a run."""

from collections.abc import Collection, Iterator
from dataclasses import asdict, dataclass
from typing import Literal

import numpy as np

from agent.runs.format import RunError
from agent.runs.reader import Run
from agent.runs.reliving import can_relive, frames, relive
from models.card import ModelError
from models.native_log import import_tensorflow
from models.policy import Policy
from preprocessing.inputs import Floats, Image
from torcs_bridge import Controls, Observation

Method = Literal["attention", "visualbackprop"]


@dataclass(frozen=True)
class Moment:
    number: int
    frame: Image
    observation: Observation | None  # None when the frame came from the file
    speed_mps: float
    image: Image
    controls: Controls
    input_heat: Floats
    frame_heat: Floats

    @property
    def peak_xy(self) -> tuple[int, int]:
        y, x = np.unravel_index(self.frame_heat.argmax(), self.frame_heat.shape)
        return int(x), int(y)


class Explainer:
    """By default it takes the model that drove, and the attention map if that model has one."""

    def __init__(self, run: Run, model: str | None = None, method: Method | None = None) -> None:
        if not run.steps:
            raise RunError(f"{run.path} holds no steps.")
        self.run, self.policy = run, Policy(model or run.header.model or "merged")
        card, header = self.policy.card, run.header
        if (card.camera, card.rate_hz) != (asdict(header.camera), header.rate_hz):
            raise ModelError(
                f"{self.policy.name} was trained for the camera {card.camera} at {card.rate_hz:g} Hz, but "
                f"{run.path} has {asdict(header.camera)} at {header.rate_hz:g} Hz. Use a model trained on such runs."
            )
        self.method = method or ("attention" if card.attention_grid else "visualbackprop")
        if self.method == "visualbackprop":
            import_tensorflow()
            from models.saving import load
            from models.visualbackprop import VisualBackProp

            self._backprop = VisualBackProp(load(self.policy.path))

    def moments(self, numbers: Collection[int]) -> Iterator[Moment]:
        """Stored frames are compressed, so they are used only when the run cannot be simulated again."""
        if self.run.header.frames and not can_relive(self.run):
            for number, frame in zip(sorted(numbers), frames(self.run, numbers), strict=False):
                yield self._explain(number, frame, None)
        else:
            for number, observation in relive(self.run, numbers):
                assert observation.frame is not None
                yield self._explain(number, observation.frame, observation)

    def _explain(self, number: int, frame: Image, observation: Observation | None) -> Moment:
        input, speed_mps = self.policy.card.input, self.run.steps[number].speed_mps
        image = input(frame)
        controls = Controls(*self.policy.predict(image, speed_mps))
        heat = self.policy.attention() if self.method == "attention" else self._backprop(image, speed_mps)
        return Moment(number, frame, observation, speed_mps, image, controls, heat, input.spread_over_frame(heat))


def spread(numbers: Collection[int], count: int) -> set[int]:
    """At most `count` of the numbers, evenly spaced."""
    ordered = sorted(numbers)
    return {ordered[int((part + 0.5) * len(ordered) / count)] for part in range(count if ordered else 0)}
