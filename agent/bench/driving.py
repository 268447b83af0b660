"""Frames, the closed loop, recording and evaluation. Every row of a track draws the same trajectory."""

import os
import resource
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

import cv2
import gymnasium
import numpy as np

from agent.batch import Workers
from agent.bench.sheet import ROUNDS, Sheet, seconds
from agent.drivers import FunctionDriver
from agent.evaluation import evaluate
from agent.loop import drive
from agent.runs.format import JPEG_QUALITY
from agent.runs.reader import Run
from agent.task import Task
from models.examples import Examples
from models.policy import Policy
from preprocessing import jpeg
from preprocessing.inputs import Image
from torcs_bridge import Controls, Settings, Simulator
from tracks import Track

SAMPLE_EVERY = 20
RATIOS = (
    ("Gymnasium frames", "untuned renderer", 1.5),
    ("closed loop", "untuned renderer", 1),
    ("closed loop", "rendering alone", 0.6),
    ("record", "rendering alone", 0.85),
    ("all sensors", "physics alone", 0.2),
)


class Pass(NamedTuple):
    per_s: float  # from TORCS's own clock, so without the bridge
    bridge_s: float
    samples: list[Image]


def time_track(sheet: Sheet, track: Track, steps: int, folder: Path) -> Path:
    """Returns one of the runs that it recorded."""
    rates: defaultdict[str, list[float]] = defaultdict(list)
    for number in range(ROUNDS):
        run = drive(Task(track.locator, max_steps=steps, out=folder / f"driven-{number}.mcap"))
        controls = [Controls(step.steering, step.throttle) for step in run.steps]
        untuned, tuned = (_pass(track, Settings(tuned=tuned), controls) for tuned in (False, True))
        physics = _pass(track, Settings(camera=None), controls)
        recorded = _record(track, controls, folder / f"recorded-{number}.mcap")
        assert run.ending and recorded.ending
        for work, per_s in {
            "untuned renderer": untuned.per_s,
            "rendering alone": tuned.per_s,
            "physics alone": physics.per_s,
            "closed loop": run.ending.steps_per_s,
            "record": recorded.ending.steps_per_s,
            "Gymnasium frames": _gymnasium(track, "camera", controls),
            "all sensors": _gymnasium(track, "sensors", controls),
        }.items():
            rates[work].append(per_s)
    name = track.name
    for work, baseline, target in RATIOS:
        sheet.compare(f"{work} / {baseline}", name, median(rates[work]), median(rates[baseline]), target)
    sheet.note(
        "tuned against untuned frames, PSNR (dB)",
        name,
        cv2.PSNR(np.vstack(untuned.samples), np.vstack(tuned.samples)),
        "over 35",
    )
    sheet.note("recorded (kB a frame)", name, recorded.path.stat().st_size / len(controls) / 1000, "at most 40")
    sheet.note("bridge with frames (ms a step)", name, tuned.bridge_s * 1000, "under 0.2")
    sheet.note("bridge without frames (ms a step)", name, physics.bridge_s * 1000, "under 0.2")

    policy, changes = Policy("merged"), []
    for frame, step in zip(tuned.samples, run.steps[::SAMPLE_EVERY], strict=True):
        trained_on = jpeg.decode(Examples.compress(policy.card.input(jpeg.decode(jpeg.encode(frame, JPEG_QUALITY)))))
        changes.append(np.subtract(policy.predict(trained_on, step.speed_mps), policy(frame, step.speed_mps)))
    for control, change in zip(Controls._fields, np.abs(changes).mean(axis=0), strict=True):
        sheet.note(f"compression's mean effect on {control}", name, change)
    return recorded.path


def _pass(track: Track, settings: Settings, controls: Sequence[Controls]) -> Pass:
    work_s, stepping_s, samples = 0.0, 0.0, []
    with Simulator(track, settings) as simulator:
        simulator.reset()
        header = simulator.process.channel.header
        for number, each in enumerate(controls):
            began = time.perf_counter()
            frame = simulator.step(each).frame
            stepping_s += time.perf_counter() - began
            work_s += header.work_s
            if frame is not None and number % SAMPLE_EVERY == 0:
                samples.append(frame.copy())  # keeping the frame itself would cost the next step fresh memory
        return Pass(len(controls) / work_s, (stepping_s - work_s) / len(controls), samples)


def _record(track: Track, controls: Sequence[Controls], out: Path) -> Run:
    script = iter(controls)
    task = Task(track.locator, max_steps=len(controls), frames=True, out=out)
    return drive(task, FunctionDriver(lambda frame, speed_mps: next(script), "script"))


def _gymnasium(track: Track, observation: str, controls: Sequence[Controls]) -> float:
    with gymnasium.make("TorcsAgent-v0", track=track.locator, observation=observation) as env:
        env.reset(seed=0)
        actions = iter(np.array(controls))
        step_s = seconds(lambda: env.step(next(actions)), len(controls))
    return 1 / step_s


def time_evaluation(sheet: Sheet, chosen: Sequence[Track], steps: int, folder: Path) -> None:
    tasks = [Task(track.locator, max_steps=steps) for track in chosen]
    rates, results = [], []
    for count in (1, None):
        began, busy_s = time.perf_counter(), _busy_s()
        found = evaluate(tasks, folder / f"evaluated-{count}", Workers(count), shadow=False)
        elapsed_s = time.perf_counter() - began
        rates.append(sum(result["steps"] for result in found) / elapsed_s)
        results.append([result | {"run": "", "steps_per_s": 0} for result in found])
    sheet.compare("evaluate / one track at a time", "all", rates[1], rates[0], 1)
    cores = len(os.sched_getaffinity(0))
    sheet.note("evaluate: share of the cores busy", "all", (_busy_s() - busy_s) / elapsed_s / cores, "about 1")
    sheet.note("evaluate: results that differ", "all", sum(a != b for a, b in zip(*results, strict=True)), "0")


def _busy_s() -> float:
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
