"""The cars of one replay."""

from collections.abc import Sequence
from itertools import cycle
from typing import NamedTuple

import numpy as np

from agent.pictures import GREY, RUN_COLOURS, Colour
from agent.runs.format import RunError, Step
from agent.runs.reader import Run
from agent.runs.reliving import has_track
from agent.scoring import reference_run

MAX_RUNS = 24


class Car(NamedTuple):
    label: str
    colour: Colour
    run: Run
    is_reference: bool = False

    @property
    def css_colour(self) -> str:
        return f"#{bytes(self.colour).hex()}"

    @property
    def failures(self) -> list[Step]:
        """Where it went wrong. A run that stopped short failed at its last step."""
        steps, ending = self.run.steps, self.run.ending
        stopped = ending and ending.end in ("stuck", "wrong-way", "wrecked")
        last = [steps[-1]._replace(failure=ending.end)] if ending and stopped else []
        return [step for step in steps if step.failure] + last

    def at(self, time_s: float) -> Step:
        return self.run.steps[min(round(time_s * self.run.header.kept_hz), len(self.run.steps) - 1)]


def stage(runs: Sequence[Run], labels: Sequence[str] = ()) -> list[Car]:
    """The runs, then the reference driver, unless their track is no longer on this machine."""
    if not 1 <= len(runs) <= MAX_RUNS:
        raise RunError(f"A replay takes 1 to {MAX_RUNS} runs, not {len(runs)}.")
    first = runs[0]
    for run in runs:
        if not run.steps:
            raise RunError(f"{run.path} holds no steps.")
        if run.road.segments.shape != first.road.segments.shape or not np.allclose(
            run.road.segments, first.road.segments
        ):
            raise RunError(
                f"The runs are from different tracks: {first.path} is on {first.header.track} and "
                f"{run.path} on {run.header.track}. Replay one track at a time."
            )
    drivers = [run.header.driver for run in runs]
    names = labels or [
        name if drivers.count(name) == 1 else f"{name} ({run.path.stem})"
        for name, run in zip(drivers, runs, strict=True)
    ]
    cars = [
        Car(_label(name, run), colour, run) for name, colour, run in zip(names, cycle(RUN_COLOURS), runs, strict=False)
    ]
    if has_track(first):
        reference = reference_run(first.header.track_locator, max(run.steps[-1].lap for run in runs))
        cars.append(Car(_label(f"{reference.header.driver}, the reference", reference), GREY, reference, True))
    return cars


def _label(name: str, run: Run) -> str:
    if run.ending and run.ending.end == "finished":
        return f"{name}: {sum(run.ending.lap_times_s):.1f} s"
    return f"{name}: {run.ending.end if run.ending else 'cut short'}"
