"""Resets, steps and many simulators at once. Memory, descriptors and shared memory must stay flat."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import psutil

import tracks
from agent.batch import Progress, Workers
from agent.drivers import Teacher
from agent.loop import drive
from agent.task import Task
from torcs_bridge import Camera, Settings, Simulator

Rows = list[dict[str, Any]]

RESETS, RESETS_A_TRACK = 2000, 25
BLIND_STEPS, FRAME_STEPS = 900_000, 100_000
CROWD = 8
ALLOWED_GROWTH_MB = 20
TRACK = "e-track-5"


def shared_memory_names() -> list[Path]:
    return list(Path("/dev/shm").glob("*torcs-agent-*"))


def resets(share: float, progress: Progress) -> Rows:
    installed = tracks.installed()
    with Simulator(TRACK, Settings(opponents=1)) as simulator:

        def work(count: int, report: Callable[[int], None]) -> None:
            for number in range(count):
                simulator.reset(number, installed[number // RESETS_A_TRACK % len(installed)])
                report(number)
            simulator.reset(0, TRACK)

        return [_flat("resets", work, 2, math.ceil(RESETS * share), progress)]


def steps(share: float, progress: Progress) -> Rows:
    return [
        _step("steps without frames", None, math.ceil(BLIND_STEPS * share), progress),
        _step("steps with frames", Camera(), math.ceil(FRAME_STEPS * share), progress),
    ]


def _step(what: str, camera: Camera | None, count: int, progress: Progress) -> dict[str, Any]:
    with Simulator(TRACK, Settings(camera)) as simulator:
        simulator.reset()
        teacher = Teacher()
        teacher.start(simulator.road)

        def work(count: int, report: Callable[[int], None]) -> None:
            for number in range(count):
                simulator.step(teacher(simulator.observation))
                if number % 500 == 499:
                    simulator.put_back()
                    report(number)

        # A lap first: the renderer keeps each part of the scenery once it has seen it.
        return _flat(what, work, 500, count, progress)


def _flat(
    what: str, work: Callable[[int, Callable[[int], None]], None], warm_up: int, count: int, progress: Progress
) -> dict[str, Any]:
    work(warm_up, lambda _: None)
    before = _usage()
    work(count, lambda done: progress(what.capitalize(), done, count))
    after = _usage()
    flat = after["memory_mb"] - before["memory_mb"] < ALLOWED_GROWTH_MB and all(
        after[key] <= before[key] for key in ("descriptors", "shared_maps")
    )
    return {"load": f"{count} {what}", **{key: f"{before[key]} to {after[key]}" for key in before}, "ok": flat}


def _usage() -> dict[str, int]:
    """Of this process and its TORCS together."""
    family = [psutil.Process(), *(child for child in psutil.Process().children() if child.name() == "torcs-bin")]
    return {
        "memory_mb": round(sum(each.memory_info().rss for each in family) / 1e6),
        "descriptors": sum(each.num_fds() for each in family),
        "shared_maps": sum(Path(f"/proc/{each.pid}/maps").read_text().count("/dev/shm/") for each in family),
    }


def crowd(share: float, progress: Progress) -> Rows:
    """Eight at once must each drive exactly as they do alone."""
    tasks = [
        Task(TRACK, seed=seed, opponents=1, noise=1, max_steps=10 + math.ceil(100 * share)) for seed in range(CROWD)
    ]
    own = Path("~/.torcs").expanduser()
    before = [(path, path.stat().st_mtime_ns) for path in own.rglob("*")]
    together, alone = (
        Workers(count, None, progress).run("Crowd", lambda task, stop: drive(task, None, stop).steps, tasks)
        for count in (CROWD, 1)
    )
    same = sum(a == b for a, b in zip(together, alone, strict=True))
    untouched = before == [(path, path.stat().st_mtime_ns) for path in own.rglob("*")]
    return [
        {"simulators": CROWD, "same_as_alone": same, "home_untouched": untouched, "ok": same == CROWD and untouched}
    ]
