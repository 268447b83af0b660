"""Writing files so that a half-written one never has the real name."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a hidden path with the same suffix, and renames it when the block succeeds.

    The hidden name is fixed, so what a killed process left is taken over by the next attempt.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial-{path.name}")
    try:
        yield partial
        partial.replace(path)
    except OSError as error:
        if error.errno == errno.ENOSPC or error.filename == str(partial):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        if partial.exists():
            partial.unlink()


def require_new(path: Path) -> None:
    """Refuse an output before the work that would fill it."""
    if path.exists() or path.is_symlink():
        raise FileExistsError(errno.EEXIST, "It already exists; choose another name or remove it", str(path))
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise PermissionError(errno.EACCES, "It is not a folder that can be written to", str(folder))


@contextmanager
def creating(path: Path) -> Iterator[Path]:
    """`replacing` for a file that must not exist yet."""
    require_new(path)
    with replacing(path) as partial:
        yield partial
        require_new(path)
