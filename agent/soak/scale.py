"""Training on ten times the usual data. Its memory must stay bounded, and its steps no slower."""

import math
import multiprocessing
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from agent.batch import Progress, Workers
from agent.loop import drive
from agent.soak.load import TRACK, Rows
from agent.task import Task
from agent.training import Plan, train
from models.config import TrainingConfig
from tracks.scratch import scratch_folder

RUN_FRAMES, USUAL_RUNS = 1000, 30
STEPS = 100
MEMORY_LIMIT_MB, ALLOWED_SLOWING = 4000, 1.2


def training(share: float, progress: Progress) -> Rows:
    rows: Rows = []
    with scratch_folder() as folder:
        run = drive(Task(TRACK, "teacher", laps=9, noise=1, frames=True, max_steps=RUN_FRAMES, out=folder / "run"))
        for times in (1, 10):
            # Hard links: many runs to train on, each preprocessed and stored by itself, from one recording.
            copies = [folder / f"{times}-{number}.mcap" for number in range(times * math.ceil(USUAL_RUNS * share))]
            for copy in copies:
                copy.hardlink_to(run.path)
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                memory_mb, step_ms = process.submit(_train, copies, folder / f"{times}.keras").result(timeout=7200)
            ok = memory_mb < MEMORY_LIMIT_MB and (not rows or step_ms < ALLOWED_SLOWING * rows[0]["step_ms"])
            rows.append(
                {"frames": len(copies) * len(run.steps), "peak_memory_mb": memory_mb, "step_ms": step_ms, "ok": ok}
            )
            progress("Training at scale", len(rows), 2)
    return rows


def _train(runs: list[Path], out: Path) -> tuple[int, float]:
    times_s: list[float] = []
    workers = Workers(progress=lambda what, done, total: times_s.append(time.perf_counter()))
    train(runs, out, Plan(training=TrainingConfig(steps=STEPS)), workers)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1000, 1000 * float(
        np.median(np.diff(times_s[-STEPS:]))
    )
