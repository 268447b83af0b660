"""Long loads and random kills, with what each leaves behind."""

from collections.abc import Sequence
from typing import Any

from agent.batch import Progress, quiet
from agent.soak import kills, load, scale

PARTS = {
    "resets": load.resets,
    "steps": load.steps,
    "crowd": load.crowd,
    "signals": kills.signals,
    "scale": scale.training,
}


def run_parts(
    names: Sequence[str] | None, share: float = 1, progress: Progress = quiet
) -> dict[str, list[dict[str, Any]]]:
    if unknown := set(names or ()) - set(PARTS):
        raise ValueError(f"The soak's parts are {', '.join(PARTS)}, not {', '.join(unknown)}.")
    return {name: PARTS[name](share, progress) for name in names or PARTS}
