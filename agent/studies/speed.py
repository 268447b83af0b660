"""The attention paper's study of where the speed joins the network, in traffic."""

from pathlib import Path
from typing import Any

import tracks
from agent.batch import Workers
from agent.studies.report import Section, common_sections, mean_and_spread, mean_of, per_seed, total_of, write_report
from agent.studies.study import Study, conduct
from agent.task import Task
from agent.training import Plan
from models.config import SPEED_PLACES, NetworkConfig, TrainingConfig
from preprocessing.conditions import CONDITIONS

PAPER = {
    "none": "79.0 / 96.3",
    "fc1": "73.6 / 86.3",
    "fc2": "85.4 / 94.5",
    "fc3": "92.7 / 97.2",
    "output": "82.7 / 87.2",
}
STEPS = 700
DEMONSTRATION_STEPS, EXAM_STEPS = 500, 350


def design(quick: bool = False, steps: int | None = None) -> Study:
    """As in the paper, the network has no attention branch."""
    shown_drives = [(track.name, condition) for track in tracks.select("paper-train") for condition in CONDITIONS]
    shown = [
        Task(name, "teacher", laps=3, seed=seed, opponents=1, condition=condition, noise=1, scatter_s=2.5,
             max_steps=60 if quick else DEMONSTRATION_STEPS)
        for seed, (name, condition) in enumerate(shown_drives)
    ]  # fmt: skip
    training = TrainingConfig(steps=steps or (80 if quick else STEPS))
    variants = {
        str(place): Plan("merged", NetworkConfig(name="pilotnet", speed_at=place), training) for place in SPEED_PLACES
    }
    exams = [
        Task(track.name, seed=seed, opponents=1, condition=condition, max_steps=60 if quick else EXAM_STEPS)
        for seed, track in enumerate(tracks.select("paper-test"))
        for condition in CONDITIONS
    ]
    return Study(f"speed{'-quick' * quick}", shown, variants, 1, exams)


def compare(study: Study, folder: Path, workers: Workers) -> dict[str, Any]:
    findings = conduct(study, folder, workers)
    groups = {str(name): [r for r in findings.results if r["condition"] == name] for name in CONDITIONS} | {
        "all": findings.results
    }
    table = [["Speed joins at", *groups, "The paper's, all", "Driven (km)"]]
    for place in study.variants:
        cells = [
            " / ".join(
                mean_and_spread(per_seed(group, place, mean_of(f"{part}_autonomy")))
                for part in ("throttle", "steering")
            )
            for group in groups.values()
        ]
        driven_km = [metres / 1000 for metres in per_seed(findings.results, place, total_of("distance_m"))]
        table.append([place, *cells, PAPER[place], mean_and_spread(driven_km)])
    seconds = (study.exams[0].max_steps or 0) / 10
    text = (
        f"Autonomy in percent, throttle / steering, over the first {seconds:g} s of each test "
        f"track behind another car. Seeds: {study.seeds}. The paper's figures come from another simulator."
    )
    report = folder / f"{study.name}.html"
    write_report(
        report,
        "Where the speed joins the network",
        [Section("Result", text, table), *common_sections(study, findings)],
        findings.results,
    )
    return {"report": str(report), "answer": text, "table": table, "results": findings.results}
