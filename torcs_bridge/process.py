"""One TORCS process: starting it, waiting for it with a deadline, and ending it."""

import importlib.util
import os
import signal
import subprocess
import tempfile
import weakref
from pathlib import Path
from typing import IO

import posix_ipc

from torcs_bridge.channel import Channel
from torcs_bridge.errors import SimulatorDied, SimulatorError, SimulatorHung
from torcs_bridge.settings import REFERENCE_ROBOT, Settings
from torcs_bridge.staging import RACE_FILE, stage
from tracks import Track
from tracks.installation import library_folder
from tracks.scratch import scratch_folder

START_DEADLINE_S = 20.0
STEP_DEADLINE_S = 5.0
POLL_S = 0.05


def patch_path() -> Path:
    spec = importlib.util.find_spec("torcs_bridge._patch")
    if spec is None or spec.origin is None:
        raise SimulatorError("The TORCS patch is not compiled; install the package with pip or scripts/run.")
    return Path(spec.origin)


class TorcsProcess:
    def __init__(self, track: Track, settings: Settings) -> None:
        camera = settings.camera
        self.channel = Channel(camera.width, camera.height) if camera else Channel(0, 0)
        header = self.channel.header
        header.camera_height_m = camera.height_m if camera else 0
        header.tuned, header.robot_drives = settings.tuned, settings.robot is not None
        header.module = (settings.robot or REFERENCE_ROBOT).encode()
        self._doing = f"loading {track.name}"
        self._log = tempfile.TemporaryFile()  # noqa: SIM115  (closed with the process)
        try:
            # TORCS reads every file before its first reply, so the folder lives no longer than that.
            with scratch_folder() as folder:
                stage(folder, track, settings)
                self._process = self._launch(folder)
                self.close = weakref.finalize(self, _end, self._process, self.channel, self._log, os.getpid())
                self._await_reply(START_DEADLINE_S)
        finally:
            self.channel.close_descriptors()
        self._doing = f"racing on {track.name}"

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def exchange(self) -> None:
        """Have TORCS serve the request in the channel."""
        self.channel.request.release()
        self._await_reply(STEP_DEADLINE_S)

    def _launch(self, folder: Path) -> subprocess.Popen[bytes]:
        library = library_folder()
        # LD_PRELOAD splits at spaces, so the patch gets a short relative name.
        (folder / "patch.so").symlink_to(patch_path())
        environment = {
            **os.environ,
            **{f"TORCS_BRIDGE_{role}": str(number) for role, number in self.channel.descriptors.items()},
            "TORCS_BRIDGE_OWNER": str(os.getpid()),
            "TORCS_BRIDGE_FOLDER": str(folder),
            "LD_PRELOAD": "./patch.so",
            "LD_LIBRARY_PATH": ":".join(filter(None, [str(library / "lib"), os.environ.get("LD_LIBRARY_PATH")])),
            "LC_ALL": "C",
        }
        return subprocess.Popen(
            [library / "torcs-bin", "-l", ".", "-L", library, "-D", ".", "-r", RACE_FILE],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=self._log,
            stderr=self._log,
            pass_fds=tuple(self.channel.descriptors.values()),
            process_group=0,  # Ctrl-C is for the owner, which then ends TORCS in order
        )

    def _await_reply(self, deadline_s: float) -> None:
        try:
            # Polls are counted, not timed, so that suspending the owner does not use up the deadline.
            for _ in range(round(deadline_s / POLL_S)):
                try:
                    self.channel.reply.acquire(POLL_S)
                    return
                except posix_ipc.BusyError, posix_ipc.SignalError:
                    if not self.alive:
                        raise SimulatorDied(self._describe_death()) from None
            raise SimulatorHung(f"TORCS gave no answer for {deadline_s:g} s while {self._doing}, and was ended.")
        except BaseException:
            # A late reply would put every later exchange one step out.
            self.close()
            raise

    def _describe_death(self) -> str:
        status = self._process.returncode
        if status < 0:
            return f"TORCS died while {self._doing}: {signal.strsignal(-status)}."
        self._log.seek(0)
        last_words = self._log.read().decode(errors="replace").strip().rpartition("\n")[2]
        return f"TORCS stopped while {self._doing}: {last_words or f'exit status {status}'}."


def _end(process: subprocess.Popen[bytes], channel: Channel, log: IO[bytes], owner: int) -> None:
    if os.getpid() != owner:  # a forked copy must leave its parent's simulator alone
        return
    process.kill()
    process.wait(STEP_DEADLINE_S)
    channel.close()
    log.close()
