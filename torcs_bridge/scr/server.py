"""An SCR server in lock-step: the race advances one step for each action, however long the client thinks."""

import logging
import socket
from pathlib import Path
from typing import Any, Self

from torcs_bridge.scr import messages
from torcs_bridge.scr.messages import Action, Handshake, MalformedPacket
from torcs_bridge.scr.readings import VISION_CAMERA, Readings
from torcs_bridge.settings import Settings, require_whole
from torcs_bridge.simulator import Simulator
from torcs_bridge.state import RawControls
from tracks import Track

RATE_HZ = 50
IDLE_DEADLINE_S = 3600.0
LOGGED_REFUSALS = 10
log = logging.getLogger(__name__)


class Server:
    """Port 0 takes any free port; `port` then says which."""

    def __init__(
        self, track: str | Path | Track, port: int = 3001, host: str = "127.0.0.1", *,
        vision: bool = False, laps: int = 1, opponents: int = 0, seed: int = 0,
    ) -> None:  # fmt: skip
        require_whole("The port", port, 0, 65535)
        self._simulator = Simulator(track, Settings(VISION_CAMERA if vision else None, RATE_HZ, laps, opponents))
        self._seed, self._controls = seed, RawControls(gear=0)
        self._client: Any = None
        self._readings: Readings | None = None
        self.refused = 0
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        try:
            self._socket.bind((host, port))
        except OSError as error:
            self._socket.close()
            raise OSError(f"Cannot listen on {host}:{port} ({error.strerror}); choose another port.") from error
        self.port: int = self._socket.getsockname()[1]

    def __enter__(self) -> Self:
        self._simulator.reset(self._seed)  # Loaded now, as clients wait only a second for their answer.
        return self

    def __exit__(self, *_: object) -> None:
        if self._client:
            self._socket.sendto(messages.SHUTDOWN, self._client)
        self._socket.close()
        self._simulator.close()

    def race(self, idle_deadline_s: float = IDLE_DEADLINE_S) -> str:
        """Serve until the car has finished or is wrecked, and say which. A restart does not count."""
        self._socket.settimeout(idle_deadline_s)
        while not (self._client and self._is_over()):
            try:
                packet, sender = self._socket.recvfrom(messages.LARGEST_PACKET_BYTES + 1)
                self._answer(messages.parse(packet, self._controls), sender)
            except TimeoutError:
                raise TimeoutError(f"No SCR client wrote to port {self.port} for {idle_deadline_s:g} s.") from None
            except MalformedPacket as error:
                self.refused += 1
                if self.refused <= LOGGED_REFUSALS:
                    log.warning("Refused a packet: %s.", error)
        self._socket.sendto(messages.SHUTDOWN, self._client)
        self._client = None
        return "wrecked" if self._simulator.observation.car.wrecked else "finished"

    def _is_over(self) -> bool:
        return self._simulator.end == "finished" or bool(self._simulator.observation.car.wrecked)

    def _answer(self, message: Handshake | Action, sender: Any) -> None:
        if isinstance(message, Handshake):
            # A client that died or restarted comes back from a new port, so any handshake starts a new race.
            if self._client not in (None, sender):
                self._socket.sendto(messages.SHUTDOWN, self._client)
            self._simulator.reset(self._seed)
            self._client, self._controls = sender, RawControls(gear=0)
            self._readings = Readings(self._simulator, message.angles_deg)
            self._socket.sendto(messages.IDENTIFIED, sender)
            self._socket.sendto(messages.encode(self._readings()), sender)
        elif sender != self._client or self._readings is None:
            raise MalformedPacket("its sender has not shaken hands")
        elif message.restart:
            self._socket.sendto(messages.RESTART, sender)
            self._client = None
        else:
            self._controls = message.controls
            self._simulator.step(message.controls)
            if not self._is_over():
                self._socket.sendto(messages.encode(self._readings(message.focus_deg)), sender)
