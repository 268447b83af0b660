"""Inference and training, against the plain Keras ways."""

import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np

from agent.bench.sheet import ROUNDS, Sheet, seconds
from agent.corpus import add_examples, load_recordings
from models.config import NetworkConfig, TrainingConfig
from models.examples import SPEED, STEERING, THROTTLE, Examples
from models.native_log import import_tensorflow
from models.policy import Policy
from preprocessing.inputs import SIDE


def time_learning(sheet: Sheet, runs: Sequence[Path], frames: int) -> None:
    import_tensorflow()
    import keras

    from models.networks import build
    from models.saving import load
    from models.training import Trainer, fastest_precision

    policy, model, recordings = Policy("merged"), load("merged"), load_recordings(runs)
    frame, input = next(recordings[0].frames(recordings[0].kept)), policy.card.input

    def plain() -> None:
        flags, size = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, (SIDE // 2, SIDE)
        strips = [cv2.warpPerspective(frame, area.to_frame(*size), size, flags=flags) for area in input.areas]
        model.predict([np.hstack(strips)[None], np.ones((1, 1))], verbose=0)

    plain()
    ours_s = seconds(lambda: policy(frame, 1), frames)
    sheet.compare("preprocessing and inference / model.predict", "-", 1 / ours_s, 1 / seconds(plain, 20), 25)
    sheet.note("preprocessing and inference on one core (ms)", "-", 1000 * ours_s, "under 2")

    network, config, steps = NetworkConfig(), TrainingConfig(), min(max(frames // 8, 3), 25)
    trainer, untrained = Trainer(network, config), build(network)
    baseline = keras.Model(untrained.input, untrained.output["controls"])
    baseline.compile("adam", "mse")
    with closing(Examples()) as examples:
        add_examples(examples, [(each, each.kept) for each in recordings], input)
        images, labels = examples.batch(np.arange(config.batch_size * steps) % len(examples))
        arrays = [images.astype(np.float32), labels[:, SPEED, None]], labels[:, [STEERING, THROTTLE]]

        ends_s: list[float] = []

        def tick(*_: object, **logs: object) -> None:
            ends_s.append(time.perf_counter())

        ticking = keras.callbacks.LambdaCallback(on_train_batch_end=tick)
        for _ in range(ROUNDS):
            trainer.fit(examples, examples, trainer.step + steps, tick)
            baseline.fit(*arrays, config.batch_size, verbose=0, callbacks=[ticking])
    # Medians within each turn leave out starting, tracing and validating.
    steps_s = np.median(np.median(np.diff(np.reshape(ends_s, (ROUNDS, 2, steps))), axis=2), axis=0)
    ours_per_s, plain_per_s = (config.batch_size / steps_s).tolist()
    target = 1 if fastest_precision() == "float32" else 2
    sheet.compare("training from disk / float32 fit in memory", "all", ours_per_s, plain_per_s, target)
