"""Start-up, memory, resets, the older interfaces, and drawing a long run."""

import contextlib
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil

from agent.bench.sheet import Sheet, seconds
from agent.loop import drive
from agent.task import Task
from torcs_bridge import Simulator
from torcs_bridge.gym_torcs import TorcsEnv
from torcs_bridge.scr.server import Server
from tracks import Track

COMMAND = [str(Path(sys.executable).with_name("torcs-agent"))]
GYM_TORCS_PER_S = 5.0  # its server waits for the wall clock
LONG_RUN_LAPS = 20
DEADLINE_S = 600


def time_interfaces(sheet: Sheet, track: Track, steps: int, folder: Path) -> None:
    def command_s(*arguments: object) -> float:
        return seconds(
            lambda: subprocess.run(
                [*COMMAND, *map(str, arguments)], capture_output=True, check=True, timeout=DEADLINE_S
            )
        )

    env = TorcsEnv(vision=True, track=track.locator)
    env.reset()
    sheet.compare(
        "gym_torcs with vision / its own server",
        track.name,
        1 / seconds(lambda: env.step([0]), steps),
        GYM_TORCS_PER_S,
        1,
    )
    env.end()
    for vision in (False, True):
        sheet.compare(
            f"SCR server{' with vision' * vision} / gym_torcs's",
            track.name,
            _scr_per_s(track, vision, steps),
            GYM_TORCS_PER_S,
            1,
        )
    with Simulator(track) as simulator:
        simulator.reset()
        sheet.note("reset on the same track (ms)", track.name, 1000 * seconds(simulator.reset, 20), "under 50")
    sheet.note("--help (s)", "-", min(command_s("--help") for _ in range(3)), "under 0.3")
    _time_start(sheet, track, folder / "started.mcap")
    long = drive(Task(track.locator, "teacher", laps=LONG_RUN_LAPS, out=folder / "long.mcap"))
    for name in ("replay", "explain"):
        sheet.note(
            f"{name} of {len(long.steps)} steps, as PNG (s)",
            track.name,
            command_s(name, long.path, "--out", folder / f"{name}.png"),
        )


def _time_start(sheet: Sheet, track: Track, run: Path) -> None:
    """The run's file is made just before the first control."""
    began, peak_bytes = time.perf_counter(), 0
    with psutil.Popen(
        [*COMMAND, "drive", "--track", track.locator, "--out", run],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    ) as agent:
        while not run.exists() and agent.poll() is None and time.perf_counter() - began < DEADLINE_S:
            time.sleep(0.005)
        sheet.note("drive: start to the first control (s)", track.name, time.perf_counter() - began, "under 2")
        while agent.poll() is None and time.perf_counter() - began < DEADLINE_S:
            try:
                peak_bytes = max(peak_bytes, sum(each.memory_info().rss for each in (agent, *agent.children())))
            except psutil.NoSuchProcess:
                continue
            time.sleep(0.1)
    sheet.note("drive: agent and TORCS together (MB)", track.name, peak_bytes / 1e6, "under 1000")


def _scr_per_s(track: Track, vision: bool, steps: int) -> float:
    with Server(track, port=0, vision=vision) as server, socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as client:

        def serve() -> None:
            with contextlib.suppress(TimeoutError):
                server.race(idle_deadline_s=0.5)

        def ask(packet: bytes) -> bytes:
            client.send(packet)
            return client.recv(2**16)

        thread = threading.Thread(target=serve)
        thread.start()
        client.settimeout(10)
        client.connect(("127.0.0.1", server.port))
        ask(b"SCR(init" + b" 0" * 19 + b")")
        client.recv(2**16)
        per_s = 1 / seconds(lambda: ask(b"(accel 0.2)(gear 1)(steer 0)"), steps)
        thread.join(DEADLINE_S)
    return per_s
