"""Recording demonstrations into a folder."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

import tracks
from agent.batch import Workers
from agent.loop import Watcher, drive
from agent.runs.format import SUFFIX, Ending, RunError
from agent.runs.reader import read_run
from agent.task import Task
from models.files import require_new


def record(tasks: Sequence[Task], folder: Path, workers: Workers | None = None) -> dict[Path, Ending]:
    """Add one run a task to the folder, named TRACK-SEED. A seed that a track already has there is skipped,
    as it would only repeat the same frames."""
    planned: dict[Path, Task] = {}
    for task in tasks:
        name = tracks.find(task.track).name
        for seed in count(task.seed):
            out = folder / f"{name}-{seed}{SUFFIX}"
            if not out.exists() and out not in planned:
                require_new(out)
                planned[out] = replace(task, seed=seed, out=out, frames=True, put_back=True)
                break
    workers = workers or Workers()
    return dict(zip(planned, workers.run("Recording", _record_one, list(planned.values())), strict=True))


def record_missing(tasks: Sequence[Task], folder: Path, workers: Workers, model: str = "merged") -> list[Path]:
    """Fill a folder that belongs to these tasks alone, keeping the runs that an earlier attempt finished."""
    paths = [folder / f"{index:04}-{Path(task.track).name}{SUFFIX}" for index, task in enumerate(tasks)]
    missing = [
        replace(task, out=path, frames=True, put_back=True, model=model)
        for task, path in zip(tasks, paths, strict=True)
        if not _keep_if_whole(path)
    ]
    workers.run("Recording", _record_one, missing)
    return paths


def _record_one(task: Task, watchers: Sequence[Watcher]) -> Ending:
    ending = drive(task, watchers=watchers).ending
    assert ending
    return ending


def _keep_if_whole(path: Path) -> bool:
    try:
        if read_run(path).ending:
            return True
    except RunError, FileNotFoundError:
        pass
    path.unlink(missing_ok=True)
    return False
