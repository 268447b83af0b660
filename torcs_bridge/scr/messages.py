"""SCR's datagrams: `(name value…)(name value…)`."""

import math
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from torcs_bridge.sensors import DEFAULT_ANGLES_DEG
from torcs_bridge.state import RawControls

LARGEST_PACKET_BYTES = 1000
IDENTIFIED, RESTART, SHUTDOWN = b"***identified***\0", b"***restart***\0", b"***shutdown***\0"
GROUP = re.compile(rb"\(\s*([A-Za-z]+)\s([^()]*)\)\s*")
CLIENT_NAME = re.compile(rb"[\w-]*\s*")
PEDALS = {"steer": "steering", "accel": "accelerator", "brake": "brake", "clutch": "clutch"}
BYTE_TEXT = [str(value) for value in range(256)]


class MalformedPacket(ValueError):
    pass


class Handshake(NamedTuple):
    angles_deg: tuple[float, ...]


class Action(NamedTuple):
    controls: RawControls
    focus_deg: float | None
    restart: bool


def parse(packet: bytes, previous: RawControls) -> Handshake | Action:
    """Controls that a packet leaves out keep their previous values."""
    groups = _groups(packet)
    if "init" in groups:
        if len(groups["init"]) != len(DEFAULT_ANGLES_DEG):
            raise MalformedPacket(f"init needs 19 angles, not {len(groups['init'])}")
        return Handshake(tuple(groups["init"]))
    if not groups.keys() & {*PEDALS, "gear", "focus", "meta"}:
        raise MalformedPacket("it holds no action")
    # Clients send up to five focus angles, of which the stock server reads the first.
    if any(len(values) > 1 for name, values in groups.items() if name != "focus"):
        raise MalformedPacket("a control has more than one value")
    first = {name: values[0] for name, values in groups.items()}
    changes: dict[str, Any] = {field: first[name] for name, field in PEDALS.items() if name in first}
    controls = previous._replace(**changes, gear=round(min(max(first.get("gear", previous.gear), -1), 6)))
    return Action(controls, first.get("focus"), first.get("meta") == 1)


def _groups(packet: bytes) -> dict[str, list[float]]:
    if len(packet) > LARGEST_PACKET_BYTES:
        raise MalformedPacket(f"it is longer than {LARGEST_PACKET_BYTES} bytes")
    text = packet.strip(b"\0 \t\r\n")
    groups, position = {}, CLIENT_NAME.match(text).end()  # type: ignore[union-attr]  # it matches the empty string
    while position < len(text):
        group = GROUP.match(text, position)
        try:
            values = [float(word) for word in group[2].split()] if group else []
        except ValueError:
            values = []
        if not group or not values or not all(map(math.isfinite, values)):
            raise MalformedPacket(f"byte {position} does not start a (name number…) group")
        groups[group[1].decode()], position = values, group.end()
    return groups


def encode(readings: Mapping[str, Any]) -> bytes:
    return "".join(f"({name} {_words(value)})" for name, value in readings.items()).encode() + b"\0"


def _words(value: Any) -> str:
    if not isinstance(value, np.ndarray):
        return f"{value:g}"
    if value.dtype == np.uint8:
        return " ".join([BYTE_TEXT[byte] for byte in value.tobytes()])
    return (" %g" * len(value) % tuple(value.tolist()))[1:]
