import math

import numpy as np
import pytest
from conftest import run_json
from hypothesis import given, settings
from hypothesis import strategies as st

import tracks
from agent.loop import drive
from agent.task import Task
from torcs_bridge import survey
from tracks.generator import generate
from tracks.generator.layout import Piece, draw_layout, flat_road
from tracks.generator.verges import NARROWEST_M, SPARE_M, fit_widths_m
from tracks.params import read_params, write_params
from tracks.racing_line import EDGE_MARGIN_M, curvature_per_m, racing_offsets_m


@pytest.mark.parametrize("spelling", ["e-track-4", "E-Track 4", " E-TRACK 4 ", "E-Track-4"])
def test_names_and_titles(spelling):
    assert tracks.find(spelling).name == "e-track-4"


def test_a_folder_is_a_track():
    assert tracks.find(f"{tracks.find('forza').folder}/") == tracks.find("forza")


def test_an_unknown_track_gets_the_nearest_names():
    with pytest.raises(tracks.TrackError, match=r"Nearest: alpine-"):
        tracks.find("alpin")


def test_sets():
    sizes = {name: len(tracks.select(name)) for name in tracks.SETS}
    assert sizes == {"paper-train": 6, "paper-test": 5, "validation": 4, "road": 21, "oval": 9, "dirt": 8, "all": 38}
    assert [track.name for track in tracks.select("Forza, ,eroad,forza,")] == ["forza", "eroad"]
    assert len(run_json("tracks")["tracks"]) == 38


@given(st.text(st.characters(categories=["L", "N", "P", "S", "Zs"]), min_size=1))
def test_text_in_parameter_files_stays_text(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "params.xml"
    write_params(path, {text: {"name": text}})
    assert read_params(path) == {text: {"name": text}}


@given(st.floats(20, 500), st.sampled_from([-1, 1]))
def test_a_circle_has_its_radius_everywhere(radius_m, turn):
    road = flat_road([Piece(math.pi * radius_m / 2, turn / radius_m)] * 4)
    assert np.hypot(*(road.centre_xy - (0, turn * radius_m)).T) == pytest.approx(radius_m)
    assert np.hypot(*(road.beside(2.0) - (0, turn * radius_m)).T) == pytest.approx(radius_m - 2 * turn)
    assert road.curvature_per_m == pytest.approx(turn / radius_m)
    assert curvature_per_m(road.centre_xy) == pytest.approx(turn / radius_m)


@settings(max_examples=15)
@given(st.integers(0, 10**9))
def test_layouts_close(seed):
    road = flat_road(draw_layout(np.random.default_rng(seed), 30))
    (end_xy,), (end_rad,) = road.poses(np.array([road.length_m - 1e-9]))
    assert end_xy == pytest.approx((0, 0), abs=1e-6)
    assert abs(end_rad) == pytest.approx(math.tau)


@given(st.floats(20, 60), st.floats(0, 40), st.sampled_from([-1, 1]))
def test_verges_fit_inside_a_circle_and_are_free_outside(radius_m, wished_m, turn):
    road = flat_road([Piece(math.pi * radius_m / 2, turn / radius_m)] * 4)
    wishes_m = np.full(len(road.stations_m), wished_m)
    inside_m, outside_m = (fit_widths_m(road, 10, side, wishes_m, 0.2) for side in (turn, -turn))
    assert inside_m == pytest.approx(max(min(wished_m, radius_m - 5 - SPARE_M), NARROWEST_M), abs=0.01)
    assert outside_m == pytest.approx(max(wished_m, NARROWEST_M))


def test_the_racing_line_is_straighter_and_keeps_its_margin():
    road = survey("aalborg")
    offsets_m = racing_offsets_m(road)
    assert np.abs(offsets_m).max() < road.width_m / 2 - EDGE_MARGIN_M + 0.3
    assert (curvature_per_m(road.beside(offsets_m)) ** 2).sum() < 0.85 * (road.curvature_per_m**2).sum()


def test_generated_tracks_repeat_differ_and_can_be_driven(generated, tmp_path):
    made = run_json("tracks", "generate", "--seed", 3, "--count", 2, "--out", "made")["tracks"]
    again, other = tracks.select("made")
    assert [str(again.folder), str(other.folder)] == made
    assert again.file.read_text() == generated.file.read_text() != other.file.read_text()
    ending = drive(Task(other.locator, "teacher")).ending
    assert (ending.end, ending.off_road) == ("finished", 0)
    with pytest.raises(FileExistsError):
        generate(3, tmp_path / "made")


def test_a_list_may_name_every_track():
    assert tracks.select(",".join(track.name for track in tracks.installed())) == tracks.installed()
