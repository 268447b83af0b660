import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from hypothesis import settings

from agent.loop import drive
from agent.task import Task
from tracks.generator import generate

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("quick")

# A shell's background job ignores SIGINT, and so would the commands that it starts.
signal.signal(signal.SIGINT, signal.default_int_handler)

ROOT = Path(__file__).parents[1]
FIXTURES = ROOT / "tests" / "fixtures"
COMMAND = str(Path(sys.executable).with_name("torcs-agent"))


@pytest.fixture(autouse=True)
def private_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)


def run(*arguments, **environment):
    return subprocess.run(
        [COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=240, env={**os.environ, **environment}
    )


def run_json(*arguments, **environment):
    done = run(*arguments, "--json", **environment)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def error_of(*arguments, **environment):
    done = run(*arguments, **environment)
    assert done.returncode != 0
    assert "Traceback" not in done.stderr
    return done.stderr


def wait_until(condition, deadline_s=30):
    end = time.monotonic() + deadline_s
    while not (result := condition()):
        assert time.monotonic() < end, "the wait ran past its deadline"
        time.sleep(0.02)
    return result


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture(scope="session")
def laps(tmp_path_factory):
    """Two short demonstrations. Copy them before changing anything."""
    folder = tmp_path_factory.mktemp("laps")
    for track in ("eroad", "wheel-1"):
        drive(Task(track, "teacher", noise=1, frames=True, max_steps=150, out=folder / f"{track}.mcap"))
    return folder


@pytest.fixture(scope="session")
def generated(tmp_path_factory):
    return generate(3, tmp_path_factory.mktemp("generated"))
