"""A data set is any folder of runs. What is left out of training is noted in a file beside each run."""

import math
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter, ValidationError

from agent.runs.format import SUFFIX, RunError
from agent.runs.reader import Run, read_run
from models.files import replacing

STEP_NUMBERS = TypeAdapter(list[tuple[int, int]])


def run_paths(sources: Iterable[Path]) -> list[Path]:
    """The runs in these folders and their subfolders, and those named directly, each once."""
    found: dict[Path, Path] = {}
    for source in sources:
        paths = sorted(source.rglob(f"*{SUFFIX}"))
        if not source.exists():
            raise RunError(f"{source} does not exist.")
        if source.is_dir() and not paths:
            raise RunError(f"{source} holds no runs; make some with `torcs-agent record`.")
        found |= {path.resolve(): path for path in paths or [source]}
    return list(found.values())


def kept_steps(run: Run) -> NDArray[np.bool_]:
    kept = np.ones(len(run.steps), bool)
    note = _note_path(run.path)
    if note.exists():
        try:
            for first, stop in STEP_NUMBERS.validate_json(note.read_text(encoding="utf-8-sig")):
                kept[first:stop] = False
        except ValidationError as error:
            raise RunError(f"{note} is damaged; delete it to include the whole run again.") from error
    return kept


def set_kept(path: Path, keep: bool, laps: Iterable[int] = (), from_s: float = 0, to_s: float = math.inf) -> int:
    """Exclude or include laps and a time range, by default the whole run. Returns how many steps changed."""
    run, laps = read_run(path), list(laps)
    times_s = run.column("time_s").round(6)
    chosen = (times_s >= from_s) & (times_s <= to_s) & (np.isin(run.column("lap"), laps) if laps else True)
    if not chosen.any():
        extent = f"{run.steps[-1].lap} laps in {run.steps[-1].time_s:.1f} s" if run.steps else "no steps"
        raise RunError(f"That selects nothing of {path}, which has {extent}.")
    kept = kept_steps(run)
    changed = int((kept[chosen] != keep).sum())
    kept[chosen] = keep
    ranges = np.flatnonzero(np.diff(~kept, prepend=False, append=False)).reshape(-1, 2)
    with replacing(_note_path(path)) as partial:
        partial.write_text(str(ranges.tolist()))
    return changed


def _note_path(run_path: Path) -> Path:
    return run_path.with_name(f"{run_path.name}.excluded.json")
