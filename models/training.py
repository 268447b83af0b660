"""Fitting a network to examples, on every GPU there is, in a way that can be resumed."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from models import examples as columns
from models.blocks import BRANCH
from models.card import History
from models.config import NetworkConfig, TrainingConfig
from models.examples import Examples
from models.files import replacing
from models.layers import Tensor
from models.losses import loss, map_loss
from models.networks import build
from models.optimisers import make_optimiser
from preprocessing.inputs import Floats, Image

CHECKPOINT_EVERY_S = 20.0
HISTORY_POINTS = 25
VALIDATION_EXAMPLES = 512


def default_strategy() -> tf.distribute.Strategy:
    gpus = tf.config.list_logical_devices("GPU")
    return tf.distribute.MirroredStrategy() if len(gpus) > 1 else tf.distribute.get_strategy()


def fastest_precision() -> str:
    """bfloat16 on a CPU that has it. Emulating it is slower than float32."""
    native = any(flag in Path("/proc/cpuinfo").read_text() for flag in ("avx512_bf16", "amx_bf16"))
    return "mixed_bfloat16" if native and not tf.config.list_logical_devices("GPU") else "float32"


class Trainer:
    """Holds the network and the optimiser between calls of `fit`, so that data can be added on the way."""

    def __init__(
        self,
        network: NetworkConfig,
        config: TrainingConfig,
        checkpoint: Path | None = None,
        strategy: tf.distribute.Strategy | None = None,
    ) -> None:
        self.network, self.config, self.history = network, config, History()
        self._checkpoint, self._strategy = checkpoint, strategy or default_strategy()
        if config.batch_size % self._strategy.num_replicas_in_sync:
            raise ValueError(f"The batch size must divide among {self._strategy.num_replicas_in_sync} devices.")
        keras.utils.set_random_seed(config.seed)
        keras.config.set_dtype_policy(fastest_precision())
        try:
            with self._strategy.scope():
                self._model = build(network, for_training=True)
                self._trained = _with_training_outputs(self._model) if config.loss == "driving" else self._model
                self._optimiser = make_optimiser(config)
                self._optimiser.build(self._trained.trainable_variables)
        finally:
            keras.config.set_dtype_policy("float32")
        # Autograph writes temporary files, which a kill would leave behind.
        self._learn = tf.function(self._learn_on_all_devices, autograph=False)
        self._assess = tf.function(
            lambda images, labels: loss(self._predict(images, labels, False), labels, config),
            reduce_retracing=True,
            autograph=False,
        )
        if checkpoint and checkpoint.exists():
            self._restore(checkpoint)

    @property
    def step(self) -> int:
        return int(self._optimiser.iterations.numpy())

    def fit(
        self,
        training: Examples,
        validation: Examples,
        until_step: int | None = None,
        progress: Callable[[int], None] = lambda step: None,
    ) -> None:
        until_step = until_step or self.config.steps
        report_every = max(1, self.config.steps // HISTORY_POINTS)
        losses, saved_at = [], time.monotonic()
        steps = range(self.step + 1, until_step + 1)
        for step, (images, labels) in zip(steps, self._batches(training, steps), strict=True):
            losses.append(float(self._learn(self._shared_out(images), self._shared_out(labels))))
            if not np.isfinite(losses[-1]):
                raise ValueError(f"Training diverged at step {step}; lower the learning rate.")
            if step % report_every == 0 or step == self.config.steps:
                self.history.steps.append(step)
                self.history.training_loss.append(float(np.mean(losses)))
                self.history.validation_loss.append(self._validate(validation))
                losses = []
            if time.monotonic() - saved_at > CHECKPOINT_EVERY_S or step == until_step:
                self._save()
                saved_at = time.monotonic()
            progress(step)

    def model(self) -> keras.Model:
        """The network as it now stands, in float32 and without the side targets."""
        model = build(self.network)
        model.set_weights(self._model.get_weights())
        return model

    def _batches(self, examples: Examples, steps: range) -> Iterator[tuple[Image, Floats]]:
        """Each batch depends on the seed and its step alone, and is made while the one before is learned."""

        def make(step: int) -> tuple[Image, Floats]:
            chance = np.random.default_rng([self.config.seed, step])
            indices = chance.integers(len(examples), size=self.config.batch_size)
            return examples.batch(indices, chance if self.config.augment else None)

        with ThreadPoolExecutor(1) as thread:
            coming = thread.submit(make, steps.start)
            for step in steps:
                ready, coming = coming, thread.submit(make, step + 1)
                yield ready.result()

    def _shared_out(self, batch: Image | Floats) -> Tensor:
        parts = np.split(batch, self._strategy.num_replicas_in_sync)
        return self._strategy.experimental_distribute_values_from_function(
            lambda context: tf.convert_to_tensor(parts[context.replica_id_in_sync_group])
        )

    def _predict(self, images: Tensor, labels: Tensor, training: bool) -> dict[str, Tensor]:
        pixels = tf.cast(images, self._trained.inputs[0].dtype)
        return dict(self._trained([pixels, labels[:, columns.SPEED, None]], training=training))

    def _learn_on_all_devices(self, images: Tensor, labels: Tensor) -> Tensor:
        variables = self._trained.trainable_variables
        in_branch = [index for index, variable in enumerate(variables) if variable.path.startswith(BRANCH)]

        def learn(images: Tensor, labels: Tensor) -> Tensor:
            with tf.GradientTape(persistent=True) as tape:
                outputs = self._predict(images, labels, True)
                share = tf.reduce_sum(loss(outputs, labels, self.config)) / self.config.batch_size
                share += tf.nn.scale_regularization_loss(sum(self._trained.losses, 0.0))
            watched = [outputs["first_layer"]] if "first_layer" in outputs else []
            gradients, slopes = tape.gradient(share, (variables, watched), unconnected_gradients="zero")
            if watched:
                with tape:
                    untruth = map_loss(outputs["attention"], watched[0], slopes[0], self.network.races)
                    untruth /= self._strategy.num_replicas_in_sync
                # Only the branch learns from this, so it costs no second pass through the convolutions.
                for index, extra in zip(
                    in_branch, tape.gradient(untruth, [variables[i] for i in in_branch]), strict=True
                ):
                    gradients[index] += extra
            self._optimiser.apply(gradients, variables)
            return share

        return self._strategy.reduce("SUM", self._strategy.run(learn, (images, labels)), axis=None)

    def _validate(self, examples: Examples) -> float:
        indices = np.unique(np.linspace(0, len(examples) - 1, VALIDATION_EXAMPLES).astype(np.int64))
        return float(_in_batches(self._assess, examples, indices).mean())

    def _state(self) -> list[keras.Variable]:
        return [*self._trained.variables, *self._optimiser.variables]

    def _save(self) -> None:
        if self._checkpoint:
            with replacing(self._checkpoint) as partial:
                np.savez(
                    partial, *(variable.numpy() for variable in self._state()), history=self.history.model_dump_json()
                )

    def _restore(self, checkpoint: Path) -> None:
        with np.load(checkpoint) as saved:
            for index, variable in enumerate(self._state()):
                variable.assign(saved[f"arr_{index}"])
            self.history = History.model_validate_json(str(saved["history"]))


def losses_of(model: keras.Model, examples: Examples, indices: NDArray[np.int64], config: TrainingConfig) -> Floats:
    """How wrong a finished model is on each of these examples."""

    def assess(images: Tensor, labels: Tensor) -> Tensor:
        return loss(model([tf.cast(images, tf.float32), labels[:, columns.SPEED, None]]), labels, config)

    return _in_batches(tf.function(assess, reduce_retracing=True, autograph=False), examples, indices)


def _in_batches(assess: Callable[[Image, Floats], Tensor], examples: Examples, indices: NDArray[np.int64]) -> Floats:
    return np.concatenate([assess(*examples.batch(part)) for part in np.array_split(indices, -(-len(indices) // 64))])


def _with_training_outputs(model: keras.Model) -> keras.Model:
    """Asking the first dense layer where the road goes gives it far more to learn from than two controls do."""
    if not any(layer.name == "fc1" for layer in model.layers):
        return model

    def guess(targets: slice) -> Tensor:
        head = keras.layers.Dense(targets.stop - targets.start, kernel_initializer="zeros", dtype="float32")
        return head(model.get_layer("fc1").output)

    outputs = {**model.output, "side": guess(columns.SIDE_TARGETS)}
    if "ladder" in outputs:
        outputs["preview"] = guess(columns.PREVIEW)
        # Two by two cells of the road map for each of the features' cells.
        paint = keras.layers.Conv2D(4 * columns.MAP_SHAPE[-1], 1, kernel_initializer="zeros")
        outputs["road_map"] = paint(model.get_layer("features").output)
    if "attention" in outputs:
        outputs["first_layer"] = next(each for each in model.layers if isinstance(each, keras.layers.Conv2D)).output
    return keras.Model(model.input, outputs)
