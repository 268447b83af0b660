"""One self-contained HTML report, with the results as CSV beside it."""

import csv
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean, stdev

from matplotlib.figure import Figure

from agent import figures, pages
from agent.replay.figure import draw_tracks
from agent.replay.scene import stage
from agent.runs.inspection import spreadsheet_text
from agent.runs.reader import read_run
from agent.scoring import Result
from agent.studies.study import Findings, Study
from models.card import read_card
from models.files import replacing


@dataclass(frozen=True)
class Section:
    title: str
    text: str
    table: list[list[str]] = field(default_factory=list)  # the first row is the heading
    figure: Figure | None = None


def per_seed(results: Sequence[Result], variant: str, figure: Callable[[list[Result]], float]) -> list[float]:
    """One figure a seed, each from all of that model's results."""
    own = [result for result in results if result["variant"] == variant]
    return [figure([result for result in own if result["seed"] == seed]) for seed in sorted({r["seed"] for r in own})]


def mean_of(key: str) -> Callable[[list[Result]], float]:
    return lambda results: fmean([result[key] for result in results if result[key] is not None] or [float("nan")])


def total_of(key: str) -> Callable[[list[Result]], float]:
    return lambda results: float(sum(result[key] for result in results))


def spread(values: Sequence[float]) -> float:
    return stdev(values) if len(values) > 1 and all(value == value for value in values) else float("nan")


def mean_and_spread(values: Sequence[float], digits: int = 1) -> str:
    if (mean := fmean(values)) != mean:
        return "–"
    return f"{mean:.{digits}f}" + (f" ± {spread(values):.{digits}f}" if len(values) > 1 else "")


def common_sections(study: Study, findings: Findings) -> list[Section]:
    histories = {
        name: [read_card(findings.models[name, seed]).history for seed in range(study.seeds)] for name in study.variants
    }
    shown = [r for r in findings.results if r["seed"] == 0 and r["condition"] == study.exams[0].condition]
    by_track = {each["track"]: [r for r in shown if r["track"] == each["track"]] for each in shown}
    maps = draw_tracks(
        [stage([read_run(r["run"]) for r in own], [r["variant"] for r in own]) for own in by_track.values()]
    )
    return [
        Section(
            "Loss",
            "One line a seed. Validation is on laps that were held out of training.",
            figure=figures.loss_curves(histories),
        ),
        Section("Trajectories", "The first seed's models, against TORCS's driver. A cross is a failure.", figure=maps),
    ]


def write_report(path: Path, title: str, sections: Sequence[Section], results: Sequence[Result]) -> None:
    """Both files come wholly from the stages, so they are written anew each time."""
    pictures = [section.figure and pages.data_url(pages.png(section.figure), "png") for section in sections]
    with replacing(path) as partial:
        pages.render("report.html", partial, title=title, sections=list(zip(sections, pictures, strict=True)))
    with replacing(path.with_suffix(".csv")) as partial, partial.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(results[0]))
        writer.writeheader()
        writer.writerows({key: _cell(value) for key, value in result.items()} for result in results)


def _cell(value: object) -> object:
    if isinstance(value, str):
        return spreadsheet_text(value)
    return json.dumps(value) if isinstance(value, list | dict) else value
