"""VisualBackProp: where the convolutions respond, for any convolutional network."""

import keras
import numpy as np
import tensorflow as tf

from models.card import ModelError
from models.layers import Fold, Tensor
from models.layers.folding import unfold
from models.policy import unit_range
from preprocessing.inputs import Floats, Image


class VisualBackProp:
    def __init__(self, model: keras.Model) -> None:
        # The attention branch's 1×1 convolutions are not part of the feature extractor.
        self._layers = [
            each for each in model.layers if isinstance(each, keras.layers.Conv2D) and each.kernel_size != (1, 1)
        ]
        if not self._layers:
            raise ModelError("VisualBackProp needs a network with convolutions.")
        self._parts = 2 if any(isinstance(each, Fold) for each in model.layers) else 1
        self._activations = keras.Model(model.inputs, {each.name: each.output for each in self._layers})
        self._mask = tf.function(self._trace_back, autograph=False)

    def __call__(self, image: Image, speed_mps: float) -> Floats:
        """A map over the input, from 0 to 1."""
        return unit_range(self._mask(image[None].astype(np.float32), np.full((1, 1), speed_mps, np.float32)).numpy())

    def _trace_back(self, image: Tensor, speed: Tensor) -> Tensor:
        activations, mask = self._activations([image, speed]), None
        for layer in reversed(self._layers):
            mean = tf.reduce_mean(activations[layer.name][: self._parts], axis=-1, keepdims=True)
            if mask is not None:
                # The resize undoes any pooling that shrank the map between two convolutions.
                mean *= tf.image.resize(mask, mean.shape[1:3])
            shape = (self._parts, *layer.input.shape[1:3], 1)
            mask = tf.nn.conv2d_transpose(
                mean, tf.ones((*layer.kernel_size, 1, 1)), shape, layer.strides, layer.padding.upper()
            )
        if self._parts == 2:
            mask = unfold(mask, image.shape[2])
        return tf.image.resize(mask, image.shape[1:3])[0, :, :, 0]
