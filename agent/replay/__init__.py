"""Runs against the reference driver's, as a picture, a video or a page."""

from collections.abc import Sequence
from pathlib import Path

from agent.pictures import require_suffix
from agent.replay.scene import stage
from agent.runs.reader import read_run
from models.files import creating


def replay(paths: Sequence[Path], out: Path) -> None:
    """The suffix of `out` chooses PNG, SVG, MP4 or HTML."""
    suffix = require_suffix(out, ".png", ".svg", ".mp4", ".html")
    with creating(out) as partial:
        cars = stage([read_run(path) for path in paths])
        if suffix == ".html":
            from agent.replay.page import save_page

            save_page(cars, partial)
        elif suffix == ".mp4":
            from agent.replay.video import save_replay_video

            save_replay_video(cars, partial)
        else:
            from agent.replay.figure import draw

            draw(cars).savefig(partial, format=suffix[1:], dpi=110)
