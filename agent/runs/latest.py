"""Where runs go by default, and which was the last."""

import contextlib
import time
from itertools import count
from pathlib import Path

import platformdirs

from agent.runs.format import SUFFIX, RunError

RUNS = Path("runs")


def new_path(name: str, suffix: str = SUFFIX) -> Path:
    return unused(RUNS / f"{time.strftime('%Y%m%d-%H%M%S')}-{name}{suffix}")


def unused(path: Path) -> Path:
    """This name, or the first numbered one that is free."""
    numbered = (path.with_stem(f"{path.stem}-{number}") if number > 1 else path for number in count(1))
    return next(candidate for candidate in numbered if not candidate.exists())


def remember(run: Path) -> None:
    # A convenience: a user with no home folder can still drive.
    with contextlib.suppress(OSError, RuntimeError):
        _note().parent.mkdir(parents=True, exist_ok=True)
        _note().write_bytes(bytes(run.resolve()))


def latest() -> Path:
    """The newest of the runs in ./runs and the one that `drive` last wrote, wherever that went."""
    candidates = list(RUNS.glob(f"*{SUFFIX}"))
    with contextlib.suppress(OSError, RuntimeError):
        candidates.append(Path(_note().read_text(errors="surrogateescape")))
    existing = [path for path in candidates if path.is_file()]
    if not existing:
        raise RunError("There is no run yet. Make one with `torcs-agent drive --track e-track-4`, or name one.")
    return max(existing, key=lambda path: path.stat().st_mtime_ns)


def _note() -> Path:
    return platformdirs.user_state_path("torcs-agent") / "latest-run"
