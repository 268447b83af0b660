import os
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from conftest import COMMAND, wait_until

from agent.drivers.human import Stick
from agent.runs.reader import read_jpegs, read_run
from tracks.generator.meshing import virtual_display


@pytest.fixture
def display(monkeypatch):
    with virtual_display() as name:
        monkeypatch.setenv("DISPLAY", name)
        # The display ends with its last client, so one stays for the whole test.
        with subprocess.Popen(["xdotool", "sleep", "300"]) as keeper:
            time.sleep(0.5)
            yield name
            keeper.kill()


def xdotool(*arguments):
    return subprocess.run(["xdotool", *arguments], capture_output=True, text=True, timeout=20, env=os.environ).stdout


def wait_for_steps(path, count):
    wait_until(lambda: Path(path).exists() and Path(path).stat().st_size and len(read_run(path).steps) >= count)
    return len(read_run(path).steps)


def test_a_person_records_with_the_keyboard(display):
    path = "laps/b-speedway-0.mcap"
    with subprocess.Popen([COMMAND, "record", "--tracks", "b-speedway", "--driver", "human", "--out", "laps"]) as job:
        try:
            wait_for_steps(path, 1)
            xdotool("windowfocus", "--sync", xdotool("search", "--onlyvisible", "--class", ".*").split()[-1])
            for keys in (["keydown", "Up"], ["keydown", "Left"], ["keyup", "Left", "keyup", "Up", "keydown", "s"]):
                xdotool(*keys)
                wait_for_steps(path, wait_for_steps(path, 0) + 15)
            xdotool("key", "Escape")
            assert job.wait(20) == 130
        finally:
            job.kill()
    run = read_run(path)
    steering, throttle = run.column("steering"), run.column("throttle")
    assert (run.header.driver, run.header.demonstrates, run.header.rate_hz) == ("human", "applied", 10)
    assert (throttle.max(), throttle[-1], steering[-1]) == (1, -1, 0)
    assert steering.max() > 0.25 and 0 < np.diff(steering).max() <= 0.16
    assert len(list(read_jpegs(Path(path)))) == len(run.steps)


def test_watching_does_not_change_the_drive(display):
    from agent.loop import drive
    from agent.task import Task

    assert drive(Task("eroad", watch=True, max_steps=8)).steps == drive(Task("eroad", max_steps=8)).steps


@pytest.mark.parametrize(
    ("released", "pressed"),
    [([0, 0, -1, 0, 0, -1], [-0.5, 0, -1, 0, 0, 0.6]), ([0, 1, 1], [-0.5, -0.6, 1])],
    ids=["gamepad", "wheel"],
)
def test_pedals_rest_at_either_end(released, pressed):
    class Device:
        axes = released
        get_numaxes = released.__len__

        def get_axis(self, axis):
            return self.axes[axis]

    stick = Stick(device := Device())
    assert stick.read() == (0, 0)
    device.axes = pressed
    assert stick.read() == pytest.approx((0.5, 0.8))
