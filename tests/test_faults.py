import os
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import psutil
import pytest
from conftest import COMMAND, error_of, is_gone, run_json, wait_until

from agent.batch import Workers
from agent.loop import drive
from agent.runs.reader import read_run
from agent.soak import run_parts
from agent.task import Task
from torcs_bridge import Controls, Settings, Simulator, SimulatorDied, SimulatorError, SimulatorHung, channel, process
from tracks.generator import generate
from tracks.scratch import PREFIX, scratch_folder


@pytest.mark.parametrize(("kind", "error"), [(signal.SIGKILL, SimulatorDied), (signal.SIGSTOP, SimulatorHung)])
def test_a_dead_or_hung_torcs_is_named_and_reset_recovers(kind, error, monkeypatch):
    monkeypatch.setattr(process, "STEP_DEADLINE_S", 1)
    with Simulator("forza", Settings(camera=None)) as simulator:
        start, pid = simulator.reset(), simulator.process.pid
        os.kill(pid, kind)
        with pytest.raises(error, match="forza"):
            for _ in range(1000):
                simulator.step(Controls(0, 1))
        assert is_gone(pid)
        assert simulator.reset() == start


def test_torcs_outlives_the_thread_that_started_it():
    with Simulator("forza", Settings(camera=None)) as simulator:
        thread = threading.Thread(target=simulator.reset)
        thread.start()
        thread.join(30)
        assert simulator.step(Controls(0, 1)).car.time_s > 0


def test_a_batch_retries_the_track_whose_torcs_died(tmp_path):
    killed = []

    def kill_once(observation, step):
        if step.time_s == 2 and not killed:
            killed.extend(child for child in psutil.Process().children() if child.name() == "torcs-bin")
            killed[0].kill()

    tasks = [Task(name, "teacher", out=tmp_path / f"{name}.mcap") for name in ("eroad", "forza")]
    runs = Workers(1).run("Driving", lambda task, stop: drive(task, None, [kill_once, *stop]), tasks)
    assert len(killed) == 1
    assert [read_run(task.out).steps for task in tasks] == [run.steps for run in runs]
    assert [run.ending.end for run in runs] == ["finished"] * 2


def test_a_track_that_keeps_failing_does_not_lose_the_others(tmp_path):
    def job(task, stop):
        if task.track == "eroad":
            raise SimulatorDied("It died.")
        return drive(task)

    tasks = [Task(name, "teacher", out=tmp_path / name) for name in ("eroad", "forza")]
    with pytest.raises(SimulatorError, match="1 other runs finished"):
        Workers(1).run("Driving", job, tasks)
    assert read_run(tmp_path / "forza").ending.end == "finished"


@pytest.mark.parametrize("kind", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_keeps_the_run_and_leaves_nothing(kind, tmp_path):
    (tmp_path / "tmp").mkdir()
    Path("counting.py").write_text(
        "import os\nlog = os.open('calls', os.O_WRONLY | os.O_CREAT)\n"
        "def drive(frame, speed):\n    os.write(log, b'.')\n    return 0, 0.1\n"
    )
    command = [COMMAND, "drive", "--track", "forza", "--driver", "counting.py:drive", "--frames", "--out", "lap.mcap"]
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True, env={**os.environ, "TMPDIR": "tmp"}) as owner:
        wait_until(lambda: Path("calls").exists() and Path("calls").stat().st_size > 40)
        (torcs,) = owner.children()
        shared = [line for line in Path(f"/proc/{torcs.pid}/maps").read_text().splitlines() if "/dev/shm" in line]
        owner.send_signal(kind)
        message = owner.communicate(timeout=20)[1]
    wait_until(lambda: is_gone(torcs.pid), 5)
    assert len(shared) == 3 and all(line.endswith("(deleted)") for line in shared)
    assert not list((tmp_path / "tmp").iterdir())
    run = read_run("lap.mcap")
    assert run.ending is None
    # The step under way when the signal came is never finished.
    assert Path("calls").stat().st_size - len(run.steps) <= (11 if kind == signal.SIGKILL else 1)
    assert kind == signal.SIGKILL or (owner.returncode == 130 and "lap.mcap" in message)


def test_the_next_run_removes_a_killed_ones_folder(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    abandoned = tmp_path / f"{PREFIX}old"
    abandoned.mkdir()
    with scratch_folder() as held:
        abandoned.mkdir(exist_ok=True)
        for folder in (abandoned, held):
            os.utime(folder, (0, 0))
        with scratch_folder():
            assert held.exists() and not abandoned.exists()


def test_missing_and_unsupported_torcs(tmp_path, monkeypatch):
    assert "apt-get install torcs" in error_of("drive", "--track", "forza", TORCS_LIB_DIR=str(tmp_path))
    assert "apt-get install torcs" in error_of("doctor", TORCS_DATA_DIR=str(tmp_path))
    # To the patch, a name that is not where it should be looks just like a moved field.
    monkeypatch.setattr(process, "REFERENCE_ROBOT", "moved")
    with pytest.raises(SimulatorDied, match=r"not supported.*1\.3\.7"):
        Simulator("forza").reset()


def test_a_stale_patch_is_refused(monkeypatch):
    monkeypatch.setattr(channel, "LAYOUT_VERSION", 99)
    with pytest.raises(SimulatorDied, match="install the package again"):
        Simulator("forza").reset()


def test_full_shared_memory(monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "posix_fallocate", full)
    descriptors = psutil.Process().num_fds()
    with pytest.raises(SimulatorError, match="/dev/shm"):
        Simulator("forza").reset()
    assert psutil.Process().num_fds() <= descriptors


def test_a_full_disk_keeps_what_was_written():
    # A limit on file size fails a write just as a full disk does. Shared memory needs 2.4 MB of it.
    limited = f"ulimit -f 3000; exec {COMMAND} drive --track forza --driver teacher --frames --out lap.mcap"
    done = subprocess.run(["bash", "-c", limited], capture_output=True, text=True, timeout=60)
    assert done.returncode == 1 and "lap.mcap" in done.stderr and "Free some space" in done.stderr
    assert len(read_run("lap.mcap").steps) > 50


def test_outputs_are_never_replaced(laps):
    Path("taken.png").write_text("mine")
    for arguments in (
        ["drive", "--track", "forza", "--driver", "teacher"],
        ["train", laps],
        ["lanes", laps],
        ["replay", laps / "eroad.mcap"],
        ["explain", laps / "eroad.mcap"],
        ["data", "export", laps],
    ):
        assert "already exists" in error_of(*arguments, "--out", "taken.png")
    assert "written to" in error_of("record", "--tracks", "forza", "--out", "taken.png/laps")
    assert Path("taken.png").read_text() == "mine"


def test_no_home_and_a_decimal_comma():
    environment = {"PATH": "/usr/bin:/bin", "LC_ALL": "de_DE.UTF-8", "XDG_STATE_HOME": "/proc/nowhere"}
    command = [COMMAND, "drive", "--track", "eroad", "--driver", "berniw"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, env=environment)
    assert done.returncode == 0 and "72.6" in done.stdout


def test_a_track_under_an_awkward_path(generated, tmp_path):
    folder = tmp_path / ("é & ü, " * 20) / ("long " * 40) / "my track"
    shutil.copytree(generated.folder, folder)
    result = run_json("drive", "--track", folder, "--driver", "teacher")
    assert (result["track"], result["end"]) == ("my track", "finished")
    with Simulator(folder) as simulator:
        assert simulator.reset().frame.std() > 10


def test_broken_tracks(generated, tmp_path):
    folder = Path(shutil.copytree(generated.folder, tmp_path / generated.name))
    file, text = folder / generated.file.name, generated.file.read_text()
    (folder / generated.mesh).unlink()
    assert "no mesh" in error_of("drive", "--track", folder)
    for broken, expected in (
        (text[:500], "not well-formed"),
        ("<params/>", "not a TORCS track"),
        (text.replace("Track Segments", "x"), generated.name),
    ):
        file.write_text(broken)
        assert expected in error_of("drive", "--track", folder, "--driver", "teacher")


def test_a_quick_soak():
    found = run_parts(["resets", "steps", "crowd"], share=0.002)
    assert all(row["ok"] for rows in found.values() for row in rows), found


def test_import_beside_a_users_own_modules():
    for name in ("agent.py", "models.py"):
        Path(name).write_text("raise SystemExit('the wrong module')")
    Path("tracks").mkdir()
    subprocess.run([sys.executable, "-c", "import torcs_bridge; torcs_bridge.survey('forza')"], check=True, timeout=60)
    assert run_json("evaluate", "--tracks", "eroad", "--driver", "teacher")["results"][0]["end"] == "finished"


def test_a_wall_contact_with_no_direction_does_not_lose_the_car(tmp_path):
    # Without the patch's guard, TORCS's collision response makes this car's position NaN.
    track = generate(100_093, tmp_path)
    run = drive(Task(track.locator, "teacher", laps=20, seed=146, noise=1, scatter_s=3.1, max_steps=900, put_back=True))
    assert len(run.steps) == 900
