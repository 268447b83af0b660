"""The recipe for the bundled models. It never drives on `paper-test`, and learns nothing from `validation`."""

from pathlib import Path

import tracks
from agent.batch import Workers
from agent.recording import record_missing
from agent.studies import curriculum
from agent.studies.curriculum import FIRST_TRAINING_SEED, generated_tracks
from agent.studies.stages import stage_path
from agent.task import Task
from agent.training import Plan, train
from models.config import NetworkConfig, TrainingConfig
from preprocessing.inputs import Kind

GENERATED: dict[Kind, int] = {"merged": 960, "cropped": 280, "resized": 280}
GENERATED_A_ROUND = 36
PLANS: dict[Kind, Plan] = {
    "merged": Plan(
        "merged",
        NetworkConfig(name="attention-race"),
        TrainingConfig(steps=20_000, batch_size=128, learning_rate=0.003),
        strip_width_px=200,
        overshoot_px=20,
        taper=0.55,
        rounds=3,
    ),
    "cropped": Plan("cropped", training=TrainingConfig(steps=7000, caution=6)),
    "resized": Plan("resized", training=TrainingConfig(steps=7000, caution=6)),
}


def record_data(folder: Path, kind: Kind, workers: Workers) -> tuple[list[Path], list[Path]]:
    """The demonstrations, and the laps on which the loss is watched."""
    generated = generated_tracks(folder / "tracks", FIRST_TRAINING_SEED, GENERATED[kind], workers)
    shown = (curriculum.race_demonstrations if PLANS[kind].network.races else curriculum.demonstrations)(generated)
    watched = [Task(track.name, "teacher", noise=1, keep_every=3) for track in tracks.select("validation")]
    return (
        record_missing(shown, stage_path(folder, "demonstrations", shown), workers),
        record_missing(watched, stage_path(folder, "validation", watched), workers),
    )


def rebuild(folder: Path, kind: Kind, workers: Workers) -> Path:
    """Make one input's model in `folder`, or go on from where an earlier call stopped."""
    folder, plan = folder.resolve(), PLANS[kind]
    shown, watched = record_data(folder, kind, workers)

    def corrections(number: int) -> list[Task]:
        first = FIRST_TRAINING_SEED + GENERATED[kind] + (number - 1) * GENERATED_A_ROUND
        return curriculum.corrections(number, generated_tracks(folder / "tracks", first, GENERATED_A_ROUND, workers))

    out = stage_path(folder, kind, plan, shown, suffix=".keras")
    if not out.exists():
        train(shown, out, plan, workers, watched, corrections)
    return out
