"""Many tasks at once: on threads here, or on a Ray cluster."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass

from agent.loop import Watcher
from agent.runs.format import Step
from agent.task import Task
from torcs_bridge import Observation, SimulatorError
from torcs_bridge.settings import require_whole

type Job[Outcome] = Callable[[Task, Sequence[Watcher]], Outcome]
Progress = Callable[[str, int, int], None]  # what, done, total

ATTEMPTS = 3
MAX_WORKERS = 256


def quiet(what: str, done: int, total: int) -> None:
    """The progress report that shows nothing."""


@dataclass(frozen=True)
class Workers:
    count: int | None = None  # by default one a core, and one more to fill the time that the others wait
    ray: str | None = None  # a cluster's address
    progress: Progress = quiet

    def __post_init__(self) -> None:
        if self.count is not None:
            require_whole("Workers", self.count, 1, MAX_WORKERS)

    def run[Outcome](self, what: str, job: Job[Outcome], tasks: Sequence[Task]) -> list[Outcome]:
        """The job's outcome for each task, in order. If TORCS fails on some, the others still finish first."""
        if any(task.by_hand for task in tasks):
            # One window at a time, and no second attempt in place of a person's laps.
            return [job(task, ()) for task in tasks]
        if self.ray:
            from agent.cluster import run_on_cluster

            finished = run_on_cluster(self.ray, job, tasks)
        else:
            finished = self._run_on_threads(job, tasks)
        outcomes: dict[int, Outcome] = {}
        errors = []
        self.progress(what, 0, len(tasks))
        for done, (index, outcome) in enumerate(finished, 1):
            if isinstance(outcome, SimulatorError):
                errors.append(str(outcome))
            else:
                outcomes[index] = outcome
            self.progress(what, done, len(tasks))
        if errors:
            raise SimulatorError(
                f"{' '.join(errors)} That was after {ATTEMPTS} attempts; {len(outcomes)} other runs finished."
            )
        return [outcomes[index] for index in range(len(tasks))]

    def _run_on_threads[Outcome](
        self, job: Job[Outcome], tasks: Sequence[Task]
    ) -> Iterator[tuple[int, Outcome | SimulatorError]]:
        """Threads suffice: TORCS is a process of its own, and inference and coding release the GIL."""
        stopping = threading.Event()

        def stop_if_asked(observation: Observation, step: Step) -> None:
            if stopping.is_set():
                raise KeyboardInterrupt

        with ThreadPoolExecutor(self.count or len(os.sched_getaffinity(0)) + 1) as pool:
            try:
                futures = {pool.submit(attempt, job, task, [stop_if_asked]): index for index, task in enumerate(tasks)}
                for future in as_completed(futures):
                    yield futures[future], future.result()
            finally:
                stopping.set()
                pool.shutdown(cancel_futures=True)


def attempt[Outcome](job: Job[Outcome], task: Task, watchers: Sequence[Watcher] = ()) -> Outcome | SimulatorError:
    """Run a job again if TORCS dies or hangs under it."""
    had_output = task.out is not None and task.out.exists()
    for _ in range(ATTEMPTS - 1):
        try:
            return job(task, watchers)
        except SimulatorError:
            # The next attempt repeats the same steps, so nothing is lost with this part of them.
            if task.out and not had_output:
                task.out.unlink(missing_ok=True)
    try:
        return job(task, watchers)
    except SimulatorError as error:
        return error
