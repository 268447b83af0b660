import subprocess
import sys
from pathlib import Path

import cv2
import pytest
from conftest import error_of, run, run_json

import tracks
from agent.batch import Workers
from agent.drivers import FunctionDriver, Teacher
from agent.evaluation import evaluate
from agent.loop import drive
from agent.scoring import autonomy, reference_run, score
from agent.task import Task
from models.card import locate, read_card
from preprocessing.inputs import KINDS
from torcs_bridge import Controls


class Meddler(Teacher):
    """The teacher, with its controls changed."""

    def __init__(self, change):
        self.change = change

    def __call__(self, observation):
        return self.change(super().__call__(observation), observation.car)


def test_the_bundled_model_laps_e_track_4_and_replay_draws_it():
    result = run_json("drive", "--track", "E-Track 4")
    assert (result["track"], result["end"], result["off_road"], result["interventions"]) == (
        "e-track-4",
        "finished",
        0,
        0,
    )
    assert result["reference_lap_times_s"] == [pytest.approx(112.9, rel=0.005)]
    assert result["steps"] == pytest.approx(10 * result["lap_times_s"][0], abs=1)
    drawn = run_json("replay")
    assert Path(drawn["runs"][0]).samefile(result["run"]) and cv2.imread(drawn["out"]).std() > 10


@pytest.mark.parametrize("kind", KINDS)
def test_each_bundled_model_laps_g_track_2(kind):
    ending = drive(Task("g-track-2", model=kind)).ending
    assert (ending.end, ending.off_road) == ("finished", 0)
    card = read_card(locate(kind))
    assert card.input.kind == kind and locate(kind).stat().st_size < 5e6
    assert not set(card.training_tracks) & {track.name for track in tracks.select("paper-test,validation")}


def test_driving_does_not_import_tensorflow():
    script = "import sys, agent.loop as l; l.drive(l.Task('eroad', max_steps=2)); sys.exit('tensorflow' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True, timeout=60)


def test_a_camera_driver_gets_the_frame_and_the_speed_alone():
    calls = []
    drive(Task("eroad", max_steps=2), FunctionDriver(lambda *given: calls.append(given) or (0, 1), "spy"))
    assert [(frame.shape, type(speed)) for frame, speed in calls] == [((370, 640, 3), float)] * 2


def test_a_stuck_car_ends_the_run_and_the_command_succeeds():
    Path("agent.py").write_text("def drive(frame, speed):\n    print('noise')\n    return 0, -1\n")
    result = run_json("drive", "--track", "eroad", "--driver", "agent.py:drive")
    assert (result["end"], result["lap_times_s"], result["lap_time_ratio"]) == ("stuck", [], None)


@pytest.mark.parametrize(
    ("body", "expected"),
    [("return float('nan'), 0", "finite number"), ("return 1", "two numbers"), ("return 1 / 0", "mine.py, line 2")],
)
def test_a_faulty_driver_gets_one_clear_error(body, expected):
    Path("mine.py").write_text(f"def drive(frame, speed):\n    {body}\n")
    assert expected in error_of("drive", "--track", "eroad", "--driver", "mine.py:drive")


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--track", "etrack4"], "e-track-4"),
        (["--track", "forza", "--laps", "0"], "Laps must"),
        (["--track", "forza", "--driver", "bernie"], "berniw"),
        (["--track", "forza", "--driver", "teacher", "--input", "merged"], "only one"),
        (["--track", "forza", "--watch"], "replay --out"),
        (["--track", "forza", "--driver", "human"], "needs a display"),
    ],
)
def test_bad_drives(arguments, expected):
    assert expected in error_of("drive", *arguments)
    assert not Path("runs").exists()


def test_doctor_and_version():
    found = run_json("doctor")
    assert found["ok"] and any(check["name"] == "renderer" and check["detail"] for check in found["checks"])
    assert run("--version").stdout.startswith("torcs-agent 0.")


@pytest.mark.parametrize(
    ("change", "opponents", "kind", "part"),
    [
        (lambda wanted, car: Controls(0, min(wanted.throttle, 0.4 * (15 - car.speed_mps))), 0, "off-road", "steering"),
        (lambda wanted, car: Controls(wanted.steering, 1), 0, "too-fast", "throttle"),
        (lambda wanted, car: Controls(wanted.steering, -1), 0, "standstill", "throttle"),
        (lambda wanted, car: Controls(wanted.steering, 0.4 * (24 - car.speed_mps)), 1, "collision", "throttle"),
    ],
)
def test_interventions_are_told_apart(change, opponents, kind, part):
    driven = drive(Task("g-track-1", put_back=True, opponents=opponents, max_steps=900), Meddler(change))
    result = score(driven, reference_run("g-track-1", 1))
    assert max(result["failures"], key=result["failures"].get) == kind
    assert result["interventions"] == sum(result["failures"].values())
    assert result[f"{part}_autonomy"] < 100 and result["first_failure_m"] < result["distance_m"]


def test_autonomy_is_the_papers_formula():
    assert (autonomy(0, 60), autonomy(1, 600), autonomy(50, 60)) == (100, 99, 0)


def test_the_reference_scores_as_itself():
    (result,) = run_json("evaluate", "--tracks", "eroad", "--driver", "berniw")["results"]
    assert (result["lap_time_ratio"], result["path_distance_m"], result["autonomy"]) == (1, 0, 100)


def test_traffic_forces_braking_at_least_once_a_kilometre():
    found = run_json(
        "evaluate", "--tracks", "validation", "--driver", "teacher", "--opponents", 2, "--condition", "Day, night"
    )
    assert all(result["interventions"] == 0 for result in found["results"])
    assert found["conditions"]["day"]["encounters_per_km"] >= 1
    assert list(found["conditions"]) == ["day", "night"]


def test_workers_give_the_same_results_and_the_steering_difference(tmp_path):
    # Long enough to get past the start, where the teacher swings from the grid to its line at full lock.
    tasks = [Task(name, max_steps=60) for name in ("e-track-5", "dirt-1")]
    one, two = (
        [result | {"run": 0, "steps_per_s": 0} for result in evaluate(tasks, tmp_path / str(count), Workers(count))]
        for count in (1, 2)
    )
    assert one == two
    assert all(0 < result["steering_difference_per_frame"] < 0.2 and result["in_training"] for result in one)
    assert one[0]["steering_difference_sum"] == pytest.approx(60 * one[0]["steering_difference_per_frame"])
