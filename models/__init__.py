"""Keras networks, training, explanation, export and the bundled weights.

`card`, `policy` and `examples` do not import TensorFlow. Import `models.layers` before loading a model with Keras.
"""

import os

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
