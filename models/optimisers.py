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
        matrix = ops.transpose(ops.reshape(gradient + 0.9 * momentum, (-1, variable.shape[-1])))
        matrix = matrix / (ops.sqrt(ops.sum(matrix * matrix)) + 1e-7)
        for _ in range(4):  # Newton-Schulz, with the coefficients of Muon's authors
            gram = matrix @ ops.transpose(matrix)
            matrix = 3.4445 * matrix + (2.0315 * gram @ gram - 4.775 * gram) @ matrix
        step = 2.0 * ops.reshape(ops.transpose(matrix), variable.shape) + 0.1 * variable
        self.assign_sub(variable, ops.cast(learning_rate, variable.dtype) * step)


def make_optimiser(config: TrainingConfig) -> keras.optimizers.Optimizer:
    rate = config.learning_rate or RATES[config.optimiser]
    if config.optimiser == "rmsprop":
        return keras.optimizers.RMSprop(rate, rho=0.99, centered=True)
    warm_up = min(100, config.steps // 10)
    schedule = keras.optimizers.schedules.CosineDecay(
        rate / 20, config.steps - warm_up, alpha=0.01, warmup_target=rate, warmup_steps=max(warm_up, 1)
    )
    return (ConvolutionalMuon if config.optimiser == "muon" else keras.optimizers.Adam)(schedule)
