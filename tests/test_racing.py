"""The attention-race network, and the labels that only it learns from."""

from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.coach import Coach, without_exits_mps
from agent.corpus import add_examples, load_recordings
from agent.loop import drive
from agent.road_view import RoadView
from agent.task import Task
from agent.training import Plan, train
from models import examples as columns
from models import saving
from models.config import NetworkConfig, TrainingConfig
from models.examples import Examples
from models.layers import CarGate, Fold, MirrorMean, RaceGovernor, RoadPace, SteeringCap, SureLimit, Unfold, WithMirror
from models.layers.governors import LADDER
from models.losses import map_loss
from models.networks import build
from models.policy import Policy
from models.visualbackprop import VisualBackProp
from preprocessing.inputs import Input
from torcs_bridge import Camera, Settings, Simulator, survey

RACE = NetworkConfig(name="attention-race")


def test_the_mirror_layers_against_numpy():
    maps = np.random.default_rng(0).normal(size=(4, 3, 5, 2)).astype("float32")
    assert np.array_equal(WithMirror(True)(maps), np.vstack([maps, maps[:, :, ::-1]]))
    assert np.array(MirrorMean(True, [-1, 1])(maps)) == pytest.approx((maps[:2] + maps[2:, :, ::-1] * [-1, 1]) / 2)
    assert np.array_equal(MirrorMean(False, [1])(WithMirror(False)(maps)), maps)


@pytest.mark.parametrize(("width", "columns"), [(13, 7), (26, 13), (200, 104)])
def test_unfolding_undoes_folding(width, columns):
    maps = np.random.default_rng(0).normal(size=(3, 4, width, 2)).astype("float32")
    halves = [maps[:, :, :columns], maps[:, :, ::-1][:, :, :columns]]
    for training in (False, True):
        assert np.array_equal(Fold(columns, 0)(maps, training=training), np.concatenate(halves))
    assert np.array_equal(Fold(columns, -1)(maps), np.concatenate(halves, -1))
    assert np.array_equal(Unfold(width)(np.concatenate(halves)), maps)


@pytest.mark.parametrize("side", [0, 1])
def test_the_map_is_taught_on_the_side_that_matters(side):
    gradient = np.zeros((2, 20, 25, 13, 1), "float32")
    gradient[side, :, 10:15, :3] = 1
    halves, left = gradient.reshape(40, 25, 13, 1), np.zeros((20, 13, 13, 1), "float32")
    left[:, 4:9, :2] = 1
    assert np.argmin([map_loss(each, halves, halves, folded=True) for each in (left, left[:, :, ::-1])]) == side


@pytest.mark.parametrize("x", [30, 140])
def test_visualbackprop_unfolds_its_map(x):
    image = np.full((200, 200, 3), 90, np.uint8)
    image[40:70, x : x + 30] = np.random.default_rng(0).integers(256, size=(30, 30, 3))
    row, column = divmod(VisualBackProp(build(RACE))(image, 10).argmax(), 200)
    assert 35 <= row <= 75 and x - 5 <= column <= x + 35


def test_the_sure_limit_is_where_the_odds_cross_and_falls_with_doubt():
    def limit(spread, logit):
        return float(SureLimit(logit)((1.5 - LADDER[None]) / spread)[0, 0])

    assert [limit(0.03, 0), limit(0.03, 2), limit(0.1, 2)] == pytest.approx([1.5, 1.44, 1.3], abs=0.005)


def test_only_a_limit_out_of_the_cars_reach_is_lifted():
    exit_mps, gentle_mps = np.linspace(20, 60, 10), np.linspace(20, 22, 50)
    limits_mps = np.r_[exit_mps, np.linspace(60, 20, 50), gentle_mps, gentle_mps[::-1]]
    assert without_exits_mps(limits_mps, 2) == pytest.approx(np.r_[20, np.full(9, 60), limits_mps[10:]])


@given(st.lists(st.floats(5, 88), min_size=2, max_size=40))
def test_lifting_exits_keeps_the_slowest_bend_and_every_braking_zone(limits):
    limits_mps = np.array(limits)
    lifted_mps, falling = without_exits_mps(limits_mps, 2), np.roll(limits_mps, -1) < limits_mps
    assert (lifted_mps >= limits_mps).all() and np.array_equal(lifted_mps[falling], limits_mps[falling])
    assert (lifted_mps.min(), lifted_mps.max()) == (limits_mps.min(), limits_mps.max())


def test_the_governor_follows_its_curve_unless_a_car_allows_less():
    paces_mps = np.array([[10, 1, 500], [40, 1, 500], [70, 1, 500], [70, 1, 30]], "float32")
    speeds_mps = np.array([[9], [32], [55], [32]], "float32")
    governor = RaceGovernor([20, 60, 80], [20, 40, 80])
    throttles = np.array(governor([np.zeros((4, 1), "float32"), np.log1p(paces_mps / 10), speeds_mps]))[:, 1]
    assert throttles == pytest.approx(np.tanh(0.3 * (np.array([10, 30, 60, 30]) - speeds_mps[:, 0])), abs=1e-4)


def test_the_pace_follows_the_curve_of_the_width_and_only_a_shortfall_is_magnified():
    widths_m, speeds_mps = np.array([[9, 11, 13, 20, 9], [70, 70, 70, 70, 37]], "float32")[..., None]
    inputs = [np.full((5, 1), np.log1p(6), "float32"), widths_m, speeds_mps]
    pace_of = RoadPace([20, 60], narrow_mps=[20, 40], wide_mps=[20, 56], widths_m=[10, 14], eagerness=5)
    assert 10 * np.expm1(pace_of(inputs))[:, 0] == pytest.approx([40, 44, 52, 56, 37 + 5 * 3], abs=1e-3)
    assert 10 * np.expm1(pace_of(inputs, training=True))[-1, 0] == pytest.approx(40, abs=1e-3)


def test_a_car_counts_only_above_the_gates_logit():
    gated = CarGate(2)([np.ones((3, 2), "float32"), np.array([[0], [2], [5]], "float32")])
    assert np.array(gated).tolist() == [[1, 5], [1, 1], [1, 1]]


def test_steering_is_capped_only_above_the_limit_and_never_in_training():
    controls = np.array([[0.6, -1], [0.6, -1], [-0.6, -1], [0.1, -1], [1, 1]], "float32")
    speeds_mps = np.array([[20], [20], [20], [20], [0]], "float32")
    log_paces = np.log1p(np.array([[20, 1], [16, 90], [10, 90], [10, 90], [10, 90]], "float32") / 10)
    cap = SteeringCap(1, 1.5, 70)
    expected = np.c_[[0.6, 0.4, -0.2, 0.1, 1], controls[:, 1]]
    assert np.array(cap([controls, log_paces, speeds_mps])) == pytest.approx(expected, abs=1e-5)
    assert np.array_equal(cap([controls, log_paces, speeds_mps], training=True), controls)


def test_the_preview_shows_each_bend_on_its_side_and_wraps_round_the_lap():
    road = survey("e-track-5")
    coach, count = Coach(road), len(columns.PREVIEW_M)
    preview = coach.preview(road.stations_m)
    assert preview.shape[1] == columns.PREVIEW.stop - columns.PREVIEW.start
    assert coach.preview(road.stations_m + road.length_m) == pytest.approx(preview, abs=1e-6)
    for column, ahead_m in ((0, 5), (count - 1, 115)):
        bends = np.roll(road.curvature_per_m, -round(ahead_m / road.spacing_m))
        assert np.corrcoef(preview[:, column], bends)[0, 1] > 0.95
    assert np.corrcoef(preview[:, -1], np.roll(coach.speeds_mps, -round(130 / road.spacing_m)))[0, 1] > 0.95


def test_the_limit_can_be_driven_and_is_a_tenth_faster():
    with Simulator("e-track-3", Settings(camera=None)) as simulator:
        car = simulator.reset().car
        pilot = Coach(simulator.road)
        while not simulator.end:
            car = simulator.step(pilot.controls(car, pilot.road_pace_mps(car))).car
            assert not simulator.off_road
    assert car.last_lap_time_s < 0.92 * drive(Task("e-track-3", "teacher")).ending.lap_times_s[0]


def test_the_projected_road_is_where_the_asphalt_is_drawn():
    seen = []
    task = Task("e-track-5", "teacher", noise=1, scatter_s=1, frames=True, max_steps=100)
    run = drive(task, watchers=[lambda observation, _: seen.append(observation.frame)])
    view = RoadView(run.road, Camera())
    for step, frame in list(zip(run.steps, seen, strict=True))[5::10]:
        road = view(step)[195:, :, 0] > 0
        green = frame[195:, :, 1].astype(int) - frame[195:, :, 2] > 15
        assert green[road].mean() < 0.03 < 0.2 < green[~road].mean()


def test_road_maps_and_previews_are_mirrored_with_their_images(laps):
    (recording,) = load_recordings([laps / "eroad.mcap"])
    with closing(Examples(racing=True)) as examples:
        add_examples(examples, [(recording, recording.kept)], Input.boxed("cropped", (640, 370)))
        _, (plain,) = examples.batch(np.array([120]))
        _, labels = examples.batch(np.full(20, 120), np.random.default_rng(0))
    assert plain[columns.ROAD_PACE] > recording.labels[120, columns.ROAD_PACE]
    road = plain[columns.ROAD_MAP].reshape(columns.MAP_SHAPE)
    bends, limits = np.split(plain[columns.PREVIEW], 2)
    for label in labels:
        sign = 1 if label[columns.STEERING] == plain[columns.STEERING] else -1
        assert np.array_equal(label[columns.ROAD_MAP], road[:, ::sign].ravel())
        assert np.array_equal(label[columns.PREVIEW], np.r_[sign * bends, limits])
        assert label[columns.WIDTH] == pytest.approx(survey("eroad").width_m)
    assert not np.array_equal(road, road[:, ::-1])


def test_a_trained_racer_answers_a_mirror_image_in_mirror_image(laps, tmp_path):
    card = train([laps], tmp_path / "racer", Plan("merged", RACE, TrainingConfig(steps=30, batch_size=16), taper=0.5))
    assert card.history.training_loss[-1] < card.history.training_loss[0] and card.input.areas[0].taper == 0.5
    (recording,) = load_recordings([laps / "eroad.mcap"])
    image, policy = card.input(next(recording.frames(recording.kept))), Policy(tmp_path / "racer")
    steering, throttle = policy.predict(image, 35)
    assert policy.predict(image[:, ::-1], 35) == pytest.approx((-steering, throttle), abs=0.03)
    assert saving.load(tmp_path / "racer").output["ladder"].shape == (None, len(LADDER))
    with pytest.raises(ValueError, match="augmentation"):
        Plan("merged", RACE, TrainingConfig(augment=False))
