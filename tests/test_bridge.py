import time

import cv2
import numpy as np
import pytest

import tracks
from agent.drivers import Teacher
from agent.loop import drive
from agent.task import Task
from torcs_bridge import Camera, Controls, RawControls, Settings, Simulator, SimulatorError

BLIND = Settings(camera=None)
# One-lap race times of berniw 3 in TORCS 1.3.7 without the patch.
STOCK_LAPS_S = {
    "alpine-2": 105.2, "e-track-4": 112.9, "eroad": 72.7, "forza": 98.3, "g-track-1": 45.2, "g-track-2": 59.2,
    "g-track-3": 70.0, "ruudskogen": 70.8, "street-1": 85.0, "wheel-1": 93.1, "wheel-2": 119.9,
}  # fmt: skip


@pytest.mark.parametrize(("track", "stock_s"), STOCK_LAPS_S.items())
def test_berniw_laps_as_in_stock_torcs(track, stock_s):
    assert drive(Task(track, "berniw")).ending.lap_times_s == [pytest.approx(stock_s, rel=0.005)]


def test_every_installed_track_gives_frames():
    assert len(tracks.installed()) == 38
    with Simulator("forza") as simulator:
        for track in tracks.installed():
            simulator.reset(track=track)
            frame = simulator.step(Controls(0, 1)).frame
            assert frame.shape == (370, 640, 3)
            assert frame[:185].std() > 5 and frame[185:].std() > 2, track.name


def test_frames_are_rgb_with_the_sky_on_top():
    with Simulator("e-track-3") as simulator:
        simulator.reset()
        red, _, blue = simulator.put_back(600).frame[:40, 250:390].mean(axis=(0, 1))
    assert blue > red + 20


@pytest.mark.parametrize("robot", [None, "berniw", "bt"])
def test_each_step_is_a_tenth_of_a_second(robot):
    with Simulator("forza", Settings(camera=None, robot=robot)) as simulator:
        times_s = [simulator.reset().car.time_s] + [simulator.step(Controls(0, 0.1)).car.time_s for _ in range(300)]
    assert times_s == pytest.approx(np.arange(301) / 10, abs=1e-9)


def test_a_sleeping_driver_drives_the_same():
    task = Task("eroad", "teacher", seed=4, noise=1, opponents=2, max_steps=10)
    assert drive(task, watchers=[lambda *_: time.sleep(0.2)]).steps == drive(task).steps


def test_the_seed_decides_the_run():
    first, again, other = (drive(Task("eroad", "teacher", seed=seed, opponents=3)).steps for seed in (1, 1, 2))
    assert first == again != other


def test_reset_repeats_telemetry_and_pixels_after_a_crash():
    with Simulator("g-track-3", Settings(opponents=1)) as simulator:

        def crash():
            return [simulator.reset(5)] + [simulator.step(Controls(0.12, 1)) for _ in range(45)]

        first, second = crash(), crash()
    assert first[-1].car.damage > 0
    assert [each[1:] for each in first] == [each[1:] for each in second]
    assert all(np.array_equal(a.frame, b.frame) for a, b in zip(first, second, strict=True))
    assert not np.shares_memory(first[0].frame, first[1].frame)


def test_positive_steering_turns_left():
    with Simulator("b-speedway", BLIND) as simulator:
        start = simulator.reset().car
        for _ in range(20):
            car = simulator.step(Controls(0.1, 1)).car
    assert car.offset_m > start.offset_m + 0.5 and car.angle_rad < 0
    assert car.steering == pytest.approx(0.1)


def test_the_brake_stops_the_car_from_any_speed():
    with Simulator("b-speedway", BLIND) as simulator:
        for speed_mps in (2, 4.5, 9, 25, 60):
            simulator.reset()
            simulator.put_back(10, speed_mps=speed_mps)
            for _ in range(round(10 + speed_mps)):
                car = simulator.step(Controls(0, -1)).car
            assert abs(car.speed_mps) < 0.2


def test_put_back_places_the_car_and_keeps_its_damage():
    with Simulator("g-track-3", BLIND) as simulator:
        simulator.reset()
        for _ in range(60):
            crashed = simulator.step(Controls(0.12, 1)).car
        car = simulator.put_back(500, 2, 0.1, 12).car
        assert (car.station_m, car.offset_m, car.angle_rad, car.speed_mps) == pytest.approx(
            (500, 2, -0.1, 12), abs=0.02
        )
        assert car.time_s == crashed.time_s
        assert simulator.step(Controls(0, 0)).car.damage == crashed.damage > 0
        with pytest.raises(ValueError, match="Cannot put"):
            simulator.put_back(float("nan"))


def test_a_car_that_stands_for_long_is_not_removed():
    with Simulator("dirt-1", BLIND) as simulator:
        simulator.reset()
        for _ in range(2200):
            simulator.step(Controls(0, -1))
        assert simulator.end == "stuck"
        for _ in range(30):
            car = simulator.step(Controls(0, 1)).car
    assert car.speed_mps > 5


def test_endings_name_their_reason():
    with Simulator("b-speedway", BLIND) as simulator:
        simulator.reset()
        simulator.put_back(100, angle_rad=3.1)
        while not simulator.end:
            simulator.step(Controls(0, 0.2))
        assert simulator.end == "wrong-way"
        simulator.put_back(200, angle_rad=1.4, speed_mps=140)
        for _ in range(10):
            simulator.step(Controls(0, 1))
        assert simulator.end == "wrecked"


@pytest.mark.parametrize("bad", [Controls(float("nan"), 0), Controls(0, float("inf")), Controls("a", 0), (0, 0), None])
def test_bad_controls_never_reach_torcs(bad):
    with Simulator("forza", BLIND) as simulator:
        simulator.reset()
        with pytest.raises(ValueError, match=r"finite number|needs Controls"):
            simulator.step(bad)
        assert simulator.step(RawControls(1e300, 5, gear=99)).car.time_s == pytest.approx(0.1)


@pytest.mark.parametrize(
    "make",
    [
        *(lambda laps=laps: Settings(laps=laps) for laps in (0, -1, 1.5, 10**9)),
        *(lambda rate=rate: Settings(rate_hz=rate) for rate in (0, -10, 7, 1e9, float("nan"))),
        *(lambda count=count: Settings(opponents=count) for count in (-1, 21)),
        *(lambda side=side: Camera(side, 64) for side in (0, -5, 10**6)),
        lambda: Settings(robot="nobody"),
        lambda: Simulator("forza", Settings(car="../x")).reset(),
    ],
)
def test_absurd_settings_are_refused(make):
    with pytest.raises(ValueError, match=r"must|is called"):
        make()


def test_stepping_before_reset_is_an_error():
    with pytest.raises(SimulatorError, match="reset"):
        Simulator("forza").step(Controls(0, 0))


def test_tuned_frames_look_the_same_and_wanted_pixels_are_exact():
    wanted = np.zeros((370, 640), bool)
    wanted[150:300, 100:300] = wanted[200:220, 500:] = True
    frames = []
    for tuned, mask in ((False, None), (True, None), (True, wanted)):
        with Simulator("forza", Settings(tuned=tuned, opponents=1), mask) as simulator:
            frames.append(np.array([simulator.reset().frame] + [simulator.put_back(700 * n).frame for n in range(6)]))
    assert cv2.PSNR(frames[0].reshape(-1, 3), frames[1].reshape(-1, 3)) > 35
    assert np.array_equal(frames[1][:, wanted], frames[2][:, wanted])


def test_the_road_agrees_with_the_cars_own_position():
    run = drive(Task("corkscrew", "berniw"))
    centre_xy, heading_rad = run.road.poses(run.column("station_m"))
    xy = centre_xy + run.column("offset_m")[:, None] * np.column_stack([-np.sin(heading_rad), np.cos(heading_rad)])
    assert np.abs(xy - np.column_stack([run.column("x_m"), run.column("y_m")])).max() < 0.05


@pytest.mark.parametrize("track", [track.name for track in tracks.select("paper-train,validation")])
def test_the_teacher_is_clean_and_near_berniw(track):
    teacher, berniw = (drive(Task(track, driver)).ending for driver in ("teacher", "berniw"))
    assert (teacher.end, teacher.off_road) == ("finished", 0)
    assert teacher.lap_times_s[0] < 1.16 * berniw.lap_times_s[0]


def test_the_teacher_labels_any_state():
    with Simulator("aalborg", BLIND) as simulator:
        simulator.reset()
        teacher = Teacher()
        teacher.start(simulator.road)
        chance = np.random.default_rng(0)
        for state in chance.uniform((0, -5, -3.1, 0), (2500, 5, 3.1, 90), (200, 4)):
            assert np.abs(teacher(simulator.put_back(*state))).max() <= 1
        assert teacher(simulator.put_back(30, 4.5)).steering < 0 < teacher(simulator.put_back(30, -4.5)).steering


def test_traffic_stops_for_3_to_8_seconds_and_the_teacher_follows():
    lead = []
    task = Task("forza", "teacher", opponents=20, seed=3)
    run = drive(Task("forza", "teacher", opponents=1), watchers=[lambda seen, _: lead.append(seen.others[0].speed_mps)])
    edges = np.flatnonzero(np.diff(np.array(lead[20:]) < 0.5, prepend=False, append=False)).reshape(-1, 2)
    stops_s = np.diff(edges)[:-1] / 10
    assert len(stops_s) >= 2 and stops_s.min() >= 3 and stops_s.max() <= 8.6
    assert min(step.gap_m for step in run.steps if step.gap_m is not None) > 3
    for each in (run, drive(task)):
        assert each.ending.end == "finished" and not any(step.failure for step in each.steps)
