"""Checks the patch's offsets against TORCS's own headers.

Needs `apt-get source torcs`, libplib-dev, and TORCS_SOURCE set to the unpacked folder.
"""

import os
import re
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT


@pytest.mark.opt_in
def test_offsets_and_sizes():
    source = Path(os.environ["TORCS_SOURCE"]) / "src"
    patch = "".join(path.read_text() for path in (ROOT / "torcs_bridge" / "patch").iterdir())
    fields = re.findall(r"^\s*FIELD\([^,]+, \w+, (\d+), (\w+), (.+)\)$", patch, re.MULTILINE)
    sizes = re.findall(r"^SIZE\(\w+, (\d+), (\w+)\)$", patch, re.MULTILINE)
    assert len(fields) + len(sizes) == len(re.findall(r"^\s*(FIELD|SIZE)\(", patch, re.MULTILINE)) > 50
    lines = [f"#include <{name}>" for name in ("cstddef", "raceman.h", "robot.h", "sim.h", "grvtxtable.h")]
    lines += [f"static_assert(offsetof({kind}, {member}) == {offset});" for offset, kind, member in fields]
    lines += [f"static_assert(sizeof({kind}) == {size});" for size, kind in sizes]
    Path("check.cpp").write_text("\n".join(lines))
    Path("tmath").symlink_to(source / "libs/math")
    folders = [
        "interfaces",
        "linux",
        "libs/tgf",
        "libs/tgfclient",
        "modules/graphic/ssggraph",
        "libs/robottools",
        "modules/simu/simuv2",
        "modules/simu/simuv2/SOLID-2.0/include",
    ]
    includes = [f"-I{source / folder}" for folder in folders]
    subprocess.run(
        ["g++", "-w", "-fsyntax-only", "-fno-access-control", "-I.", *includes, "check.cpp"], check=True, timeout=120
    )
