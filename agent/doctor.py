"""Checking the installation by using it."""

import importlib.metadata
import shutil
from collections.abc import Callable
from typing import NamedTuple

import tracks
from agent.loop import drive
from agent.task import Task
from models.policy import Policy
from preprocessing.inputs import KINDS
from torcs_bridge import Simulator, SimulatorError, survey
from torcs_bridge.process import patch_path
from tracks.installation import library_folder

TRACK = "g-track-2"


class Check(NamedTuple):
    name: str
    ok: bool
    required: bool
    detail: str


def examine() -> list[Check]:
    required: dict[str, Callable[[], object]] = {
        "TORCS": library_folder,
        "tracks": lambda: f"{len(tracks.installed())} installed",
        "patch": lambda: patch_path().name,
        "bridge": lambda: f"TORCS's layout is known; {TRACK} is {survey(TRACK).length_m:.0f} m long",
        "renderer": _renderer,
        "models": lambda: ", ".join(Policy(kind).name for kind in KINDS),
        "driving": lambda: f"{drive(Task(TRACK, max_steps=30)).steps[-1].speed_mps:.0f} m/s after 3 s",
        "training": lambda: _package("tensorflow", 'pip install "."'),
    }
    optional: dict[str, Callable[[], object]] = {
        "tracks generate": _xvfb,
        "--captions": lambda: _package("transformers", 'pip install ".[captions]"'),
        "--ray": lambda: _package("ray", 'pip install ".[ray]"'),
    }
    return [_attempt(name, check, name in required) for name, check in (required | optional).items()]


def _attempt(name: str, check: Callable[[], object], required: bool) -> Check:
    try:
        return Check(name, True, required, str(check()))
    except (ValueError, OSError, SimulatorError) as error:
        return Check(name, False, required, str(error))


def _renderer() -> str:
    with Simulator(TRACK) as simulator:
        frame = simulator.reset().frame
        if frame is None or frame.std() < 5:
            raise SimulatorError(f"{simulator.renderer} draws blank frames; try LIBGL_ALWAYS_SOFTWARE=1.")
        return simulator.renderer


def _package(name: str, remedy: str) -> str:
    try:
        return f"{name} {importlib.metadata.version(name)}"
    except importlib.metadata.PackageNotFoundError:
        raise ValueError(f"needs {name}; in the project's folder, run: {remedy}") from None


def _xvfb() -> str:
    if not (path := shutil.which("Xvfb")):
        raise ValueError("needs Xvfb: sudo apt-get install xvfb")
    return path
