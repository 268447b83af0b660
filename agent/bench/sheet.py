import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

ROUNDS = 3  # a shared machine's speed drifts, so the works take turns


@dataclass
class Sheet:
    rows: list[dict[str, Any]] = field(default_factory=list)
    figures: list[dict[str, Any]] = field(default_factory=list)

    def compare(self, work: str, track: str, per_s: float, baseline_per_s: float, target: float) -> None:
        ratio = per_s / baseline_per_s
        self.rows.append(
            {
                "work": work,
                "track": track,
                "per_s": per_s,
                "baseline_per_s": baseline_per_s,
                "ratio": ratio,
                "target": target,
            }
        )

    def note(self, figure: str, track: str, value: float, target: str = "") -> None:
        self.figures.append({"figure": figure, "track": track, "value": float(value), "target": target})


def seconds(work: Callable[[], object], times: int = 1) -> float:
    """The mean time of one call."""
    began = time.perf_counter()
    for _ in range(times):
        work()
    return (time.perf_counter() - began) / times
