"""The optimisers, each with its learning rate over a run of known length."""

from typing import Any

import keras
from keras import ops

from models.config import TrainingConfig
from models.layers import Tensor

RATES = {"muon": 7e-3, "adam": 1e-3, "rmsprop": 1e-2}


class ConvolutionalMuon(keras.optimizers.Adam):
    """Muon (orthogonalised momentum) for wide kernels, and Adam for the rest.

    Keras's own Muon leaves convolution kernels to Adam, and they are most of these networks.
    """

    def update_step(self, gradient: Tensor, variable: Any, learning_rate: Tensor) -> None:
        if len(variable.shape) < 2 or variable.shape[-1] < 16:
            super().update_step(gradient, variable, learning_rate / 2)
            return
        momentum = self._momentums[self._get_variable_index(variable)]
        self.assign(momentum, 0.9 * momentum + gradient)
        matrix = ops.reshape(gradient + 0.9 * momentum, (-1, variable.shape[-1]))
        step = 2.0 * ops.reshape(orthogonalise(matrix), variable.shape) + 0.1 * variable
        self.assign_sub(variable, ops.cast(learning_rate, variable.dtype) * step)


def orthogonalise(matrix: Tensor) -> Tensor:
    """Newton-Schulz, with the coefficients of Muon's authors. It iterates on the small Gram matrix alone."""
    gram = ops.transpose(matrix) @ matrix
    size = ops.sqrt(ops.trace(gram)) + 1e-7
    identity = ops.eye(matrix.shape[1])
    gram, factor = gram / size**2, identity / size
    for _ in range(4):
        polynomial = 3.4445 * identity + gram @ (2.0315 * gram - 4.775 * identity)
        gram, factor = polynomial @ gram @ polynomial, factor @ polynomial
    return matrix @ factor


def make_optimiser(config: TrainingConfig) -> keras.optimizers.Optimizer:
    rate = config.learning_rate or RATES[config.optimiser]
    if config.optimiser == "rmsprop":
        return keras.optimizers.RMSprop(rate, rho=0.99, centered=True)
    warm_up = min(100, config.steps // 10)
    schedule = keras.optimizers.schedules.CosineDecay(
        rate / 20, config.steps - warm_up, alpha=0.01, warmup_target=rate, warmup_steps=max(warm_up, 1)
    )
    return (ConvolutionalMuon if config.optimiser == "muon" else keras.optimizers.Adam)(schedule)
