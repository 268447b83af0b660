"""The crop-and-merge study: resized, cropped and merged inputs with equal data and budget."""

import json
import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any, Literal

import tracks
from agent import figures
from agent.batch import Workers
from agent.corpus import find_lanes, load_recordings
from agent.evaluation import steering_differences
from agent.loop import Watcher
from agent.runs.reader import read_run
from agent.runs.reliving import frames
from agent.scoring import Result
from agent.studies.report import (
    Section,
    common_sections,
    mean_and_spread,
    mean_of,
    per_seed,
    spread,
    total_of,
    write_report,
)
from agent.studies.stages import stage_path
from agent.studies.study import Findings, Study, conduct
from agent.task import Task
from agent.training import Plan, split
from models.card import read_card
from models.config import NetworkConfig, TrainingConfig
from models.files import replacing
from preprocessing.inputs import KINDS
from torcs_bridge.settings import REFERENCE_ROBOT

Recipe = Literal["ours", "paper"]
PAPER_SUMS = {"resized": 595.7, "cropped": 587.8, "merged": 499.9}
STEPS = {"ours": 800, "paper": 800}


def design(recipe: Recipe, quick: bool = False, steps: int | None = None) -> Study:
    steps = steps or (80 if quick else STEPS[recipe])
    names = [track.name for track in tracks.select("paper-train")]
    limit = 200 if quick else None
    if recipe == "paper":
        shown = [Task(name, REFERENCE_ROBOT, laps=5, max_steps=limit) for name in names]
        network = NetworkConfig(name="crop-merge", speed_at="none")
        training = TrainingConfig(
            steps=steps,
            batch_size=32,
            optimiser="adam",
            learning_rate=3e-4,
            loss="squared",
            augment=False,
            steering_only=True,
        )
    else:
        shown = [Task(name, "teacher", laps=2, noise=1, scatter_s=2.5, max_steps=limit) for name in names]
        network, training = NetworkConfig(), TrainingConfig(steps=steps)
    exams = [Task(track.name, max_steps=limit) for track in tracks.select("paper-test")]
    variants = {str(kind): Plan(kind, network, training) for kind in KINDS}
    return Study(f"inputs-{recipe}{'-quick' * quick}", shown, variants, 2 if quick else 3, exams)


def compare(study: Study, folder: Path, workers: Workers) -> dict[str, Any]:
    findings = conduct(study, folder, workers)
    _add_steering_differences(study, findings, folder, workers)
    sums = {str(kind): per_seed(findings.results, kind, mean_of("steering_difference_sum")) for kind in KINDS}
    sections = [Section("Result", _verdict(sums), _summary(findings.results, sums)), *_details(study, findings)]
    report = folder / f"{study.name}.html"
    write_report(report, f"Resized, cropped and merged inputs ({study.name})", sections, findings.results)
    return {"report": str(report), "answer": sections[0].text, "table": sections[0].table, "results": findings.results}


def _add_steering_differences(study: Study, findings: Findings, folder: Path, workers: Workers) -> None:
    """All the models share one lap of the demonstrator on each track."""
    models = [str(path) for path in findings.models.values()]
    saved = stage_path(
        folder / "stages", "steering", [Path(model).name for model in models], study.exams, suffix=".json"
    )
    if not saved.exists():
        # On this machine: Ray's workers are sent one model a task.
        measured = Workers(workers.count, None, workers.progress).run(
            "Steering difference", partial(_shadow, models), study.exams
        )
        with replacing(saved) as unfinished:
            unfinished.write_text(json.dumps(measured))
    by_track = json.loads(saved.read_text())
    for index, result in enumerate(findings.results):
        model, track = divmod(index, len(study.exams))
        result |= by_track[track][model]


def _shadow(models: Sequence[str], task: Task, watchers: Sequence[Watcher]) -> list[Result]:
    return steering_differences(task, models, watchers)


def _verdict(sums: dict[str, list[float]]) -> str:
    sentences = []
    for other in ("resized", "cropped"):
        gain = fmean(sums[other]) - fmean(sums["merged"])
        between_seeds = math.hypot(spread(sums[other]), spread(sums["merged"]))
        sentences.append(
            f"Merging gives {abs(gain) / fmean(sums[other]):.0%} {'less' if gain > 0 else 'more'} steering difference "
            f"than the {other} input (the paper: {1 - PAPER_SUMS['merged'] / PAPER_SUMS[other]:.0%} less). That gap, "
            f"{abs(gain):.1f}, is {'larger' if abs(gain) > between_seeds else 'no larger'} than the spread between "
            f"seeds, {between_seeds:.1f}."
        )
    return " ".join(sentences)


def _summary(results: list[Result], sums: dict[str, list[float]]) -> list[list[str]]:
    rows = [
        ["Mean ± standard deviation over seeds", *KINDS],
        ["Steering difference, sum a lap", *(mean_and_spread(sums[kind]) for kind in KINDS)],
        ["Merged ÷ this", *(f"{fmean(sums['merged']) / fmean(sums[kind]):.2f}" for kind in KINDS)],
        ["The paper's ratio", *(f"{PAPER_SUMS['merged'] / PAPER_SUMS[kind]:.2f}" for kind in KINDS)],
    ]
    for title, figure, digits in (
        ("Steering difference a frame", mean_of("steering_difference_per_frame"), 4),
        ("Laps finished", total_of("laps_finished"), 1),
        ("Times off the road, all tracks", total_of("off_road"), 1),
        ("Autonomy (%)", mean_of("autonomy"), 1),
        ("Lap time ÷ the reference's", mean_of("lap_time_ratio"), 2),
        ("Distance from the reference's path (m)", mean_of("path_distance_m"), 2),
    ):
        rows.append([title, *(mean_and_spread(per_seed(results, kind, figure), digits) for kind in KINDS)])
    return rows


def _details(study: Study, findings: Findings) -> list[Section]:
    table = [["Track", *(f"{kind}: {what}" for what in ("difference", "off road") for kind in KINDS)]]
    for exam in study.exams:
        own = [result for result in findings.results if result["track"] == exam.track]
        keys = ("steering_difference_sum", "off_road")
        table.append(
            [exam.track, *(mean_and_spread(per_seed(own, kind, mean_of(key))) for key in keys for kind in KINDS)]
        )
    plan = study.variants["merged"]
    learned = split(load_recordings(findings.recordings), plan.split)[0]
    lanes = find_lanes([recording for recording, _ in learned], plan.lanes)
    samples = [next(frames(run, [len(run.steps) // 3])) for run in map(read_run, findings.recordings[::2])]
    cards = [read_card(findings.models[kind, 0]) for kind in KINDS]
    budget = (
        f"Each {plan.network.name} network took {plan.training.steps} steps of {plan.training.batch_size} examples, "
        f"drawn from {cards[0].examples} frames of the driver {cards[0].demonstrator}."
    )
    return [
        Section("By track", budget, table),
        Section(
            "Lane discovery", "The strips are found once, from the training frames.", figure=figures.lane_stages(lanes)
        ),
        Section(
            "Inputs",
            "The same frames as each input.",
            figure=figures.sample_inputs(samples, [card.input for card in cards]),
        ),
        *common_sections(study, findings),
    ]
