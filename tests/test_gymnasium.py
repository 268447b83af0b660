import math
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from torcs_bridge import Controls, Settings, Simulator
from torcs_bridge.gym_torcs import TorcsEnv
from torcs_bridge.sensors import DEFAULT_ANGLES_DEG, RangeFinder, opponent_ranges_m
from tracks.road import CURVATURE, HEADING, LEFT, LENGTH, RIGHT


@pytest.mark.parametrize("observation", ["camera", "sensors", "both"])
def test_check_env(observation, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    with (
        gymnasium.make("TorcsAgent-v0", observation=observation, frame_size=(85, 51), opponents=1) as env,
        warnings.catch_warnings(),
    ):
        warnings.simplefilter("error", UserWarning)
        check_env(env.unwrapped, skip_render_check=observation != "sensors")
        seen, _ = env.reset()
        assert ("frame" in seen, "edge_ranges_m" in seen) == (observation != "sensors", observation != "camera")


def test_options_reward_and_endings():
    with gymnasium.make("TorcsAgent-v0", observation="sensors", rate_hz=50, car="p406", render_mode="rgb_array") as env:
        _, start = env.reset(seed=1, options={"track": "E-Road"})
        assert env.render().shape == (370, 640, 3)
        env.unwrapped.simulator.drawing = False
        total, over = 0, False
        while not over:
            _, reward, over, truncated, info = env.step(np.array([0.1, 1]))
            total += reward
        assert (info["end"], info["track"], truncated) == ("off-road", "eroad", False)
        assert total == pytest.approx(info["distance_m"] - start["distance_m"])
        for bad in ([0], [[0, 0]], [0, np.nan]):
            with pytest.raises(ValueError, match=r"shape|finite"):
                env.step(np.array(bad))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_async_vector_env():
    envs = gymnasium.make_vec("TorcsAgent-v0", 2, "async", frame_size=(64, 64))
    try:
        envs.reset(seed=0)
        for _ in range(15):
            seen, *_ = envs.step(np.array([[0, 1], [0, -1]], np.float32))
    finally:
        envs.close()
    assert seen["frame"].shape == (2, 64, 64, 3) and seen["speed_mps"][0] > 5 > seen["speed_mps"][1]


def exact_range_m(road, x, y, bearing_rad):
    """Against the true straights and arcs, by solving for the intersections."""
    origin, ray, hits = complex(x, y), np.exp(1j * bearing_rad), [200.0]
    for row in road.segments:
        along = np.exp(1j * row[HEADING])
        middle = complex(*(row[LEFT][:2] + row[RIGHT][:2]) / 2)
        for start in (complex(*row[LEFT][:2]), complex(*row[RIGHT][:2])):
            if not row[CURVATURE]:
                near, heading = (origin - start) / along, ray / along
                distance = -near.imag / (heading.imag or 1e-12)
                hits += [distance] * bool(
                    distance > 0 and -0.01 <= (near + distance * heading).real <= row[LENGTH] + 0.01
                )
                continue
            centre = middle + 1j * along / row[CURVATURE]
            towards = ((centre - origin) / ray).real
            square = abs(start - centre) ** 2 - abs(centre - origin) ** 2 + towards**2
            for distance in (towards - math.sqrt(square), towards + math.sqrt(square)) if square >= 0 else ():
                swept_m = np.angle((origin + distance * ray - centre) / (start - centre)) / row[CURVATURE]
                hits += [distance] * bool(distance > 0 and -0.01 <= swept_m <= row[LENGTH] + 0.01)
    return min(hits)


def test_range_finders_against_exact_geometry():
    errors_m = []
    with Simulator("g-track-1", Settings(camera=None)) as simulator:
        simulator.reset()
        finder = RangeFinder(simulator.road)
        for place in np.random.default_rng(0).uniform((0, -5, -1), (2050, 5, 1), (25, 3)):
            car = simulator.put_back(*place).car
            exact = [
                exact_range_m(simulator.road, car.x_m, car.y_m, car.heading_rad - math.radians(a))
                for a in DEFAULT_ANGLES_DEG
            ]
            errors_m += list(np.abs(finder(car, DEFAULT_ANGLES_DEG) - exact))
        assert list(finder(car._replace(offset_m=8), (0, 10))) == [-1, -1]
        left, right = finder(simulator.put_back(50, offset_m=3).car, (-90, 90))
    assert (left, right) == pytest.approx((4.5, 10.5), abs=0.01)
    assert np.median(errors_m) < 0.01 and max(errors_m) < 0.5


def test_opponents_are_in_their_sectors():
    with Simulator("b-speedway", Settings(camera=None, opponents=1)) as simulator:
        other = simulator.reset().others[0]
        simulator.put_back(other.station_m - 30, other.offset_m, angle_rad=math.radians(25))
        ranges_m = opponent_ranges_m(simulator.step(Controls(0, 0)))
    # Turned 25° to the left, it has the other car 25° to its right.
    assert np.flatnonzero(ranges_m < 200).tolist() == [20] and ranges_m[20] == pytest.approx(30, abs=0.5)


def test_a_gym_torcs_script():
    env = TorcsEnv(vision=True, throttle=False)
    seen = env.reset(relaunch=True)
    assert seen._fields == ("focus", "speedX", "speedY", "speedZ", "opponents", "rpm", "track", "wheelSpinVel", "img")
    assert (seen.img.shape, seen.img.dtype, seen.track.shape, seen.speedX.dtype) == (
        (4096, 3),
        np.uint8,
        (19,),
        np.float32,
    )
    for _ in range(100):
        seen, reward, done, info = env.step(
            [env.readings["angle"] * 10 / math.pi * 0.3 - env.readings["trackPos"] * 0.1]
        )
    picture = seen.img.reshape(64, 64, 3)
    assert picture[-10:].mean() > picture[:10].mean()  # the bright sky comes last
    assert (done, info, env.readings["gear"]) == (False, {}, 1) and env.readings["curLapTime"] == pytest.approx(20)
    assert seen.speedX == pytest.approx(1, abs=0.3)
    assert reward == pytest.approx(seen.speedX * 50 * math.cos(env.readings["angle"]), rel=1e-5)
    while not done:
        seen, reward, done, _ = env.step([0.3])
    assert reward == -1 and seen.track.max() == pytest.approx(-1 / 200)
    env.end()


def test_gym_torcs_ends_a_slow_episode_after_step_500():
    env = TorcsEnv(throttle=True, gear_change=True)
    env.reset()
    assert [env.step([0, 1, 0])[2] for _ in range(502)] == [False] * 501 + [True]
    env.end()
