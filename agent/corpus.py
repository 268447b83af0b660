"""From recorded runs to training examples."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import compress, repeat
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from agent.batch import Progress, quiet
from agent.coach import Coach
from agent.road_view import RoadView
from agent.runs.dataset import kept_steps
from agent.runs.format import Header, RunError
from agent.runs.reader import Run, read_jpegs, read_run
from models.examples import ROAD_PACE, STEERING, Examples
from preprocessing import jpeg
from preprocessing.inputs import Floats, Image, Input, Kind
from preprocessing.lanes import Discovery, LaneSettings, discover
from tracks.road import wrap

LANE_FRAMES = 600
BEND_DISTANCES_M = (20, 50, 110)
CHUNK = 256


@dataclass(frozen=True)
class Recording:
    """What is kept in memory of one run."""

    path: Path
    header: Header
    laps: NDArray[np.int64]
    kept: NDArray[np.bool_]
    labels: Floats

    def frames(self, chosen: NDArray[np.bool_]) -> Iterator[Image]:
        return map(jpeg.decode, compress(read_jpegs(self.path), chosen))

    def for_racing(self, chosen: NDArray[np.bool_]) -> tuple[Floats, Iterator[Callable[[], Image] | None]]:
        """A racer's labels, the coach's in place of the teacher's, and for each step a call that draws its road."""
        run, labels = read_run(self.path), self.labels[chosen]
        steps, view = list(compress(run.steps, chosen)), RoadView(run.road, run.header.camera)
        coach = Coach(run.road)
        if self.header.demonstrates == "label":
            labels[:, STEERING] = [coach.controls(step, 0).steering for step in steps]
            labels[:, ROAD_PACE] = [coach.road_pace_mps(step) for step in steps]
        ahead = coach.preview(run.column("station_m")[chosen])
        labels = np.column_stack([labels, ahead, np.full(len(steps), run.road.width_m)]).astype(np.float32)
        return labels, (partial(view, step) for step in steps)


def load_recordings(paths: Sequence[Path]) -> list[Recording]:
    """Reads every run through, and names all that are unfit at once."""
    recordings, faults = [], []
    for path in paths:
        try:
            run = read_run(path)
            if not run.header.frames:
                raise RunError(f"{path} kept no frames; use `record` or `drive --frames`.")
            if (kept := kept_steps(run)).any():
                laps = run.column("lap").astype(np.int64)
                recordings.append(Recording(path, run.header, laps, kept, _labels(run)))
        except RunError as error:
            faults.append(str(error))
    if faults:
        raise RunError(" ".join(faults) + " Move those runs out of the data set.")
    if not recordings:
        raise RunError("The runs hold no steps that are not excluded.")
    first = recordings[0]
    for other in recordings:
        if (other.header.camera, other.header.rate_hz) != (first.header.camera, first.header.rate_hz):
            raise RunError(f"{first.path} and {other.path} differ in camera or rate; a model has one of each.")
    return recordings


def find_lanes(recordings: Sequence[Recording], settings: LaneSettings) -> Discovery:
    """From frames spread evenly over the data, by day if there are any."""
    recordings = [each for each in recordings if each.header.condition == "day"] or recordings
    every = max(1, sum(int(each.kept.sum()) for each in recordings) // LANE_FRAMES)
    sampled = (each.frames(each.kept & (np.cumsum(each.kept) % every == every // 2)) for each in recordings)
    return discover((frame for frames in sampled for frame in frames), settings)


def make_input(kind: Kind, recordings: Sequence[Recording], settings: LaneSettings) -> Input:
    camera = recordings[0].header.camera
    return (
        find_lanes(recordings, settings).input if kind == "merged" else Input.boxed(kind, (camera.width, camera.height))
    )


def add_examples(
    examples: Examples, parts: Sequence[tuple[Recording, NDArray[np.bool_]]], input: Input, progress: Progress = quiet
) -> None:
    """Preprocess the chosen steps of each recording, in order, on every core."""

    def prepare(picture: bytes, draw_road: Callable[[], Image] | None) -> bytes:
        return Examples.compress(input(jpeg.decode(picture)), input(draw_road()) if draw_road else None)

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for done, (recording, chosen) in enumerate(parts, 1):
            pictures = compress(read_jpegs(recording.path), chosen)
            labels, roads = (
                recording.for_racing(chosen) if examples.racing else (recording.labels[chosen], repeat(None))
            )
            for start in range(0, len(labels), CHUNK):
                some = labels[start : start + CHUNK]
                try:
                    examples.extend(list(pool.map(prepare, [next(pictures, b"") for _ in some], roads)), some)
                except ValueError as error:
                    raise RunError(f"{recording.path} is damaged: {error}") from error
            progress("Preparing inputs", done, len(parts))


def _labels(run: Run) -> Floats:
    """The columns that `models.examples` names."""
    road, column = run.road, run.column
    if run.header.demonstrates == "label":
        controls = [column(name) for name in ("label_steering", "label_throttle", "road_pace_mps", "car_pace_mps")]
    else:
        controls = [column("steering"), column("throttle"), *np.full((2, len(run.steps)), np.nan)]
    here_rad = road.poses(column("station_m"))[1]
    bends = [np.tanh(2 * wrap(road.poses(column("station_m") + ahead_m)[1] - here_rad)) for ahead_m in BEND_DISTANCES_M]
    nearness = np.nan_to_num(np.exp(-column("gap_m") / 60))
    side = [column("offset_m") / 3, np.tanh(4 * column("angle_rad")), *bends, 2 * nearness]
    return np.column_stack([column("speed_mps"), *controls, *side]).astype(np.float32)
