"""Users' own functions, named as FILE.py:NAME."""

import importlib.util
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any


def is_plugin(name: str) -> bool:
    return ".py:" in name


def load_plugin(name: str) -> Callable[..., Any]:
    """Runs the file afresh under a private module name, so it may be called agent.py or models.py."""
    file, _, attribute = name.rpartition(":")
    path = Path(file).expanduser().resolve()
    spec = importlib.util.spec_from_file_location(f"user_{path.stem}", path)
    if not path.is_file() or spec is None or spec.loader is None:
        raise ValueError(f"{file} is not a Python file.")
    # Last on the path: the file's neighbours can be imported, but cannot hide our packages.
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    function: Callable[..., Any] | None = getattr(module, attribute, None)
    if not callable(function):
        raise ValueError(f"{file} has no function {attribute!r}.")
    return function
