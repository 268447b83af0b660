"""SIGINT, SIGTERM and SIGKILL at random moments of record, train and compare."""

import math
import os
import random
import signal
import subprocess
import time
from collections import Counter
from pathlib import Path
from typing import Any

import psutil

from agent.batch import Progress
from agent.bench.interfaces import COMMAND
from agent.runs.inspection import check
from agent.soak.load import TRACK, Rows, shared_memory_names
from models.policy import Policy
from tracks.scratch import UNLOCKED_GRACE_S, scratch_folder

SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGKILL)
EXIT_DEADLINE_S, FINISH_DEADLINE_S = 30, 900


def signals(share: float, progress: Progress) -> Rows:
    chance = random.Random(0)
    # A shell's background job ignores SIGINT, and so would the commands that it starts.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with scratch_folder() as folder:
        (folder / "tmp").mkdir()
        environment = {**os.environ, "TMPDIR": str(folder / "tmp")}

        def finish(*arguments: object) -> bool:
            return not subprocess.run(
                [*COMMAND, *map(str, arguments)],
                cwd=folder,
                env=environment,
                capture_output=True,
                timeout=FINISH_DEADLINE_S,
            ).returncode

        finish("record", "--tracks", TRACK, "--out", "data")
        # The command, its share of the 100 kills, and the latest moment for one.
        jobs = {
            "record": (["record", "--tracks", f"{TRACK},g-track-3", "--laps", "9", "--out", "laps"], 70, 3.0),
            "train": (["train", "data", "--steps", "300", "--batch-size", "16", "--out", "model.keras"], 15, 14.0),
            "compare": (["compare", "inputs", "--quick", "--out", "study"], 15, 14.0),
        }
        rows = []
        for name, (arguments, kills, latest_s) in jobs.items():
            count, faults = math.ceil(kills * share), Counter[str]()
            # A job may finish before its signal comes. That is no kill, so there are spare attempts.
            for number in range(4 * count):
                kind = SIGNALS[faults["kills"] % 3 - 1]
                faults += _kill(arguments, folder, environment, chance.uniform(0, latest_s), kind)
                if (model := folder / "model.keras").exists():
                    model.rename(folder / f"finished-{name}-{number}.keras")
                progress(f"Killing {name}", faults["kills"], count)
                if faults["kills"] == count:
                    break
            time.sleep(UNLOCKED_GRACE_S)
            goes_on = finish(*arguments, *(["--steps", 20] if name == "record" else []))
            rows.append({"command": name, "kills": faults["kills"], **_remains(folder, faults), "goes_on": goes_on})
    return [row | {"ok": row["goes_on"] and not any(row[key] for key in list(row)[2:-1])} for row in rows]


def _kill(
    arguments: list[str], folder: Path, environment: dict[str, str], after_s: float, kind: signal.Signals
) -> Counter[str]:
    with psutil.Popen(
        [*COMMAND, *arguments], cwd=folder, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as job:
        time.sleep(after_s)
        family = [job, *job.children(recursive=True)]
        if running := job.poll() is None:
            job.send_signal(kind)
        deadline = time.monotonic() + EXIT_DEADLINE_S
        while (alive := list(filter(_runs, family))) and time.monotonic() < deadline:
            time.sleep(0.02)
        for process in alive:
            process.kill()
    return Counter(kills=int(running), processes=len(alive))


def _runs(process: psutil.Process) -> bool:
    try:
        return bool(process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return False


def _remains(folder: Path, faults: Counter[str]) -> dict[str, Any]:
    damaged = sum(check(run)["state"] == "damaged" for run in folder.rglob("*.mcap"))
    for model in folder.rglob("[!.]*.keras"):
        try:
            Policy(model)
        except ValueError:
            damaged += 1
    return {
        "processes_left": faults["processes"],
        "temporary_left": len(list((folder / "tmp").iterdir())),
        "shared_memory_left": len(shared_memory_names()),
        "damaged_files": damaged,
    }
