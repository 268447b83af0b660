"""Looking into a data set, and exporting it for other tools."""

import csv
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from agent import pictures
from agent.runs.dataset import kept_steps
from agent.runs.format import RunError, Step
from agent.runs.reader import read_jpegs, read_run
from agent.runs.reliving import frames
from models.files import creating, require_new
from preprocessing import jpeg

STEERING_BINS = (-1, -0.5, -0.2, -0.1, -0.05, -0.01, 0.01, 0.05, 0.1, 0.2, 0.5, 1)
SHEET_FRAMES = 24


def describe(paths: Sequence[Path]) -> dict[str, Any]:
    runs, histogram = [], np.zeros(len(STEERING_BINS) - 1, int)
    for run in map(read_run, paths):
        header, kept = run.header, kept_steps(run)
        taught = run.column("label_steering" if header.demonstrates == "label" else "steering")
        histogram += np.histogram(taught[kept], STEERING_BINS)[0]
        runs.append(
            {
                "run": str(run.path),
                "track": header.track,
                "driver": header.driver,
                "laps": len(run.ending.lap_times_s) if run.ending else max((s.lap - 1 for s in run.steps), default=0),
                "frames": len(run.steps) if header.frames else 0,
                "excluded": int((~kept).sum()),
                "end": run.ending.end if run.ending else "cut short",
            }
        )
    totals = {key: sum(row[key] for row in runs) for key in ("laps", "frames", "excluded")}  # type: ignore[misc]
    return {"runs": runs, **totals, "steering_histogram": {"edges": STEERING_BINS, "counts": histogram.tolist()}}


def contact_sheet(paths: Sequence[Path], out: Path) -> None:
    pictures.require_suffix(out, ".png", ".jpg", ".jpeg")
    cells = []
    for index, count in Counter(cell * len(paths) // SHEET_FRAMES for cell in range(SHEET_FRAMES)).items():
        run = read_run(paths[index])
        kept = np.flatnonzero(kept_steps(run))
        numbers = sorted({int(kept[int((part + 0.5) * len(kept) / count)]) for part in range(count) if len(kept)})
        for number, frame in zip(numbers, frames(run, numbers), strict=False):
            cells.append(
                np.vstack([cv2.resize(frame, (320, 185), interpolation=cv2.INTER_AREA), pictures.blank(320, 22)])
            )
            pictures.write(cells[-1], f"{run.path.stem[-28:]}  {run.steps[number].time_s:.1f} s", 4, 201)
    if not cells:
        raise RunError("The runs hold no steps that are not excluded.")
    with creating(out) as partial:
        pictures.save_picture(pictures.sheet(cells, 4), partial)


def check(path: Path) -> dict[str, str]:
    """Reads every step and decodes every frame. A run that was cut short is usable up to where it stops."""
    try:
        run = read_run(path)
        kept_steps(run)
        shapes = Counter(jpeg.decode(data).shape for data in read_jpegs(path))
        expected = (run.header.camera.height, run.header.camera.width, 3)
        if run.header.frames and shapes[expected] < len(run.steps):
            raise RunError(f"{path} has {len(run.steps)} steps but {shapes[expected]} frames of its camera's size.")
    except (ValueError, OSError) as error:
        return {"run": str(path), "state": "damaged", "detail": str(error)}
    return {"run": str(path), "state": "whole" if run.ending else "cut short", "detail": f"{len(run.steps)} steps"}


def export(paths: Sequence[Path], folder: Path) -> int:
    """Write steps.csv and one JPEG a frame, leaving out what is excluded. Returns the number of rows.

    The table gets its name last, so a folder that has it is whole.
    """
    require_new(folder)
    rows = 0
    with creating(folder / "steps.csv") as table, table.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["run", "track", "image", *Step._fields[:-1], "placed"])
        for index, run in enumerate(map(read_run, paths)):
            stored, images = read_jpegs(run.path), Path("images", f"{index:04}")
            for number, (step, keep) in enumerate(zip(run.steps, kept_steps(run), strict=True)):
                picture, image = next(stored, None), images / f"{number:06}.jpg"
                if keep:
                    if picture:
                        (folder / images).mkdir(parents=True, exist_ok=True)
                        (folder / image).write_bytes(picture)
                    names = map(spreadsheet_text, (run.path.stem, run.header.track))
                    writer.writerow(
                        [
                            *names,
                            image if picture else "",
                            *step[:-2],
                            spreadsheet_text(step.failure or ""),
                            int(bool(step.placed)),
                        ]
                    )
                    rows += 1
    return rows


def spreadsheet_text(text: str) -> str:
    """Spreadsheets run a cell that starts like a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text
