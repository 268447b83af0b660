"""Each kind of work, timed beside its baseline in the same run."""

from collections.abc import Sequence
from typing import Any

from agent.batch import Progress, quiet
from agent.bench import driving, interfaces, learning
from agent.bench.sheet import Sheet
from tracks import Track
from tracks.scratch import scratch_folder


def measure(chosen: Sequence[Track], steps: int, progress: Progress = quiet) -> dict[str, Any]:
    sheet, total, recorded = Sheet(), len(chosen) + 3, []
    with scratch_folder() as folder:
        for number, track in enumerate(chosen):
            recorded.append(driving.time_track(sheet, track, steps, folder / f"track-{number}"))
            progress("Timing", number + 1, total)
        driving.time_evaluation(sheet, chosen, steps, folder)
        progress("Timing", total - 2, total)
        interfaces.time_interfaces(sheet, chosen[0], steps, folder)
        progress("Timing", total - 1, total)
        # Last: TensorFlow's threads stay once it is imported.
        learning.time_learning(sheet, recorded, steps)
        progress("Timing", total, total)
    return {"rows": sheet.rows, "figures": sheet.figures}
