"""Finished stages are found again by their settings."""

import hashlib
from pathlib import Path


def stage_path(root: Path, name: str, *settings: object, suffix: str = "") -> Path:
    """A path that depends on everything that the stage's result depends on. Other settings get another path."""
    return root / f"{name}-{hashlib.sha256(repr(settings).encode()).hexdigest()[:10]}{suffix}"
