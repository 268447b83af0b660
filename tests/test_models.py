import json
import shutil
import subprocess
import sys
import zipfile
from contextlib import closing
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf
from conftest import FIXTURES, error_of

from agent.batch import Workers
from agent.corpus import add_examples, load_recordings
from agent.loop import drive
from agent.runs.dataset import run_paths
from agent.task import Task
from agent.training import Plan, split, train
from models import saving
from models.card import ModelError, locate, read_card
from models.config import SPEED_PLACES, NetworkConfig, TrainingConfig
from models.examples import STEERING, Examples
from models.layers import Anywhere, CarGate, PatchConv2D, WeightedGlobalPooling
from models.networks import build
from models.optimisers import orthogonalise
from models.policy import Policy
from models.training import Trainer
from models.visualbackprop import VisualBackProp
from preprocessing.inputs import KINDS, Input

IMAGES = np.random.default_rng(0).integers(0, 256, (2, 200, 200, 3), np.uint8)
SMALL = TrainingConfig(steps=12, batch_size=8)


@pytest.fixture(scope="module")
def examples(laps):
    with closing(Examples()) as examples:
        parts = [(each, each.kept) for each in load_recordings(run_paths([laps]))]
        add_examples(examples, parts, Input.boxed("cropped", (640, 370)))
        yield examples


def rewritten(source, target, changes):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            new.writestr(name, changes.get(name, lambda content: content)(old.read(name)))
    return target


def test_weighted_global_pooling_against_numpy():
    chance = np.random.default_rng(0)
    maps, weights = chance.normal(size=(3, 5, 7, 2)), chance.normal(size=(5, 7, 2))
    layer = WeightedGlobalPooling()
    layer.build(maps.shape)
    layer.set_weights([weights])
    assert np.array(layer(maps)) == pytest.approx(np.einsum("nhwc,hwc->nc", maps, weights), abs=1e-4)


def test_a_cars_pace_counts_only_if_the_car_is_likely_there():
    logits = np.full((2, 3, 3, 1), -20.0, "float32")
    logits[0, 1, 2] = 20
    paces = np.array(CarGate()([np.array([[2.0, 0.5]] * 2, "float32"), Anywhere()(logits)]))
    assert paces.min(axis=1) == pytest.approx([0.5, 2])


def test_the_patch_convolution_is_keras_own():
    ours, theirs = PatchConv2D(5, 4, 4), keras.layers.Conv2D(5, 4, 4)
    images = IMAGES[:, :8, :12].astype("float32")
    expected = np.array(theirs(images))
    ours.build(images.shape)
    ours.set_weights(theirs.get_weights())
    assert np.array(ours(images)) == pytest.approx(expected, abs=1e-3)


def test_orthogonalising_evens_out_the_singular_values():
    matrix = np.random.default_rng(0).normal(size=(300, 16)) * np.geomspace(1, 30, 16)
    sizes = np.linalg.svd(np.array(orthogonalise(tf.constant(matrix, "float32"))), compute_uv=False)
    assert 0.6 < sizes.min() < sizes.max() < 1.25


def test_the_papers_layer_shapes():
    def shapes(model, kind):
        return [tuple(layer.output.shape[1:]) for layer in model.layers if isinstance(layer, kind)]

    crop_merge = build(NetworkConfig(name="crop-merge"))
    assert shapes(crop_merge, keras.layers.Conv2D) == [
        (98, 98, 24),
        (47, 47, 36),
        (22, 22, 48),
        (10, 10, 64),
        (8, 8, 64),
    ]
    assert shapes(crop_merge, keras.layers.MaxPooling2D) == [(98, 98, 24), (47, 47, 36), (8, 8, 64)]
    attention = build(NetworkConfig(name="attention", paper_sizes=True))
    assert shapes(attention, keras.layers.Conv2D)[-3:] == [(18, 18, 1000), (18, 18, 100), (18, 18, 2)]
    assert shapes(attention, keras.layers.Dense)[:2] == [(1000,), (100,)]


@pytest.mark.parametrize("place", SPEED_PLACES)
def test_the_speed_joins_where_it_is_asked_to(place):
    model = build(NetworkConfig(name="pilotnet", speed_at=place))
    dense = [layer for layer in model.layers if isinstance(layer, keras.layers.Dense)]
    assert [layer.input.shape[-1] % 2 for layer in dense] == [name == place for name in SPEED_PLACES[1:]]


def test_record_train_correct_and_drive(laps, tmp_path):
    plan = Plan(training=TrainingConfig(steps=160, batch_size=32), rounds=1, round_steps=60)
    card = train([laps], tmp_path / "model", plan)
    assert (card.training_tracks, card.rate_hz, card.camera["width"]) == (["eroad"], 10, 640)
    assert card.examples == 150 + 60 + 2 * 8  # the round's worst eight count three times
    assert np.mean(card.history.training_loss[-3:]) < 0.6 * card.history.training_loss[0]
    run = drive(Task("eroad", model=str(tmp_path / "model"), max_steps=40))
    assert run.steps[-1].distance_m > 10 and run.ending.off_road == 0
    assert [path.name for path in tmp_path.iterdir()] == ["model"]
    assert set(saving.load(tmp_path / "model").output) == {"controls", "attention", "branch", "log_paces", "car_logit"}


@pytest.mark.parametrize("kind", KINDS)
def test_the_export_equals_the_keras_model(kind, examples):
    model, policy = keras.saving.load_model(locate(kind), safe_mode=True), Policy(kind)
    images, labels = examples.batch(np.arange(0, 300, 30))
    expected = model([images.astype("float32"), labels[:, :1]])["controls"]
    exported = [policy.predict(image, speed) for image, speed in zip(images, labels[:, 0], strict=True)]
    assert np.array(exported) == pytest.approx(np.array(expected), abs=1e-3)


def test_the_attention_papers_optimiser_and_loss_lower_the_error(examples):
    config = TrainingConfig(steps=25, batch_size=4, optimiser="rmsprop", learning_rate=1e-4, loss="squared")
    trainer = Trainer(NetworkConfig(name="attention", speed_at="fc3"), config)
    trainer.fit(examples, examples)
    assert trainer.history.validation_loss[-1] < trainer.history.validation_loss[0]
    assert np.abs(trainer.model().get_layer(index=-1).get_weights()[0]).sum() > 0


@pytest.mark.parametrize("network", ["pilotnet", "attention-race"])  # the second's dropout has a state
def test_interrupted_training_resumes_to_the_same_weights(network, laps, tmp_path, monkeypatch):
    def stop(what, done, total):
        seen.append((what, done))
        if (what, done) == ("Training", 7) and len(seen) < 12:
            raise KeyboardInterrupt

    monkeypatch.setattr("models.training.CHECKPOINT_EVERY_S", 0)
    seen, plan = [], Plan("cropped", NetworkConfig(name=network), SMALL)
    with pytest.raises(KeyboardInterrupt):
        train([laps], tmp_path / "resumed.keras", plan, Workers(progress=stop))
    assert not (tmp_path / "resumed.keras").exists()
    resumed = train([laps], tmp_path / "resumed.keras", plan, Workers(progress=stop))
    assert [done for what, done in seen if what == "Training"] == list(range(1, 13))
    assert train([laps], tmp_path / "straight.keras", plan).history == resumed.history


def test_corrective_rounds_take_a_network_that_safe_mode_would_refuse(laps, tmp_path):
    Path("own.py").write_text(
        "from keras import layers\n"
        "def network(image, speed):\n"
        "    x = layers.Lambda(lambda x: x / 255)(image)\n"
        "    return layers.Dense(2, activation='tanh')(layers.GlobalAveragePooling2D()(x))\n"
    )
    plan = Plan("resized", NetworkConfig(name="own.py:network"), SMALL, rounds=1, round_steps=20)
    assert train([laps], tmp_path / "own.keras", plan).examples > 150 + 20


def test_two_devices_learn_what_one_does():
    script = """
import numpy as np, tensorflow as tf
cpu = tf.config.list_physical_devices("CPU")[0]
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
from models import training
from models.config import *
from models.examples import MIRRORED_SIGNS, Examples
training.fastest_precision = lambda: "float32"
chance, examples, losses = np.random.default_rng(0), Examples(), []
images = chance.integers(0, 256, (8, 200, 200, 3), np.uint8)
examples.extend([Examples.compress(each) for each in images], chance.random((8, len(MIRRORED_SIGNS))))
for strategy in (tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"]), None):
    trainer = training.Trainer(NetworkConfig(), TrainingConfig(steps=4, batch_size=8), strategy=strategy)
    trainer.fit(examples, examples)
    losses.append(trainer.history.training_loss)
print(losses)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=200)
    assert done.returncode == 0, done.stderr[-2000:]
    two, one = json.loads(done.stdout.splitlines()[-1])
    assert two == pytest.approx(one, rel=1e-2) and two[-1] != two[0]


def test_mirroring_flips_the_steering_with_the_image(examples):
    (plain,), (label,) = examples.batch(np.array([120]))
    images, labels = examples.batch(np.full(20, 120), np.random.default_rng(0))
    for image, steering in zip(images, labels[:, STEERING], strict=True):
        likeness = [np.corrcoef(image.mean(2).ravel(), each.mean(2).ravel())[0, 1] for each in (plain, plain[:, ::-1])]
        assert steering == label[STEERING] * (1, -1)[np.argmax(likeness)] != 0


def test_validation_holds_out_whole_laps_or_tracks(laps):
    recordings = load_recordings(run_paths([laps]))
    for by in ("lap", "track"):
        learn, held, _ = split(recordings, by)
        assert [(each.header.track, mask.sum()) for each, mask in learn + held] == [("eroad", 150), ("wheel-1", 150)]
    ((_, learn),), ((_, held),), _ = split(recordings[:1], "lap")
    assert (learn.sum(), held.sum(), held[-1]) == (135, 15, True)


def test_visualbackprop_marks_the_only_thing_in_the_picture():
    image = np.full((200, 200, 3), 90, np.uint8)
    image[40:70, 130:160] = IMAGES[0, :30, :30]
    for network in ("crop-merge", "attention"):
        heat = VisualBackProp(build(NetworkConfig(name=network)))(image, 10)
        y, x = np.unravel_index(heat.argmax(), heat.shape)
        assert 35 <= y <= 75 and 125 <= x <= 165 and (heat.min(), heat.max()) == (0, 1)


@pytest.mark.parametrize(("version", "taper"), [(1, 0), (2, 0.5), (3, 0.5), (4, 0.5), (5, 0.5)])
def test_every_format_always_opens(version, taper):
    path = FIXTURES / f"model-format-{version}.keras"
    assert (read_card(path).format_version, read_card(path).input.areas[0].taper) == (version, taper)
    expected = saving.load(path)([IMAGES[:1].astype("float32"), np.full((1, 1), 9.0)])["controls"]
    assert Policy(path).predict(IMAGES[0], 9) == pytest.approx(np.array(expected)[0], abs=1e-4)


def test_saving_a_model_puts_nothing_in_the_temporary_folder(tmp_path, monkeypatch):
    path = FIXTURES / "model-format-5.keras"
    model, temporary = saving.load(path), tmp_path / "tmp"
    temporary.mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(temporary))
    saving.save(model, read_card(path), tmp_path / "again.keras")
    assert not list(temporary.iterdir())
    assert Policy("again.keras").predict(IMAGES[0], 9) == pytest.approx(Policy(path).predict(IMAGES[0], 9))


def test_damaged_foreign_and_newer_models(tmp_path):
    source = FIXTURES / "model-format-1.keras"
    whole = source.read_bytes()
    Path("empty").touch()
    Path("cut").write_bytes(whole[: len(whole) // 2])
    build(NetworkConfig(name="pilotnet")).save("foreign.keras")
    rewritten(source, "newer", {"card.json": lambda text: text.replace(b'"format_version": 1', b'"format_version": 9')})
    rewritten(source, "garbled", {"model.tflite": lambda content: content[:100]})
    cases = {"empty": "damaged", "cut": "damaged", "garbled": "damaged", "foreign.keras": "not a torcs-agent model"}
    for name, expected in (cases | {"newer": "upgrade", "missing": "not a model file"}).items():
        with pytest.raises(ModelError, match=expected):
            Policy(name)
    assert "cut is damaged" in error_of("drive", "--track", "forza", "--model", "cut")


def test_loading_a_model_runs_none_of_its_code():
    carrier = keras.Sequential([keras.Input((1,)), keras.layers.Lambda(lambda x: x, output_shape=(1,))])
    carrier.save("carrier.keras")
    with zipfile.ZipFile("carrier.keras", "a") as archive, zipfile.ZipFile(FIXTURES / "model-format-1.keras") as ours:
        archive.writestr("card.json", ours.read("card.json"))
    with pytest.raises(ModelError, match="safe mode"):
        saving.load("carrier.keras")


def test_train_refuses_runs_with_another_camera(laps):
    shutil.copytree(laps, "mixed")
    shutil.copy(FIXTURES / "run-format-1.mcap", "mixed")
    assert "camera or rate" in error_of("train", "mixed", "--out", "model.keras")
    assert "steps" in error_of("train", laps, "--steps", 0, "--out", "model.keras")
