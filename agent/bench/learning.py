"""Inference and training, against the plain Keras ways."""

import time
from collections.abc import Callable, Sequence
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

        def step_s(fit: Callable[[Callable[..., None]], object]) -> float:
            """The median, which leaves out starting, tracing and validating."""
            times: list[float] = []
            fit(lambda *_, **logs: times.append(time.perf_counter()))
            return float(np.median(np.diff(times)))

        def ours(tick: Callable[..., None]) -> None:
            trainer.fit(examples, examples, trainer.step + steps, tick)

        def theirs(tick: Callable[..., None]) -> None:
            ticking = keras.callbacks.LambdaCallback(on_train_batch_end=tick)
            baseline.fit(*arrays, config.batch_size, verbose=0, callbacks=[ticking])

        steps_s = np.median([(step_s(ours), step_s(theirs)) for _ in range(ROUNDS)], axis=0)
    ours_per_s, plain_per_s = (config.batch_size / steps_s).tolist()
    target = 1 if fastest_precision() == "float32" else 2
    sheet.compare("training from disk / float32 fit in memory", "all", ours_per_s, plain_per_s, target)
