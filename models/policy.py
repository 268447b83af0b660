"""Running a saved model without TensorFlow."""

from pathlib import Path

import cv2
import numpy as np
from ai_edge_litert.interpreter import Interpreter

from models.card import BUNDLED, EXPORT, ModelError, locate, read_card, read_member
from models.native_log import silenced
from preprocessing.inputs import SIDE, Floats, Image


class Policy:
    """Steering and throttle from a frame and the speed. One instance serves one thread."""

    def __init__(self, model: str | Path) -> None:
        self.path = locate(model)
        bundled = self.path.parent == BUNDLED
        self.name = f"{self.path.stem} model" if bundled else self.path.name
        self.locator = self.path.stem if bundled else str(self.path.resolve())
        self.card = read_card(self.path)
        exported = read_member(self.path, EXPORT)
        try:
            with silenced():
                self._interpreter = Interpreter(model_content=exported, num_threads=1)
                self._interpreter.allocate_tensors()
            # The image has four axes and the speed two; the controls have two and the map three.
            inputs = {len(tensor["shape"]): tensor["index"] for tensor in self._interpreter.get_input_details()}
            self._outputs = {len(tensor["shape"]): tensor["index"] for tensor in self._interpreter.get_output_details()}
            self._image, self._speed, self._controls = inputs[4], inputs[2], self._outputs[2]
        except (ValueError, RuntimeError, KeyError) as error:
            raise ModelError(f"{self.path} has a damaged {EXPORT}; copy or train it again.") from error

    def __call__(self, frame: Image, speed_mps: float) -> tuple[float, float]:
        return self.predict(self.card.input(frame), speed_mps)

    def predict(self, image: Image, speed_mps: float) -> tuple[float, float]:
        """The same, from a 200×200 input."""
        self._interpreter.tensor(self._image)()[0] = image
        self._interpreter.tensor(self._speed)()[0] = speed_mps
        self._interpreter.invoke()
        steering, throttle = self._interpreter.get_tensor(self._controls)[0].tolist()
        return steering, throttle

    def attention(self) -> Floats:
        """The last prediction's attention over the 200×200 input, from 0 to 1."""
        if self.card.attention_grid is None:
            raise ModelError(f"{self.name} has no attention branch; use --method visualbackprop.")
        # The map multiplies the features, so its size says how much of each place gets through.
        cells = np.abs(self._interpreter.get_tensor(self._outputs[3])[0])
        origin, stride = self.card.attention_grid
        placement = np.array([[stride, 0, origin], [0, stride, origin]])
        return unit_range(np.asarray(cv2.warpAffine(cells, placement, (SIDE, SIDE), borderMode=cv2.BORDER_REPLICATE)))


def unit_range(values: Floats) -> Floats:
    return np.asarray((values - values.min()) / max(float(np.ptp(values)), 1e-30))
