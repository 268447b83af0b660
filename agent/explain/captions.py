"""Words for the region of the frame under the attention peak."""

from typing import Any

import numpy as np

from models.card import ModelError
from preprocessing.inputs import Image

DEFAULT_MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"
PROMPT = "What is in the middle of this picture? Answer in a few words."
REGION_WH, REGION_STRIDE = (96, 64), 16
Region = tuple[int, int, int, int]  # left, top, width, height


def region_under(peak_xy: tuple[int, int], frame_wh: tuple[int, int]) -> Region:
    """Of the overlapping regions that tile the frame, the one whose centre is nearest the peak."""
    size = np.minimum(REGION_WH, frame_wh)
    left, top = np.clip(np.round((peak_xy - size / 2) / REGION_STRIDE) * REGION_STRIDE, 0, frame_wh - size)
    return int(left), int(top), int(size[0]), int(size[1])


class Captioner:
    """Any image-text-to-text model on Hugging Face, or in a folder. Code in a model's files is never run."""

    def __init__(self, model: str = DEFAULT_MODEL) -> None:
        try:
            import transformers

            transformers.logging.set_verbosity_error()
            self._processor: Any = transformers.AutoProcessor.from_pretrained(model, trust_remote_code=False)
            self._model: Any = transformers.AutoModelForImageTextToText.from_pretrained(
                model, dtype="float32", trust_remote_code=False
            )
        except ImportError as error:
            raise ModelError(
                'Captions need an optional extra. In the project\'s folder, run: pip install ".[captions]"'
            ) from error
        except (OSError, ValueError) as error:
            raise ModelError(f"Cannot load the captioning model {model}: {str(error).splitlines()[0]}") from error

    def __call__(self, frame: Image, peak_xy: tuple[int, int]) -> tuple[str, Region]:
        """Only the region that the peak picks is described: each caption takes seconds on a CPU."""
        left, top, width, height = region = region_under(peak_xy, (frame.shape[1], frame.shape[0]))
        question = [{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": PROMPT}]}]
        inputs = self._processor(
            text=self._processor.apply_chat_template(question, add_generation_prompt=True),
            images=[frame[top : top + height, left : left + width].copy()],
            do_image_splitting=False,
            return_tensors="pt",
        )
        answer = self._model.generate(**inputs, max_new_tokens=16, do_sample=False)[0, inputs["input_ids"].shape[1] :]
        return str(self._processor.decode(answer, skip_special_tokens=True)).strip(), region
