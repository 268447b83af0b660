"""Training a model from runs, with corrective rounds if wanted."""

import hashlib
import shutil
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from agent.batch import Workers
from agent.corpus import Recording, add_examples, load_recordings, make_input
from agent.recording import record_missing
from agent.runs.dataset import run_paths
from agent.task import Task
from models.card import Card, read_card
from models.config import NetworkConfig, TrainingConfig
from models.examples import Examples
from models.files import creating, require_new
from models.native_log import import_tensorflow
from preprocessing.inputs import Kind
from preprocessing.lanes import LaneSettings
from torcs_bridge.settings import require_whole

HELD_OUT_SHARE = 0.1
WORST_SHARE, WORST_REPEATS = 0.12, 2
Split = Literal["lap", "track"]
Parts = list[tuple[Recording, NDArray[np.bool_]]]


@dataclass(frozen=True)
class Plan:
    kind: Kind = "merged"
    network: NetworkConfig = field(default_factory=NetworkConfig)
    training: TrainingConfig = field(default_factory=TrainingConfig)
    strip_width_px: int = 100
    overshoot_px: int = 0
    split: Split = "lap"
    rounds: int = 0  # corrective rounds: the model drives and the teacher labels
    round_steps: int = 10_000  # the frames that each adds
    taper: float = 0.0

    def __post_init__(self) -> None:
        require_whole("Corrective rounds", self.rounds, 0, min(100, self.training.steps - 1))
        require_whole("A round's frames", self.round_steps, 1, 10**7)
        if self.network.races and not self.training.augment:
            raise ValueError("attention-race also drives on mirror images, so it needs augmentation.")
        _ = self.lanes

    @property
    def lanes(self) -> LaneSettings:
        mirror = self.training.augment
        return LaneSettings(self.strip_width_px, overshoot_px=self.overshoot_px, mirror=mirror, taper=self.taper)


def train(
    sources: Sequence[Path],
    out: Path,
    plan: Plan | None = None,
    workers: Workers | None = None,
    validation_sources: Sequence[Path] = (),
    round_tasks: Callable[[int], list[Task]] | None = None,
) -> Card:
    """Train and save a model. Calling it again with the same plan and data resumes from the last checkpoint.

    `round_tasks` chooses what each corrective round drives; by default, the drives that were recorded.
    """
    plan, workers = plan or Plan(), workers or Workers()
    require_new(out)
    recordings = load_recordings(run_paths(sources))
    if validation_sources:
        learn = [(each, each.kept) for each in recordings]
        held = [(each, each.kept) for each in load_recordings(run_paths(validation_sources))]
        held_out = ", ".join(sorted({each.header.track for each, _ in held}))
    else:
        learn, held, held_out = split(recordings, plan.split)
    input = make_input(plan.kind, [each for each, _ in learn], plan.lanes)
    unfinished = out.with_name(f".{out.name}.unfinished")
    workspace = unfinished / _fingerprint(plan, learn)

    import_tensorflow()
    from models import saving
    from models.training import Trainer, losses_of

    trainer = Trainer(plan.network, plan.training, workspace / "checkpoint.npz")
    with closing(Examples(plan.network.races)) as examples, closing(Examples(plan.network.races)) as validation:
        add_examples(examples, learn, input, workers.progress)
        add_examples(validation, held, input)

        def fit_and_save(until_step: int, path: Path) -> None:
            steps = plan.training.steps
            trainer.fit(examples, validation, until_step, lambda step: workers.progress("Training", step, steps))
            header = recordings[0].header
            card = Card(
                input=input,
                camera=asdict(header.camera),
                rate_hz=header.rate_hz,
                network=plan.network,
                training=plan.training,
                demonstrator=Counter(each.header.robot or "teacher" for each in recordings).most_common(1)[0][0],
                training_tracks=sorted({each.header.track for each, _ in learn}),
                validation=held_out,
                examples=len(examples),
                history=trainer.history,
            )
            saving.save(trainer.model(), card, path)

        for number in range(1, plan.rounds + 1):
            student = workspace / f"round-{number}.keras"
            if not student.exists():
                fit_and_save(plan.training.steps * number // (plan.rounds + 1), student)
            tasks = round_tasks(number) if round_tasks else _repeat(learn, number, plan.round_steps)
            paths = record_missing(tasks, workspace / f"round-{number}", workers, model=str(student))
            corrections = [(each, each.kept) for each in load_recordings(paths)]
            first = len(examples)
            add_examples(examples, corrections, input, workers.progress)
            # Kept, as a resumed trainer may be past this round.
            if not (noted := workspace / f"round-{number}-losses.npy").exists():
                with creating(noted) as partial:
                    np.save(
                        partial, losses_of(trainer.model(), examples, np.arange(first, len(examples)), plan.training)
                    )
            losses = np.load(noted)
            # The largest mistakes are rare, and they are what puts a model off the road.
            worst = first + np.flatnonzero(losses > np.quantile(losses, 1 - WORST_SHARE))
            examples.repeat(np.repeat(worst, WORST_REPEATS))
            learn += corrections
        fit_and_save(plan.training.steps, out)
    shutil.rmtree(unfinished)
    return read_card(out)


def split(recordings: Sequence[Recording], by: Split) -> tuple[Parts, Parts, str]:
    """Hold out whole laps or whole tracks: neighbouring frames are too alike to split at random."""
    if by == "track":
        names = sorted({each.header.track for each in recordings})
        if len(names) < 2:
            raise ValueError("A split by track needs runs from two tracks or more; use --split lap.")
        chosen = _some(len(names))
        held = [np.full(len(each.kept), names.index(each.header.track) in chosen) for each in recordings]
        described = ", ".join(names[index] for index in chosen)
    else:
        laps = [(index, lap) for index, each in enumerate(recordings) for lap in np.unique(each.laps[each.kept])]
        taken = [laps[index] for index in _some(len(laps))]
        held = [
            np.isin(each.laps, [lap for owner, lap in taken if owner == index]) for index, each in enumerate(recordings)
        ]
        described = f"{len(taken)} of {len(laps)} laps"
        if len(laps) == 1:
            kept = recordings[0].kept
            if kept.sum() < 2:
                raise ValueError("Training needs at least two steps.")
            held, described = [np.cumsum(kept) > kept.sum() * (1 - HELD_OUT_SHARE)], "the last tenth of the only lap"

    def parts(wanted: bool) -> Parts:
        masks = [each.kept & (mask == wanted) for each, mask in zip(recordings, held, strict=True)]
        return [(each, mask) for each, mask in zip(recordings, masks, strict=True) if mask.any()]

    return parts(False), parts(True), described


def _some(count: int) -> list[int]:
    """A tenth of the indices, evenly spread, and at least the last."""
    return list(range(count - 1, -1, -round(1 / HELD_OUT_SHARE)))[: max(1, round(count * HELD_OUT_SHARE))]


def _repeat(parts: Parts, round_number: int, steps: int) -> list[Task]:
    drives = list(
        dict.fromkeys((each.header.track_locator, each.header.opponents, each.header.condition) for each, _ in parts)
    )
    return [
        Task(
            track,
            laps=100,
            seed=1000 * round_number + index,
            opponents=opponents,
            condition=condition,
            max_steps=-(-steps // len(drives)),
        )
        for index, (track, opponents, condition) in enumerate(drives)
    ]


def _fingerprint(plan: Plan, parts: Parts) -> str:
    digest = hashlib.sha256(repr(plan).encode())
    for recording, chosen in parts:
        digest.update(recording.header.model_dump_json().encode() + recording.labels[chosen].tobytes())
    return digest.hexdigest()[:16]
