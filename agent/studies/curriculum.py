"""What the bundled models learn from."""

import random
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import tracks
from agent.batch import Workers
from agent.task import Task
from preprocessing.conditions import Condition
from torcs_bridge import survey
from tracks import Track
from tracks.generator import generate

# Seeds from here up are for training. Lower ones are left for judging.
FIRST_TRAINING_SEED = 100_000
TYPICAL_STEP_M = 3.8
MANY_LAPS = 20


def installed_training_tracks() -> list[Track]:
    held_out = tracks.select("paper-test,validation")
    return [track for track in tracks.installed() if track not in held_out]


def generated_tracks(folder: Path, first: int, count: int, workers: Workers) -> list[Track]:
    def ensure(seed: int) -> Track:
        made = folder / f"generated-{seed}"
        return tracks.find(made) if made.exists() else generate(seed, folder)

    found = []
    with ThreadPoolExecutor(workers.count or 2) as pool:
        for track in pool.map(ensure, range(first, first + count)):
            found.append(track)
            workers.progress("Generating tracks", len(found), count)
    return found


def demonstrations(generated: Sequence[Track]) -> list[Task]:
    """The teacher, pushed about and restarted every few seconds."""
    chance, drives = random.Random(0), []
    for track in installed_training_tracks():
        lap_steps = _lap_steps(track)
        if track.category == "road":
            drives += [(track, min(2 * lap_steps, 3600), 0, "day"), (track, 1500, 0, _dim(chance))]
            drives.append((track, 1200, 1, _any(chance)))
        else:
            drives.append((track, 900, 0, "day"))
    drives += [(track, 900, int(index % 4 == 0), _any(chance)) for index, track in enumerate(generated)]
    return [
        Task(track.locator, "teacher", laps=MANY_LAPS, seed=seed, opponents=opponents, condition=condition,
             noise=1, scatter_s=3.1, max_steps=steps, keep_every=3)
        for seed, (track, steps, opponents, condition) in enumerate(drives)
    ]  # fmt: skip


def race_demonstrations(generated: Sequence[Track]) -> list[Task]:
    """Fewer frames of more tracks, and nearer the line: a racer errs mostly in reading bends that are new to it."""
    chance = random.Random(1)
    return demonstrations([]) + [
        Task(track.locator, "teacher", laps=MANY_LAPS, seed=seed, opponents=int(seed % 6 == 0),
             condition=_any(chance, 0.75), noise=0.7, scatter_s=6.1, max_steps=1000, keep_every=5)
        for seed, track in enumerate(generated)
    ]  # fmt: skip


def corrections(round_number: int, generated: Sequence[Track]) -> list[Task]:
    """The model itself, on a share of the installed tracks and on generated ones that it has not seen."""
    chance = random.Random(round_number)
    installed = installed_training_tracks()[round_number % 2 :: 2]
    drives = [(track, min(_lap_steps(track), 1100 if track.category == "road" else 250), 0) for track in installed]
    drives += [(track, 600, int(index % 6 == 0)) for index, track in enumerate(generated)]
    return [
        Task(track.locator, laps=MANY_LAPS, seed=1000 * round_number + index, opponents=opponents,
             condition=_any(chance, 0.75), max_steps=steps, keep_every=2)
        for index, (track, steps, opponents) in enumerate(drives)
    ]  # fmt: skip


def _lap_steps(track: Track) -> int:
    return round(survey(track).length_m / TYPICAL_STEP_M)


def _dim(chance: random.Random) -> Condition:
    return "night" if chance.random() < 0.5 else "rain"


def _any(chance: random.Random, day_share: float = 0.65) -> Condition:
    return "day" if chance.random() < day_share else _dim(chance)
