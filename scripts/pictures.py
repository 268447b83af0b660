"""Makes the manual's pictures. Run it with .venv/bin/python; given `compare` reports, it copies their trajectories."""

import base64
import io
import re
import sys
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

import tracks
from agent import corpus, figures, pictures
from agent.explain import drawing
from agent.explain.moments import Explainer
from agent.loop import drive
from agent.recording import record
from agent.replay import replay
from agent.task import Task
from preprocessing.lanes import LaneSettings
from torcs_bridge import Simulator
from tracks.generator import generate
from tracks.scratch import scratch_folder

OUT = Path(__file__).parents[1] / "docs" / "pictures"


def lap(folder: Path) -> None:
    run = drive(Task("e-track-4", out=folder / "lap.mcap"))
    replay([run.path], folder / "replay.png")
    (OUT / "replay.png").write_bytes((folder / "replay.png").read_bytes())
    explainer = Explainer(run)
    first, *rest = (Image.fromarray(drawing.panel(explainer, each)[24:]) for each in explainer.moments(range(300, 380)))
    first.save(OUT / "driving.webp", save_all=True, append_images=rest, duration=100, loop=0, quality=55)


def attention(folder: Path) -> None:
    panels = []
    for condition in ("day", "night", "rain"):
        run = drive(Task("e-track-3", opponents=1, condition=condition, max_steps=260))
        for method in ("attention", "visualbackprop"):
            explainer = Explainer(run, method=method)
            panels += [drawing.panel(explainer, moment) for moment in explainer.moments({259})]
    pictures.save_picture(pictures.sheet(panels[::2] + panels[1::2], 3), OUT / "attention.jpg")


def lanes(folder: Path) -> None:
    tasks = [Task(track.name, "teacher", noise=1, max_steps=300) for track in tracks.select("paper-train")]
    recordings = corpus.load_recordings(list(record(tasks, folder / "laps")))
    figures.lane_stages(corpus.find_lanes(recordings, LaneSettings())).savefig(OUT / "lanes.png", dpi=80)


def generated(folder: Path) -> None:
    views = []
    for seed in (7, 8, 9):
        with Simulator(generate(seed, folder)) as simulator:
            simulator.reset()
            for station_m in np.arange(0.1, 1, 0.25) * simulator.road.length_m:
                views.append(cv2.resize(simulator.put_back(station_m).frame, (320, 185), interpolation=cv2.INTER_AREA))
    pictures.save_picture(pictures.sheet(views, 4), OUT / "generated.jpg")


def trajectories(report: Path) -> None:
    last = re.findall(r"base64,([^\"]+)", report.read_text())[-1]
    Image.open(io.BytesIO(base64.b64decode(last))).convert("RGB").quantize(96).save(OUT / f"{report.stem}.png")


if __name__ == "__main__":
    for name in sys.argv[1:]:
        trajectories(Path(name))
    if not sys.argv[1:]:
        with scratch_folder() as scratch:
            for make in (lap, attention, lanes, generated):
                make(scratch)
