"""Where the distribution put TORCS."""

import os
from pathlib import Path

INSTALL_HINT = "install TORCS 1.3.7 with: sudo apt-get install torcs"


class TrackError(ValueError):
    """A track, or TORCS's files, cannot be found or used."""


def data_folder() -> Path:
    folder = Path(os.environ.get("TORCS_DATA_DIR", "/usr/share/games/torcs"))
    if not (folder / "tracks").is_dir():
        raise TrackError(f"TORCS's tracks are not in {folder}; {INSTALL_HINT}")
    return folder.resolve()


def library_folder() -> Path:
    chosen = os.environ.get("TORCS_LIB_DIR")
    candidates = [Path(chosen)] if chosen else sorted(Path("/usr/lib").glob("*/torcs"))
    for folder in candidates:
        if (folder / "torcs-bin").is_file():
            return folder.resolve()
    raise TrackError(f"TORCS's program is not in {chosen or '/usr/lib/*/torcs'}; {INSTALL_HINT}")
