import contextlib
import math
import re
import socket
import subprocess
import sys

import numpy as np
import pytest
from conftest import COMMAND, error_of
from hypothesis import given
from hypothesis import strategies as st

from torcs_bridge import RawControls
from torcs_bridge.scr import messages
from torcs_bridge.scr.messages import Action, Handshake, MalformedPacket, parse

HELLO = b"SCR(init" + b" 0" * 19 + b")"
numbers = st.floats(-1e6, 1e6)


@contextlib.contextmanager
def serving(*options):
    command = [COMMAND, "serve", "--track", "e-track-5", "--port", "0", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            host, port = re.fullmatch(r"Listening on (.*):(\d+)\n", server.stderr.readline()).groups()
            assert host == "127.0.0.1"
            yield int(port)
        finally:
            server.terminate()
            server.communicate(timeout=30)
    assert server.returncode == 0


def readings(packet):
    return {name: np.array(values.split(), float) for name, values in re.findall(r"\((\w+) ([^)]*)\)", packet.decode())}


def test_gym_torcss_own_client_restarts_and_drives_a_lap(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["client"])
    from gym_torcs import snakeoil3_gym as snakeoil

    # Unanswered, the client would start a TORCS of its own.
    monkeypatch.setattr(snakeoil, "subprocess", None, raising=False)
    with serving() as port:
        client = snakeoil.Client(p=port)
        for step in range(201):
            client.get_servers_input()
            snakeoil.drive_example(client)
            client.R.d["meta"] = int(step == 200)
            client.respond_to_server()
        assert client.S.d["distRaced"] > 5
        client.get_servers_input()
        assert client.so is None

        client = snakeoil.Client(p=port)
        client.get_servers_input()
        assert client.S.d["distRaced"] == 0
        while client.so:
            snakeoil.drive_example(client)
            client.respond_to_server()
            client.get_servers_input()
    assert client.S.d["distRaced"] == pytest.approx(1621.7 + 25, abs=2)
    assert [len(client.S.d[name]) for name in ("track", "focus", "opponents", "wheelSpinVel")] == [19, 5, 36, 4]
    assert 0.2 < client.S.d["z"] < 0.5 and client.S.d["damage"] == 0


def test_bad_packets_do_not_end_or_advance_the_race():
    with serving("--vision") as port, contextlib.ExitStack() as stack:
        client, stranger = (stack.enter_context(socket.socket(type=socket.SOCK_DGRAM)) for _ in range(2))
        for each in (client, stranger):
            each.settimeout(20)
            each.connect(("127.0.0.1", port))
        client.send(HELLO)
        assert client.recv(99) == messages.IDENTIFIED
        client.recv(2**16)
        for bad in (
            b"",
            b"\xff\xfe",
            b"(accel nan)",
            b"(accel 1",
            b"(accel 1)" * 5000,
            b"SCR(init 1 2)",
            b"(steer 1 2)",
        ):
            client.send(bad)
        stranger.send(b"(meta 1)")
        for step in (1, 2):
            client.send(b"(accel 1)(gear 1)(focus 0)\0")
            seen = readings(client.recv(2**16))
            assert seen["curLapTime"] == pytest.approx(step / 50)
            assert (seen["focus"].min() > 0) == (step == 1)
        assert len(seen["img"]) == 12288 and seen["img"].std() > 10
        assert "choose another port" in error_of("serve", "--track", "forza", "--port", port)


@given(numbers, numbers, st.integers(-1, 6), st.sampled_from([b"", b"\0", b"\n", b" "]))
def test_actions_parse_to_what_was_sent(steering, brake, gear, ending):
    packet = f"(steer {steering!r})(brake {brake!r}) (gear {gear}.000)".encode() + ending
    assert parse(packet, RawControls(accelerator=0.3)) == Action(
        RawControls(steering, 0.3, brake, 0, gear), None, False
    )


@given(
    st.binary()
    | st.lists(st.sampled_from([b"(", b")", b" ", b"init", b"gear", b"steer", b"1e999", b"-", b"1", b"nan"])).map(
        b"".join
    )
)
def test_any_packet_is_refused_or_finite(packet):
    with contextlib.suppress(MalformedPacket):
        message = parse(packet, RawControls())
        assert all(map(math.isfinite, message.angles_deg if isinstance(message, Handshake) else message.controls))
