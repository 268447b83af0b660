"""TensorFlow and LiteRT print notices straight to descriptor 2, with no setting to stop them."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_lock = threading.RLock()


@contextmanager
def silenced() -> Iterator[None]:
    with _lock, open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        sys.stderr.flush()
        real = os.dup(2)
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(real, 2)
            os.close(real)


def import_tensorflow() -> None:
    with silenced():
        import keras  # noqa: F401
        import tensorflow as tf

        tf.get_logger().setLevel("ERROR")
        tf.config.list_physical_devices()
