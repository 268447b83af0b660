"""Fitting a network to examples, on every GPU there is, in a way that can be resumed."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

from models import examples as columns
from models.card import History
from models.config import NetworkConfig, TrainingConfig
from models.examples import Examples
from models.files import replacing
from models.layers import Tensor
from models.losses import loss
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
                self._model = build(network)
                self._trained = _with_side_targets(self._model) if config.loss == "driving" else self._model
                self._optimiser = make_optimiser(config)
                self._optimiser.build(self._trained.trainable_variables)
        finally:
            keras.config.set_dtype_policy("float32")
        # Autograph writes temporary files, which a kill would leave behind.
        self._learn = tf.function(self._learn_on_all_devices, autograph=False)
        self._assess = tf.function(
            lambda images, labels: self._loss(images, labels, False), reduce_retracing=True, autograph=False
        )
        if checkpoint and checkpoint.exists():
            self._restore(checkpoint)

    @property
    def step(self) -> int:
        return int(self._optimiser.iterations)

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

    def _loss(self, images: Tensor, labels: Tensor, training: bool) -> Tensor:
        speeds = labels[:, columns.SPEED, None]
        outputs = self._trained([tf.cast(images, tf.float32), speeds], training=training)
        return loss(outputs, labels, self.config)

    def _learn_on_all_devices(self, images: Tensor, labels: Tensor) -> Tensor:
        def learn(images: Tensor, labels: Tensor) -> Tensor:
            with tf.GradientTape() as tape:
                share = tf.reduce_sum(self._loss(images, labels, True)) / self.config.batch_size
                share += tf.nn.scale_regularization_loss(sum(self._trained.losses, 0.0))
            variables = self._trained.trainable_variables
            gradients = tape.gradient(share, variables, unconnected_gradients=tf.UnconnectedGradients.ZERO)
            self._optimiser.apply(gradients, variables)
            return share

        return self._strategy.reduce("SUM", self._strategy.run(learn, (images, labels)), axis=None)

    def _validate(self, examples: Examples) -> float:
        indices = np.unique(np.linspace(0, len(examples) - 1, VALIDATION_EXAMPLES).astype(np.int64))
        parts = np.array_split(indices, -(-len(indices) // 64))
        return float(np.concatenate([self._assess(*examples.batch(part)) for part in parts]).mean())

    def _state(self) -> list[keras.Variable]:
        return [*self._trained.weights, *self._optimiser.variables]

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


def _with_side_targets(model: keras.Model) -> keras.Model:
    """Asking the first dense layer where the road goes gives it far more to learn from than two controls do."""
    if not any(layer.name == "fc1" for layer in model.layers):
        return model
    count = columns.SIDE_TARGETS.stop - columns.SIDE_TARGETS.start
    side = keras.layers.Dense(count, kernel_initializer="zeros", dtype="float32")(model.get_layer("fc1").output)
    return keras.Model(model.input, {**model.output, "side": side})
