"""Temporary folders that cannot pile up, even when their owners are killed."""

import contextlib
import fcntl
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

PREFIX = ".torcs-agent-scratch-"
UNLOCKED_GRACE_S = 2.0  # between making a folder and locking it


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    """A private folder, locked while in use. Folders that nobody holds any more are removed first."""
    for old in Path(tempfile.gettempdir()).glob(f"{PREFIX}*"):
        with contextlib.suppress(OSError):
            status = old.lstat()
            if status.st_uid == os.getuid() and time.time() - status.st_mtime > UNLOCKED_GRACE_S:
                with _locked(old):
                    shutil.rmtree(old)
    with tempfile.TemporaryDirectory(prefix=PREFIX) as name, _locked(Path(name)):
        yield Path(name)


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)
