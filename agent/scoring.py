"""The figures of one run."""

from collections import Counter
from typing import Any

import numpy as np

from agent.loop import drive
from agent.referee import STEERING_FAILURES, THROTTLE_FAILURES
from agent.runs.reader import Run
from agent.task import Task
from torcs_bridge.settings import REFERENCE_ROBOT

Result = dict[str, Any]

INTERVENTION_S = 6.0
FORCED_BRAKE = -0.1
BETWEEN_ENCOUNTERS_S = 8.0


def reference_run(track: str, laps: int) -> Run:
    """TORCS's robot, alone on the track."""
    return drive(Task(track, REFERENCE_ROBOT, laps=laps))


def score(run: Run, reference: Run) -> Result:
    """docs/evaluation.md defines each key."""
    assert run.ending and reference.ending
    header, ending, start_m = run.header, run.ending, run.steps[0].distance_m
    failed = [step for step in run.steps if step.failure]
    interventions = Counter(step.failure for step in failed if step.placed)
    elapsed_s = len(run.steps) / header.kept_hz
    laps = min(len(ending.lap_times_s), len(reference.ending.lap_times_s))
    driven_m = run.steps[-1].distance_m - start_m
    first_failure_m = failed[0].distance_m - start_m if failed else None if ending.end == "finished" else driven_m
    return {
        "track": header.track,
        "driver": header.driver,
        "run": str(run.path),
        "condition": header.condition,
        "end": ending.end,
        "lap_times_s": ending.lap_times_s,
        "reference_lap_times_s": reference.ending.lap_times_s,
        "off_road": ending.off_road,
        "damage": int(ending.damage),
        "interventions": interventions.total(),
        "steps": len(run.steps),
        "steps_per_s": round(ending.steps_per_s, 1),
        "laps_finished": len(ending.lap_times_s),
        "lap_time_ratio": sum(ending.lap_times_s[:laps]) / sum(reference.ending.lap_times_s[:laps]) if laps else None,
        "distance_m": driven_m,
        "first_failure_m": first_failure_m,
        "failures": dict(Counter(step.failure for step in failed)),
        "path_distance_m": path_distance_m(run, reference),
        "autonomy": autonomy(interventions.total(), elapsed_s),
        "steering_autonomy": autonomy(sum(interventions[kind] for kind in STEERING_FAILURES), elapsed_s),
        "throttle_autonomy": autonomy(sum(interventions[kind] for kind in THROTTLE_FAILURES), elapsed_s),
        "encounters_per_km": encounters(run) / max(driven_m, 1) * 1000,
    }


def autonomy(interventions: int, elapsed_s: float) -> float:
    """The attention paper's score, floored at 0."""
    return max(0.0, 100 * (1 - INTERVENTION_S * interventions / elapsed_s))


def path_distance_m(run: Run, reference: Run) -> float:
    """Across the road, between the two cars at the same distance, averaged over the distance that both drove."""
    distances_m = [np.maximum.accumulate(each.column("distance_m")) for each in (run, reference)]
    common_m = np.linspace(distances_m[0][0], min(each[-1] for each in distances_m), 2000)
    ours, theirs = (
        np.interp(common_m, along, each.column("offset_m"))
        for along, each in zip(distances_m, (run, reference), strict=True)
    )
    return float(np.abs(ours - theirs).mean())


def encounters(run: Run) -> int:
    """Separate occasions on which the car ahead called for the brake while the driver was moving."""
    times_s = [s.time_s for s in run.steps if s.held_up and s.label_throttle < FORCED_BRAKE and s.speed_mps > 3]
    return int((np.diff(times_s, prepend=-np.inf) > BETWEEN_ENCOUNTERS_S).sum())
