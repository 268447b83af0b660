"""What both comparisons do: record once, then train and evaluate each variant on each seed."""

import json
import shutil
from dataclasses import dataclass, field, replace
from pathlib import Path

from agent.batch import Workers
from agent.evaluation import evaluate
from agent.recording import record_missing
from agent.scoring import Result
from agent.studies.stages import stage_path
from agent.task import Task
from agent.training import Plan, train
from models.files import replacing


@dataclass(frozen=True)
class Study:
    name: str
    demonstrations: list[Task]
    variants: dict[str, Plan]
    seeds: int
    exams: list[Task]


@dataclass
class Findings:
    recordings: list[Path]
    models: dict[tuple[str, int], Path] = field(default_factory=dict)  # by variant and seed
    results: list[Result] = field(default_factory=list)  # each with its `variant` and `seed`


def conduct(study: Study, folder: Path, workers: Workers) -> Findings:
    stages = folder.resolve() / "stages"
    data = stage_path(stages, "demonstrations", study.demonstrations)
    findings = Findings(record_missing(study.demonstrations, data, workers))
    for variant, unseeded in study.variants.items():
        for seed in range(study.seeds):
            plan = replace(unseeded, training=unseeded.training.model_copy(update={"seed": seed}))
            model = findings.models[variant, seed] = stage_path(
                stages, f"{variant}-{seed}", data.name, plan, suffix=".keras"
            )
            if not model.exists():
                train(findings.recordings, model, plan, workers)
            results = examine(model, study.exams, stages, workers)
            findings.results += [{"variant": variant, "seed": seed, **result} for result in results]
            workers.progress("Models", len(findings.models), len(study.variants) * study.seeds)
    return findings


def examine(model: Path, exams: list[Task], stages: Path, workers: Workers) -> list[Result]:
    runs = stage_path(stages, "evaluation", model.name, exams)
    saved = runs / "results.json"
    if not saved.exists():
        shutil.rmtree(runs, ignore_errors=True)
        results = evaluate([replace(task, model=str(model)) for task in exams], runs, workers, shadow=False)
        with replacing(saved) as partial:
            partial.write_text(json.dumps(results))
    # The folder may have been moved since.
    return [result | {"run": str(runs / Path(result["run"]).name)} for result in json.loads(saved.read_text())]
