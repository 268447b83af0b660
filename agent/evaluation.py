"""Driving over a set of tracks, with the car put back after each intervention."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import mean

import numpy as np

import tracks
from agent.batch import Workers
from agent.drivers import Driver, Robot, Teacher
from agent.loop import Watcher, drive
from agent.runs.format import SUFFIX
from agent.scoring import Result, reference_run, score
from agent.task import Task
from models.card import locate, read_card
from models.files import require_new
from models.policy import Policy
from torcs_bridge import Camera, Controls, Observation
from tracks import Road


def evaluate(tasks: Sequence[Task], folder: Path, workers: Workers | None = None, shadow: bool = True) -> list[Result]:
    """One result a task, with its run saved in `folder`. `shadow` adds a model's steering difference, at the
    cost of a second lap."""
    workers = workers or Workers()
    planned: list[Task] = []
    for task in tasks:
        out = folder / f"{tracks.find(task.track).name}-{task.condition}-{task.seed}{SUFFIX}"
        if any(out == earlier.out for earlier in planned):
            raise ValueError(f"Two of the tracks would both be saved as {out}; rename one folder.")
        require_new(out)
        planned.append(replace(task, out=out, put_back=True))
    trained_on = {task.model: read_card(locate(task.model)).training_tracks for task in tasks if task.driver is None}
    results = workers.run("Evaluating", _evaluate_and_shadow if shadow else _evaluate_one, planned)
    for task, result in zip(planned, results, strict=True):
        result |= {
            "run": str(task.out),
            "in_training": task.driver is None and result["track"] in trained_on[task.model],
        }
    return results


def by_condition(results: Sequence[Result]) -> dict[str, dict[str, float]]:
    """Autonomy over all the time driven in each condition."""
    groups = {each["condition"]: [r for r in results if r["condition"] == each["condition"]] for each in results}
    return {
        condition: {
            **{key: float(np.average([r[key] for r in group], weights=[r["steps"] for r in group]))
               for key in ("steering_autonomy", "throttle_autonomy")},
            "encounters_per_km": mean(result["encounters_per_km"] for result in group),
        }
        for condition, group in groups.items()
    }  # fmt: skip


def _evaluate_one(task: Task, watchers: Sequence[Watcher]) -> Result:
    result = score(drive(task, watchers=watchers), reference_run(task.track, task.laps))
    teacher = drive(replace(task, driver="teacher", out=None, frames=False)).ending
    return result | {"teacher_lap_times_s": teacher.lap_times_s if teacher else []}


def _evaluate_and_shadow(task: Task, watchers: Sequence[Watcher]) -> Result:
    result = _evaluate_one(task, watchers)
    return result if task.driver else result | steering_differences(task, [task.model], watchers)[0]


def steering_differences(task: Task, models: Sequence[str], watchers: Sequence[Watcher] = ()) -> list[Result]:
    """The crop-and-merge paper's measure: the sum over the demonstrator's lap of |model - demonstrator|."""
    shadowed = Shadowed([Policy(model) for model in models])
    drive(replace(task, laps=1, opponents=0, put_back=True, out=None), shadowed, watchers)
    return [
        {"steering_difference_sum": float(column.sum()), "steering_difference_per_frame": float(column.mean())}
        for column in np.abs(shadowed.differences).T
    ]


class Shadowed(Driver):
    """The driver that gave the demonstrations, with models beside it that see its frames and do not drive."""

    def __init__(self, policies: Sequence[Policy]) -> None:
        card = policies[0].card
        self._policies = policies
        self._demonstrator = Teacher() if card.demonstrator == "teacher" else Robot(card.demonstrator)
        self.stand_in_for(self._demonstrator)
        self.camera, self.rate_hz = Camera(**card.camera), card.rate_hz  # type: ignore[arg-type]
        self.wanted_pixels = np.logical_or.reduce([policy.card.input.wanted_pixels() for policy in policies])
        self.differences: list[list[float]] = []

    def start(self, road: Road) -> None:
        self._demonstrator.start(road)

    def __call__(self, observation: Observation) -> Controls:
        frame, car, _ = observation
        assert frame is not None
        controls = self._demonstrator(observation)
        self.differences.append([policy(frame, car.speed_mps)[0] - controls.steering for policy in self._policies])
        return controls
