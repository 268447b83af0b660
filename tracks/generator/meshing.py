"""Running TORCS's trackgen, which needs a display though it shows nothing."""

import os
import select
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tracks.installation import TrackError, data_folder, library_folder

DISPLAY_DEADLINE_S = 30
MESH_DEADLINE_S = 60


@contextmanager
def virtual_display() -> Iterator[str]:
    """The name of a private X display, which also ends by itself when its last client leaves."""
    if not shutil.which("Xvfb"):
        raise TrackError("Meshing a track needs Xvfb; install it with: sudo apt-get install xvfb")
    command = ["Xvfb", "-displayfd", "1", "-terminate", "-nolisten", "tcp", "-screen", "0", "1280x800x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        assert server.stdout
        try:
            ready = select.select([server.stdout], [], [], DISPLAY_DEADLINE_S)[0]
            if not ready or not (number := server.stdout.readline().strip()):
                raise TrackError("Xvfb did not start, so the track cannot be meshed.")
            yield f":{number}"
        finally:
            server.terminate()


def mesh(root: Path, name: str) -> bool:
    """Write NAME.ac beside `root`/tracks/road/NAME/NAME.xml. Returns whether trackgen succeeded."""
    library, folder = library_folder(), root / "tracks" / "road" / name
    (root / "data").symlink_to(data_folder() / "data")
    with virtual_display() as display:
        try:
            subprocess.run(
                [library / "trackgen-bin", "-L", library, "-c", "road", "-n", name, "-a"],
                cwd=root,
                env={**os.environ, "DISPLAY": display, "LD_LIBRARY_PATH": str(library / "lib"), "LC_ALL": "C"},
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                timeout=MESH_DEADLINE_S,
                check=True,
            )
        except subprocess.SubprocessError:
            return False
    for part in folder.glob(f"{name}-*.ac"):
        part.unlink()
    return True
