import shutil
import sys
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from conftest import FIXTURES, error_of, run_json
from playwright.sync_api import sync_playwright

from agent.explain import truth
from agent.explain.captions import Captioner, region_under
from agent.explain.moments import Explainer
from agent.loop import drive
from agent.replay import replay
from agent.runs.reader import read_run
from agent.task import Task
from models.card import ModelError
from torcs_bridge import Camera, Settings, Simulator

MARKUP = "<img src=x onerror=document.title='hacked'></script> $a_$ & co"


@pytest.fixture(scope="module")
def followed(tmp_path_factory):
    """The bundled model behind another car, with no frames kept."""
    return drive(
        Task(
            "eroad", opponents=1, condition="rain", seed=1, max_steps=60, out=tmp_path_factory.mktemp("run") / "a.mcap"
        )
    )


def frames_of(video):
    with av.open(str(video)) as container:
        return [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]


def test_pictures_and_video_of_several_runs(laps, followed):
    paths = [followed.path, laps / "eroad.mcap"]
    replay(paths, Path("both.SVG"))
    assert all(text in Path("both.SVG").read_text() for text in ("merged model", "teacher", "berniw, the reference"))
    replay(paths, Path("both.mp4"))
    frames = frames_of("both.mp4")
    assert len(frames) == 60 and np.abs(frames[0] - frames[-1].astype(int)).mean() > 2


def test_replays_that_cannot_be(laps):
    assert "different tracks" in error_of("replay", laps / "eroad.mcap", laps / "wheel-1.mcap")
    assert ".html" in error_of("replay", laps / "eroad.mcap", "--out", "x.gif")
    assert "no run yet" in error_of("replay")


def test_the_page_in_chromium(generated, tmp_path):
    folder = Path(shutil.copytree(generated.folder, tmp_path / generated.name))
    file = folder / generated.file.name
    file.write_text(file.read_text().replace(generated.title, MARKUP.replace("&", "&amp;").replace("<", "&lt;")))
    Path("wild.py").write_text("def drive(frame, speed):\n    return 0.05, 0.6\n")
    runs = [
        drive(Task(str(folder), driver, put_back=True, max_steps=130, out=tmp_path / f"{number}.mcap"))
        for number, driver in enumerate(("teacher", "wild.py:drive"))
    ]
    failures = sum(bool(step.failure) for run in runs for step in run.steps)
    for name in ("page.html", "picture.png"):
        replay([run.path for run in runs], tmp_path / name)
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        page, problems = browser.new_page(offline=True), []
        page.on("pageerror", lambda error: problems.append(error))
        page.on("requestfailed", lambda request: problems.append(request.url))
        page.goto((tmp_path / "page.html").as_uri())
        first_view = page.get_attribute("#camera", "src")
        page.fill("#time", "12.3")
        assert page.title() == page.inner_text("h1") == MARKUP
        assert page.get_attribute("#camera", "src") != first_view
        assert float(page.locator(".car").last.get_attribute("cx")) == pytest.approx(runs[0].steps[123].x_m, abs=0.01)
        assert f"{runs[1].steps[123].speed_mps:.1f}" in page.inner_text("#cars tr:nth-child(2)")
        assert page.locator(".failure").count() == failures > 0
        page.click("#play")
        page.wait_for_function("document.getElementById('time').valueAsNumber > 12.5")
        assert not problems


def test_explain_predicts_exactly_what_drive_did(followed):
    found = run_json("explain", followed.path, "--out", "why.mp4")
    assert [(row["steering"], row["throttle"]) for row in found["frames"]] == [
        (s.steering, s.throttle) for s in followed.steps
    ]
    assert len(frames_of("why.mp4")) == 60


def test_a_visualbackprop_sheet_of_another_drivers_run(laps):
    found = run_json("explain", laps / "eroad.mcap", "--method", "visualbackprop", "--out", "sheet.png")
    assert len(found["frames"]) == 9 and cv2.imread("sheet.png").shape[1] > 3 * 640
    assert all(y > 100 for _, y in (row["peak_xy"] for row in found["frames"]))


def test_a_model_refuses_another_camera():
    with pytest.raises(ModelError, match="was trained for the camera"):
        Explainer(read_run(FIXTURES / "run-format-1.mcap"))


def test_blanking_the_attended_tenth_matters_twice_as_much():
    run = drive(Task("e-track-3", opponents=1, max_steps=450))
    assert truth.measure([Explainer(run)])["blanking_ratio"] > 2


def test_the_projected_box_is_where_the_car_is_drawn():
    views = []
    for opponents in (0, 1):
        with Simulator("g-track-3", Settings(opponents=opponents)) as simulator:
            simulator.reset()
            views.append(simulator.put_back(5, offset_m=-2, angle_rad=0.2))
    changed = np.argwhere(cv2.absdiff(views[0].frame, views[1].frame).max(axis=2)[150:] > 25)[:, ::-1] + (0, 150)
    low, high = truth.car_box(Camera(), views[1].car, views[1].others[0])
    assert np.array([*changed.min(axis=0), *changed.max(axis=0)]) == pytest.approx([*low, *high], abs=6)


@pytest.mark.parametrize("peak", [(0, 0), (333, 201), (639, 369)])
def test_the_chosen_region_holds_the_peak(peak):
    left, top, width, height = region_under(peak, (640, 370))
    assert 0 <= left <= peak[0] < left + width <= 640 and 0 <= top <= peak[1] < top + height <= 370


def test_captions_without_the_extra_give_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(ModelError, match=r'pip install "\.\[captions\]"'):
        Captioner()


@pytest.mark.opt_in
def test_the_real_captioner_names_the_car_ahead():
    with Simulator("eroad", Settings(opponents=1)) as simulator:
        simulator.reset()
        frame, car, (ahead,) = simulator.put_back(5)
    caption, _ = Captioner()(frame, np.mean(truth.car_box(Camera(), car, ahead), axis=0))
    assert truth.NAMES_A_CAR.search(caption), caption
