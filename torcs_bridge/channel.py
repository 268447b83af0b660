"""The shared memory and the two semaphores between Python and TORCS. `patch/channel.h` is the other side."""

import ctypes
import mmap
import os
import secrets

import numpy as np
import posix_ipc

from torcs_bridge.errors import SimulatorError
from torcs_bridge.settings import MAX_OPPONENTS
from torcs_bridge.state import Telemetry
from tracks.road import SEGMENT_COLUMNS

LAYOUT_VERSION = 1
MAX_CARS = MAX_OPPONENTS + 1
MAX_BLOCKED = 256
MAX_SEGMENTS = 32768
OWNER_ONLY = 0o600


class Header(ctypes.Structure):
    _fields_ = (
        ("layout_version", ctypes.c_int32),
        ("layout_bytes", ctypes.c_int32),
        ("width", ctypes.c_int32),
        ("height", ctypes.c_int32),
        ("camera_height_m", ctypes.c_float),
        ("tuned", ctypes.c_int32),
        ("robot_drives", ctypes.c_int32),
        ("module", ctypes.c_char * 32),
        ("rewind", ctypes.c_int32),
        ("physics_steps", ctypes.c_int32),
        ("first_row", ctypes.c_int32),
        ("row_count", ctypes.c_int32),
        ("blocked_count", ctypes.c_int32),
        ("segment_count", ctypes.c_int32),
        ("top_row_first", ctypes.c_int32),
        ("renderer", ctypes.c_char * 128),
        ("work_s", ctypes.c_double),
    )


class Layout(ctypes.Structure):
    _fields_ = (
        ("header", Header),
        ("commands", ctypes.c_double * 6 * MAX_CARS),
        ("placements", ctypes.c_double * 8 * MAX_CARS),
        ("telemetry", ctypes.c_double * len(Telemetry._fields) * MAX_CARS),
        ("blocked", ctypes.c_int32 * 4 * MAX_BLOCKED),
        ("segments", ctypes.c_float * SEGMENT_COLUMNS * MAX_SEGMENTS),
    )


class Channel:
    """Every name is unlinked as soon as it is made, so nothing outlives the two processes.

    TORCS inherits `descriptors` instead.
    """

    def __init__(self, width: int, height: int) -> None:
        self.descriptors: dict[str, int] = {}
        try:
            memory = self._create_memory(ctypes.sizeof(Layout) + width * height * 4)
            self.request = self._create_semaphore("REQUEST")
            self.reply = self._create_semaphore("REPLY")
        except (OSError, posix_ipc.Error) as error:
            self.close_descriptors()
            raise SimulatorError(f"Cannot make shared memory: {error}. Free or enlarge /dev/shm.") from error
        layout = Layout.from_buffer(memory)
        self.header = layout.header
        self.header.layout_version, self.header.layout_bytes = LAYOUT_VERSION, ctypes.sizeof(Layout)
        self.header.width, self.header.height = width, height
        self.commands = np.asarray(layout.commands)
        self.placements = np.asarray(layout.placements)
        self.telemetry = np.asarray(layout.telemetry)
        self.blocked = np.asarray(layout.blocked)
        self.segments = np.asarray(layout.segments)
        self.pixels = np.ndarray((height, width, 4), np.uint8, memory, ctypes.sizeof(Layout))

    def close_descriptors(self) -> None:
        while self.descriptors:
            os.close(self.descriptors.popitem()[1])

    def close(self) -> None:
        self.close_descriptors()
        self.request.close()
        self.reply.close()

    def _create_memory(self, size: int) -> mmap.mmap:
        memory = posix_ipc.SharedMemory(_unique_name(), posix_ipc.O_CREX, OWNER_ONLY)
        memory.unlink()
        self.descriptors["MEMORY"] = memory.fd
        # Reserved now: a sparse file on a full /dev/shm would end in SIGBUS later.
        os.posix_fallocate(memory.fd, 0, size)
        return mmap.mmap(memory.fd, size)

    def _create_semaphore(self, role: str) -> posix_ipc.Semaphore:
        semaphore = posix_ipc.Semaphore(_unique_name(), posix_ipc.O_CREX, OWNER_ONLY)
        try:
            # glibc keeps a named semaphore as a sem_t in this file; see sem_overview(7).
            self.descriptors[role] = os.open(f"/dev/shm/sem.{semaphore.name[1:]}", os.O_RDWR)
        finally:
            semaphore.unlink()
        return semaphore


def _unique_name() -> str:
    return f"/torcs-agent-{secrets.token_hex(12)}"
