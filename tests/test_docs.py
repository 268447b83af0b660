"""Each page's `sh` examples run in order in an empty folder, beside its titled Python files."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import typer.main
from conftest import COMMAND, ROOT

from agent.cli.main import app

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", [page for page in PAGES if "```sh\n" in page.read_text()], ids=lambda page: page.name)
def test_examples(page):
    text = page.read_text()
    for name, code in re.findall(r'```python title="(.*?)"\n(.*?)```', text, re.DOTALL):
        Path(name).write_text(code)
    script = "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL))
    environment = {**os.environ, "PATH": f"{Path(COMMAND).parent}:{os.environ['PATH']}"}
    done = subprocess.run(["bash", "-exc", script], capture_output=True, text=True, timeout=280, env=environment)
    assert done.returncode == 0 and done.stdout, done.stderr[-2000:]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]+)#?([^)]*)\)", page.read_text()):
        assert (page.parent / target).exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", (page.parent / target).read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_every_command_has_an_example():
    commands = [typer.main.get_command(app)]
    for command in commands:
        assert command.epilog.startswith("Example: torcs-agent "), command.name
        commands += getattr(command, "commands", {}).values()
    assert len(commands) > 20


def test_a_wheel_drives_outside_the_checkout(tmp_path):
    shutil.copytree(
        ROOT, "source", ignore=shutil.ignore_patterns(".*", "work", "*.mcap", "build", "*.so", "*.egg-info")
    )
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "./source"], check=True, timeout=200)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall("a folder")
    script = (
        "import agent.loop as loop, agent.replay as replay, pathlib, torcs_bridge.process as process\n"
        "run = loop.drive(loop.Task('e-track-4', max_steps=30, out=pathlib.Path('lap')))\n"
        "replay.replay([run.path], pathlib.Path('lap.html'))\n"
        "print(process.patch_path(), loop.__file__, run.steps[-1].speed_mps > 10)"
    )
    environment = {**os.environ, "PYTHONPATH": str(tmp_path / "a folder")}
    printed = subprocess.check_output([sys.executable, "-c", script], text=True, timeout=60, env=environment)
    assert printed.count("a folder") == 2 and printed.endswith("True\n")
