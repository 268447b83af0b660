"""A picture sheet or a video of a run, with the model's map over each frame."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from agent import pictures
from agent.batch import Progress, quiet
from agent.explain.captions import Captioner, Region
from agent.explain.moments import Explainer, Moment, spread
from models.files import creating
from preprocessing.inputs import Image

SHEET_FRAMES = 9
CAPTION_EVERY_S = 2.0


def explain(
    explainer: Explainer, out: Path, captioner: Captioner | None = None, progress: Progress = quiet
) -> list[dict[str, Any]]:
    """Write `out` (PNG, JPEG or MP4), and return what the model predicted and where it looked in each frame."""
    run = explainer.run
    is_video = pictures.require_suffix(out, ".png", ".jpg", ".jpeg", ".mp4") == ".mp4"
    numbers = range(len(run.steps)) if is_video else spread(range(len(run.steps)), SHEET_FRAMES)
    rows: list[dict[str, Any]] = []

    def panels() -> Iterator[Image]:
        caption: tuple[str, Region] | None = None
        for moment in explainer.moments(numbers):
            time_s = run.steps[moment.number].time_s
            rows.append(
                {"step": moment.number, "time_s": time_s, **moment.controls._asdict(), "peak_xy": moment.peak_xy}
            )
            if captioner and not (is_video and moment.number % round(CAPTION_EVERY_S * run.header.kept_hz)):
                caption = captioner(moment.frame, moment.peak_xy)
                rows[-1] |= {"caption": caption[0], "region": caption[1]}
            progress("Explaining", len(rows), len(numbers))
            yield panel(explainer, moment, caption)

    with creating(out) as partial:
        if is_video:
            pictures.save_video(panels(), partial, run.header.kept_hz)
        else:
            pictures.save_picture(pictures.sheet(list(panels()), 3), partial)
    return rows


def panel(explainer: Explainer, moment: Moment, caption: tuple[str, Region] | None = None) -> Image:
    view = pictures.with_heat(moment.frame, moment.frame_heat)
    outlines = [area.corners_xy.round().astype(np.int32) for area in explainer.policy.card.input.areas]
    cv2.polylines(view, outlines, True, pictures.GREY, 1, cv2.LINE_AA)
    title = pictures.blank(view.shape[1], 24)
    pictures.write(
        title, f"{explainer.run.steps[moment.number].time_s:.1f} s   {caption[0] if caption else ''}", 10, 17
    )
    if caption:
        cv2.rectangle(view, caption[1], pictures.WHITE, 1)
    return np.vstack([title, view, pictures.controls_bar(view.shape[1], *moment.controls, moment.speed_mps)])
