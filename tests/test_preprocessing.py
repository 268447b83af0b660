import math

import cv2
import numpy as np
import pytest
from conftest import run_json
from hypothesis import given
from hypothesis import strategies as st

from agent.loop import drive
from agent.task import Task
from preprocessing.conditions import Weather
from preprocessing.inputs import Area, Input
from preprocessing.lanes import LaneSettings, NoRoadError, discover

FRAME_WH = (640, 370)
NOISE = np.random.default_rng(0).integers(0, 256, (370, 640, 3), np.uint8)
areas = st.builds(
    Area,
    st.tuples(st.floats(250, 390), st.floats(170, 200)),
    st.tuples(st.floats(40, 120), st.floats(80, 250)),
    st.floats(-85, 85),
    st.floats(0, 0.3),
)


def synthetic_road(shade, tip=(320, 180), edge_row=300, count=12, grass=(60, 130, 50)):
    chance = np.random.default_rng(shade)
    for _ in range(count):
        frame = np.full((370, 640, 3), (140, 180, 235), np.uint8)
        frame[tip[1] :] = grass
        cv2.fillPoly(frame, [np.array([tip, (639, edge_row), (639, 369), (0, 369), (0, edge_row)])], (shade,) * 3)
        cv2.line(frame, tip, (int(chance.integers(100, 540)), 369), (240, 240, 240), 3)
        yield (frame + chance.normal(0, 3, (370, 640, 1))).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize(
    ("shade", "tip", "edge_row"), [(35, (320, 180), 300), (100, (290, 150), 350), (190, (350, 200), 270)]
)
def test_known_edges_are_found(shade, tip, edge_row):
    found = discover(synthetic_road(shade, tip, edge_row))
    for area, bottom in zip(found.input.areas, ((0, edge_row), (639, edge_row)), strict=True):
        assert area.centre_xy == pytest.approx(np.add(tip, bottom) / 2, abs=8)
        assert area.size_wh == pytest.approx((100, math.dist(tip, bottom)), abs=10)
        assert area.angle_deg == pytest.approx(math.degrees(math.atan2(*np.subtract(bottom, tip))), abs=2)


def test_dark_and_light_roads_mixed_give_the_same_strips():
    mixed = discover([*synthetic_road(30), *synthetic_road(110), *synthetic_road(200)])
    assert np.array(mixed.points_xy) == pytest.approx(np.array(discover(synthetic_road(110)).points_xy), abs=4)


@pytest.mark.parametrize("track", ["g-track-3", "eroad", "dirt-4"])
def test_single_real_tracks_with_dark_and_light_surfaces(track):
    run_json("record", "--tracks", track, "--steps", 200, "--out", "laps")
    left, right = run_json("lanes", "laps")["areas"]
    assert left["centre_xy"][0] < 320 < right["centre_xy"][0]
    assert -86 < left["angle_deg"] < -55 and 55 < right["angle_deg"] < 86
    assert all(190 < area["centre_xy"][1] < 300 for area in (left, right))


def test_lanes_draws_its_stages_for_a_mixed_set(laps):
    assert len(run_json("lanes", laps, "--out", "lanes.png")["areas"]) == 2
    assert cv2.imread("lanes.png").std() > 20


@pytest.mark.parametrize(
    "frames", [[], [NOISE] * 3, [np.zeros_like(NOISE)], list(synthetic_road(90, grass=(90, 90, 90)))]
)
def test_frames_with_no_road_are_refused(frames):
    with pytest.raises(NoRoadError, match=r"[Nn]o (road|frames)"):
        discover(frames)


def test_with_mirrored_strips_a_flipped_input_is_the_input_of_the_flipped_frame():
    input = discover(synthetic_road(80, (300, 180)), LaneSettings(130, overshoot_px=30, mirror=True, taper=0.5)).input
    frame = cv2.GaussianBlur(NOISE, (9, 9), 0)
    assert np.abs(input(frame)[:, ::-1] - input(frame[:, ::-1].copy()).astype(int)).max() <= 3


@given(areas, st.integers(10, 90), st.integers(10, 190))
def test_spreading_undoes_the_warp(area, x, y):
    input = Input("merged", FRAME_WH, (area, Area((-500, 0), (10, 10))))
    heat = np.zeros((200, 200), np.float32)
    heat[y - 4 : y + 5, x - 4 : x + 5] = 255
    back = input(np.dstack([input.spread_over_frame(heat).astype(np.uint8)] * 3))[..., 0]
    assert np.average(np.argwhere(back), 0, back[back > 0]) == pytest.approx((y, x), abs=1)


def test_a_taper_narrows_the_far_end_and_gives_it_more_rows():
    area = Area((300, 200), (100, 200), taper=0.6)
    assert area.corners_xy == pytest.approx(np.array([[280, 100], [320, 100], [350, 300], [250, 300]]))
    rows = area.points_xy(np.array([[[49.5, row] for row in range(200)]]), 100, 200)[0, :, 1]
    assert np.diff(rows)[[0, -1]] == pytest.approx([0.4, 2.5], rel=0.02)
    with pytest.raises(ValueError, match="taper"):
        LaneSettings(taper=1)


@given(areas, areas)
def test_an_input_depends_on_its_wanted_pixels_alone(left, right):
    input, rain = Input("merged", FRAME_WH, (left, right)), RAIN
    assert np.array_equal(input(rain(NOISE, 0)), input(rain(NOISE * input.wanted_pixels()[..., None], 0)))


RAIN = Weather("rain", 0, FRAME_WH)


def test_resized_and_cropped():
    frame = np.zeros_like(NOISE)
    frame[:150] = 255
    assert Input.boxed("resized", FRAME_WH)(frame)[:80].min() == 255
    assert Input.boxed("cropped", FRAME_WH)(frame).max() == 0
    with pytest.raises(ValueError, match="640×370"):
        Input.boxed("resized", FRAME_WH)(frame[:64, :64])


def test_conditions_are_seeded_and_change_the_picture():
    seen = []
    drive(Task("eroad", max_steps=1), watchers=[lambda observation, _: seen.append(observation.frame)])
    frame = seen[0]
    for condition in ("night", "rain"):
        first, again, other = (Weather(condition, seed, FRAME_WH)(frame, 7) for seed in (1, 1, 2))
        assert np.array_equal(first, again) and not np.array_equal(first, other)
    assert Weather("night", 0, FRAME_WH)(frame, 0).mean() < 0.7 * frame.mean()
    assert RAIN(frame, 0).std() < frame.std()
