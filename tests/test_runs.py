import csv
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from conftest import FIXTURES, error_of, run_json
from hypothesis import given
from hypothesis import strategies as st
from mcap.reader import make_reader

from agent.corpus import load_recordings
from agent.loop import drive
from agent.replay.scene import stage
from agent.runs.format import RunError
from agent.runs.inspection import spreadsheet_text
from agent.runs.reader import read_jpegs, read_run
from agent.runs.reliving import can_relive, relive
from agent.runs.writer import RunWriter
from agent.task import Task
from preprocessing import jpeg

TINY = FIXTURES / "run-format-1.mcap"


def test_a_run_reads_back_as_it_was_driven_and_opens_in_mcaps_own_reader(tmp_path):
    driven = drive(Task("eroad", "teacher", seed=7, noise=1, frames=True, max_steps=23, out=tmp_path / "lap"))
    read = read_run(tmp_path / "lap")
    assert (read.header, read.steps, read.ending) == (driven.header, driven.steps, driven.ending)
    assert (read.header.car, read.header.skill, read.header.seed) == ("car1-trb1", 2, 7)
    with (tmp_path / "lap").open("rb") as file:
        topics = [channel.topic for _, channel, _ in make_reader(file, validate_crcs=True).iter_messages()]
    assert topics.count("/step") == topics.count("/camera") == 23


def test_every_driver_has_berniws_car_skill_and_fuel():
    headers = [drive(Task("eroad", driver, laps=2, max_steps=1)).header for driver in ("berniw", "teacher", None)]
    assert len({(header.car, header.skill, header.fuel_l) for header in headers}) == 1


def test_noise_moves_the_car_and_leaves_the_label_clean():
    clean, noisy = (drive(Task("eroad", "teacher", noise=noise)) for noise in (0, 1))
    assert np.array_equal(clean.column("steering"), clean.column("label_steering"))
    push = noisy.column("steering") - noisy.column("label_steering")
    assert np.abs(push).max() > 0.05
    assert (
        np.corrcoef(
            push,
            noisy.column("label_steering")
            - np.interp(noisy.column("distance_m"), clean.column("distance_m"), clean.column("steering")),
        )[0, 1]
        < -0.5
    )


@pytest.mark.parametrize("driver", ["berniw", "teacher"])
def test_a_run_can_be_simulated_again_frame_for_frame(driver):
    seen = []
    task = Task("eroad", driver, seed=2, opponents=2, condition="rain", scatter_s=1, frames=True, max_steps=35)
    run = drive(task, watchers=[lambda observation, _: seen.append(observation.frame)])
    again = dict(relive(run, {0, 10, 34}))
    assert len(again) == 3 and all(np.array_equal(seen[number], each.frame) for number, each in again.items())


def test_a_thinned_run_holds_the_same_steps_and_frames():
    whole, thinned = (
        drive(Task("eroad", "teacher", scatter_s=0.5, frames=True, max_steps=20, keep_every=n, out=Path(str(n))))
        for n in (1, 3)
    )
    assert read_run(thinned.path).steps == whole.steps[::3]
    assert list(read_jpegs(thinned.path)) == list(read_jpegs(whole.path))[::3]
    assert can_relive(whole) and not can_relive(thinned)


def test_a_thinned_run_keeps_its_lap_time_and_its_clock():
    whole = drive(Task("dirt-1", "teacher"))
    thinned = drive(Task("dirt-1", "teacher", keep_every=len(whole.steps) // 2 + 1))
    assert len(thinned.steps) == 2
    assert thinned.ending.lap_times_s == whole.ending.lap_times_s != []
    car, reference = stage([thinned])
    assert car.at(thinned.steps[1].time_s) == thinned.steps[1] and reference.is_reference


def test_format_1_always_opens():
    run = read_run(TINY)
    assert (run.header.format_version, run.header.track, len(run.steps), run.ending.end) == (
        1,
        "e-track-5",
        12,
        "time-limit",
    )
    assert [jpeg.decode(data).shape for data in read_jpegs(TINY)] == [(37, 64, 3)] * 12


@given(st.floats(0, 1))
def test_a_run_cut_anywhere_gives_its_first_steps_or_a_clear_error(tmp_path_factory, share):
    whole, path = TINY.read_bytes(), tmp_path_factory.getbasetemp() / "cut.mcap"
    path.write_bytes(whole[: int(share * len(whole))])
    try:
        steps = read_run(path).steps
    except RunError as error:
        assert "cut off before its first step" in str(error)
    else:
        assert steps == read_run(TINY).steps[: len(steps)]
        assert len(list(read_jpegs(path))) >= len(steps)


@given(st.floats(0, 1, exclude_max=True), st.integers(1, 255))
def test_a_changed_byte_never_gives_other_data(tmp_path_factory, share, flip):
    damaged, path = bytearray(TINY.read_bytes()), tmp_path_factory.getbasetemp() / "damaged.mcap"
    damaged[int(share * len(damaged))] ^= flip
    path.write_bytes(damaged)
    try:
        run = read_run(path)
    except RunError as error:
        assert str(path) in str(error)
    else:
        whole = read_run(TINY)
        assert run.steps == whole.steps[: len(run.steps)] and run.header == whole.header
        assert np.array_equal(run.road.segments, whole.road.segments)


def test_empty_foreign_and_newer_runs(tmp_path):
    Path("empty.mcap").touch()
    Path("foreign.mcap").write_text("time,steering\n" * 100)
    run = read_run(TINY)
    with RunWriter(tmp_path / "newer.mcap", run.header.model_copy(update={"format_version": 2}), run.road):
        pass
    for name, expected in (
        ("empty", "not a torcs-agent run"),
        ("foreign", "not a torcs-agent run"),
        ("newer", "upgrade"),
    ):
        with pytest.raises(RunError, match=expected):
            read_run(f"{name}.mcap")


def test_record_adds_to_a_folder_with_new_seeds():
    for _ in range(2):
        run_json("record", "--tracks", "eroad", "--steps", 5, "--out", "laps")
    assert [read_run(path).header.seed for path in sorted(Path("laps").iterdir())] == [0, 1]


def test_info_exclude_include_and_export_on_a_moved_data_set(laps):
    shutil.copytree(laps, "first")
    assert run_json("data", "exclude", "first/eroad.mcap", "--from", 1, "--to", 2.9)["steps"] == 20
    assert run_json("data", "exclude", "first/wheel-1.mcap", "--lap", 1)["steps"] == 150
    assert "selects nothing" in error_of("data", "exclude", "first/eroad.mcap", "--lap", 2)
    Path("first").rename("moved")
    info = run_json("data", "info", "moved", "--out", "sheet.png")
    assert (info["frames"], info["excluded"], sum(info["steering_histogram"]["counts"])) == (300, 170, 130)
    assert cv2.imread("sheet.png").std() > 20
    assert [each.kept.sum() for each in load_recordings(sorted(Path("moved").glob("*.mcap")))] == [130]

    run_json("data", "export", "moved", "--out", "exported")
    with Path("exported/steps.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [float(row["time_s"]) for row in rows[9:11]] == [0.9, 3.0] and len(rows) == 130
    assert (Path("exported") / rows[10]["image"]).read_bytes() == list(read_jpegs(laps / "eroad.mcap"))[30]
    assert run_json("data", "include", "moved/eroad.mcap")["steps"] == 20
    assert Path("moved/eroad.mcap").read_bytes() == (laps / "eroad.mcap").read_bytes()
    assert spreadsheet_text("=1+1") == "'=1+1"


def test_check_and_train_name_damaged_runs(laps):
    shutil.copytree(laps, "data")
    whole = Path("data/eroad.mcap").read_bytes()
    Path("data/cut.mcap").write_bytes(whole[: len(whole) // 2])
    assert [row["state"] for row in run_json("data", "check", "data")["runs"]] == ["cut short", "whole", "whole"]
    Path("data/holed.mcap").write_bytes(whole[:900_000] + bytes(50) + whole[900_050:])
    Path("data/empty.mcap").touch()
    for command in (["data", "check", "data"], ["train", "data", "--out", "model.keras"]):
        message = error_of(*command)
        assert "holed.mcap" in message and "empty.mcap" in message and "cut.mcap" not in message
