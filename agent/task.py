"""One drive, described in full."""

from dataclasses import dataclass
from pathlib import Path

from preprocessing.conditions import CONDITIONS, Condition
from torcs_bridge.settings import Settings, require_whole

MAX_SEED = 2**63 - 1


@dataclass(frozen=True)
class Task:
    track: str
    driver: str | None = None  # teacher, human, a robot or FILE.py:NAME; None lets the model drive
    model: str = "merged"  # a bundled model's input kind, or a path
    laps: int = 1
    seed: int = 0
    opponents: int = 0
    condition: Condition = "day"
    put_back: bool = False  # after a failure, set the car on the road and drive on
    noise: float = 0.0  # 1 pushes the car across about a fifth of the road
    scatter_s: float | None = None  # the time between random starts
    max_steps: int | None = None
    frames: bool = False
    keep_every: int = 1  # neighbouring frames are much alike, so thinning gives more variety for the time
    watch: bool = False
    out: Path | None = None  # None keeps the run in memory alone
    # Header fields as the owner of the run knows them, when a remote worker has copies of its files.
    origin: dict[str, str] | None = None

    def __post_init__(self) -> None:
        Settings(laps=self.laps, opponents=self.opponents)
        require_whole("The seed", self.seed, 0, MAX_SEED)
        require_whole("The spacing of kept steps", self.keep_every, 1, 1000)
        if self.max_steps is not None:
            require_whole("The number of steps", self.max_steps, 1, 10**8)
        if self.condition not in CONDITIONS:
            raise ValueError(f"The condition must be one of {', '.join(CONDITIONS)}, not {self.condition!r}.")
        if not 0 <= self.noise <= 3:
            raise ValueError(f"Noise must be from 0 to 3, not {self.noise}.")
        if self.scatter_s is not None and not self.scatter_s >= 0.5:
            raise ValueError(f"Random starts must be at least 0.5 s apart, not {self.scatter_s}.")

    @property
    def by_hand(self) -> bool:
        return (self.driver or "").casefold() == "human"
