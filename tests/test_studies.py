import csv
from dataclasses import replace

import pytest

import tracks
from agent.batch import Workers
from agent.studies import curriculum, inputs, speed
from models.card import read_card


def tiny(study):
    """The study's own design, cut down to seconds."""
    shown = [replace(task, max_steps=40) for task in study.demonstrations[:2]]
    exams = [
        replace(task, track="e-track-5", max_steps=15) for task in study.exams[: 3 if "speed" in study.name else 1]
    ]
    return replace(study, demonstrations=shown, exams=exams, seeds=1)


def test_compare_inputs_reports_and_reuses_only_matching_stages(tmp_path):
    study, stages = tiny(inputs.design("paper", steps=2)), []
    workers = Workers(progress=lambda what, done, total: total and stages.append(what))
    found = inputs.compare(study, tmp_path, workers)
    page = (tmp_path / "inputs-paper.html").read_text()
    assert page.count("data:image/png") == 4 and "http" not in page.replace("base64", "").split("data:")[0]
    assert "the paper: 16% less" in page and "the paper: 15% less" in page
    with (tmp_path / "inputs-paper.csv").open() as file:
        assert [row["variant"] for row in csv.DictReader(file)] == ["resized", "cropped", "merged"]
    assert {read_card(path).demonstrator for path in tmp_path.glob("stages/*.keras")} == {"berniw"}

    stages.clear()
    assert inputs.compare(study, tmp_path, workers)["results"] == found["results"]
    assert set(stages) == {"Models"}
    inputs.compare(replace(study, exams=[replace(study.exams[0], max_steps=10)]), tmp_path, workers)
    assert "Evaluating" in stages and "Training" not in stages and "Recording" not in stages


def test_compare_speed_reports_each_place_by_condition(tmp_path):
    study = tiny(speed.design(steps=2))
    assert list(study.variants) == ["none", "fc1", "fc2", "fc3", "output"]
    study = replace(study, variants={place: study.variants[place] for place in ("none", "fc3")})
    table = speed.compare(study, tmp_path, Workers())["table"]
    assert table[0][1:5] == ["day", "night", "rain", "all"] and table[2][0] == "fc3" and table[2][5] == "92.7 / 97.2"


@pytest.mark.parametrize("study", [inputs.design("paper"), inputs.design("ours"), speed.design()], ids=lambda s: s.name)
def test_studies_train_on_paper_train_with_equal_budgets(study):
    assert {task.track for task in study.demonstrations} == {track.name for track in tracks.select("paper-train")}
    assert len({plan.training for plan in study.variants.values()}) == 1


def test_the_bundled_recipe_never_drives_a_held_out_track():
    tasks = curriculum.race_demonstrations([]) + curriculum.corrections(1, []) + curriculum.corrections(2, [])
    assert not {task.track for task in tasks} & {track.name for track in tracks.select("paper-test,validation")}
