"""Running jobs on Ray. Files travel with the task and its result, so the nodes need no shared folder."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import tracks
from agent.batch import ATTEMPTS, Job, attempt
from agent.task import Task
from models.card import BUNDLED, locate
from models.files import creating
from models.plugins import is_plugin
from torcs_bridge import SimulatorError
from tracks.scratch import scratch_folder

RESULT_DEADLINE_S = 6 * 3600
Files = dict[str, bytes]


def run_on_cluster[Outcome](
    address: str, job: Job[Outcome], tasks: Sequence[Task]
) -> Iterator[tuple[int, Outcome | SimulatorError]]:
    try:
        import ray
    except ImportError as error:
        raise ValueError('--ray needs Ray. In the project\'s folder, run: pip install ".[ray]"') from error
    if not ray.is_initialized():
        # Ray puts the working folder on its workers' paths, where a user's agent.py would hide our package.
        config = ray.job_config.JobConfig(_py_driver_sys_path=[str(Path(__file__).parents[1])])
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False, job_config=config)
    # Ray runs a task again when its worker or node is lost.
    remote = ray.remote(max_retries=ATTEMPTS, scheduling_strategy="SPREAD")(_work)
    pending = {remote.remote(job, *_pack(task)): index for index, task in enumerate(tasks)}
    try:
        while pending:
            ready, _ = ray.wait(list(pending), timeout=RESULT_DEADLINE_S)
            if not ready:
                raise TimeoutError(f"The cluster at {address} returned nothing for {RESULT_DEADLINE_S} s.")
            index = pending.pop(ready[0])
            try:
                outcome, run = ray.get(ready[0])
            except ray.exceptions.RayTaskError as error:
                raise error.cause from None
            except ray.exceptions.RayError as error:
                outcome, run = SimulatorError(f"Ray lost the task for {tasks[index].track}: {error}"), None
            if run is not None and (out := tasks[index].out):
                with creating(out) as partial:
                    partial.write_bytes(run)
            yield index, outcome
    finally:
        for reference in pending:
            ray.cancel(reference, force=True)


def _pack(task: Task) -> tuple[Task, Files]:
    track, model = tracks.find(task.track), locate(task.model)
    files, origin = {}, {"track_locator": track.locator}
    if not track.is_installed:
        files = {
            f"track/{track.name}/{file.name}": file.read_bytes() for file in track.folder.iterdir() if file.is_file()
        }
    if task.driver is None and model.parent != BUNDLED:
        files[f"model/{model.name}"], origin["model"] = model.read_bytes(), str(model.resolve())
    if task.driver and is_plugin(task.driver):
        source = Path(task.driver.rpartition(":")[0])
        files[f"driver/{source.name}"], origin["driver"] = source.read_bytes(), task.driver
    return replace(task, track=track.locator, origin=origin), files


def _work[Outcome](job: Job[Outcome], task: Task, files: Files) -> tuple[Outcome | SimulatorError, bytes | None]:
    with scratch_folder() as folder:
        for relative, content in files.items():
            (folder / relative).parent.mkdir(parents=True, exist_ok=True)
            (folder / relative).write_bytes(content)
        local = {part: str(path) for part in ("track", "model", "driver") for path in (folder / part).glob("*")}
        if task.driver and "driver" in local:
            local["driver"] += f":{task.driver.rpartition(':')[2]}"
        out = folder / "run" if task.out else None
        outcome = attempt(job, replace(task, out=out, **local))  # type: ignore[arg-type]
        return outcome, out.read_bytes() if out and out.exists() else None
